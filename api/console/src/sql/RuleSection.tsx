import { useQuery } from "@tanstack/react-query";
import { typesQuery } from "../api/queries";
import { Fold } from "../forms/Fold";
import { PropertiesForm } from "../forms/PropertiesForm";
import { TagsField } from "../forms/TagsField";
import { Field } from "../ui/Field";
import { Loaded } from "../ui/Loaded";
import { Notice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { type Draft, withId } from "./draft";
import styles from "./sql.module.css";

interface Props {
  draft: Draft;
  onChange: (draft: Draft) => void;
  isNew: boolean;
  idFault?: string;
  optionsFault?: string;
}

export function RuleSection({ draft, onChange, isNew, idFault, optionsFault }: Props) {
  const nodes = useQuery(typesQuery("nodes"));
  return (
    <Section title="Rule" className={styles.rule}>
      <div className={styles.names}>
        <Field label="Id" error={idFault}>
          {(control) => (
            <input
              {...control}
              disabled={!isNew}
              spellCheck={false}
              autoCapitalize="off"
              value={draft.id}
              onChange={(event) => onChange(withId(draft, event.target.value))}
            />
          )}
        </Field>
        <Field label="Name">
          {(control) => (
            <input
              {...control}
              placeholder="Optional"
              value={draft.name}
              onChange={(event) => onChange({ ...draft, name: event.target.value })}
            />
          )}
        </Field>
        <TagsField value={draft.tags} onChange={(tags) => onChange({ ...draft, tags })} />
      </div>
      <Fold title="Options" set={Object.keys(draft.options).length}>
        <Loaded query={nodes}>
          {(all) => (
            <PropertiesForm
              properties={all.find(({ name }) => name === "rule")?.properties ?? []}
              value={draft.options}
              onChange={(options) => onChange({ ...draft, options })}
            />
          )}
        </Loaded>
      </Fold>
      {optionsFault && <Notice tone="bad">{optionsFault}</Notice>}
    </Section>
  );
}
