import { useQuery } from "@tanstack/react-query";

import type { Schemas } from "../api/client";
import { asText, type JsonObject } from "../api/json";
import { Fold } from "../forms/Fold";
import { PropertiesForm } from "../forms/PropertiesForm";
import { Field } from "../ui/Field";
import { Section } from "../ui/Page";
import { ColumnsForm } from "./ColumnsForm";
import { SettingsChoice } from "./SettingsChoice";
import { dataSourceWords, sourceTypesQuery } from "./sources";
import { defaultType, type Draft } from "./statement";

interface Props {
  formId: string;
  isNew: boolean;
  /** The options that a statement can have. */
  known: Schemas["Property"][];
  draft: Draft;
  onChange: (draft: Draft) => void;
}

const unfolded = ["datasource", "type", "format", "confKey"];
const onlyOfTables = ["kind", "key", "retainSize"];

export function StreamForm({ formId, isNew, known, draft, onChange }: Props) {
  const { noun, options } = draft;
  const folded = draft.columns.length + Object.keys(options).filter((name) => !unfolded.includes(name)).length;
  const types = useQuery(sourceTypesQuery).data ?? [];
  const type = asText(options.type).toLowerCase() || defaultType(noun);
  const source = types.find(({ name }) => name === type);
  const words = dataSourceWords(type);
  const set = (changed: JsonObject) => onChange({ ...draft, options: { ...options, ...changed } });
  const idle = noun === "table" ? [] : onlyOfTables.filter((name) => options[name] === undefined);
  return (
    <Section title="Source">
      <Field label="Name" hint={isNew && "Rules call it by this. Letters, digits and _."}>
        {(control) => (
          <input
            {...control}
            form={formId}
            required
            autoFocus={isNew && !draft.name}
            disabled={!isNew}
            autoCapitalize="off"
            autoComplete="off"
            spellCheck={false}
            value={draft.name}
            onChange={(e) => onChange({ ...draft, name: e.target.value })}
          />
        )}
      </Field>
      <Field label="Source type" hint={source?.about}>
        {(control) => (
          // Settings belong to a type.
          <select {...control} value={type} onChange={(e) => set({ type: e.target.value, confKey: "" })}>
            {!source && <option>{type}</option>}
            {types.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
      </Field>
      <Field label={words.label} hint={source?.dataSource}>
        {(control) => (
          <input
            {...control}
            form={formId}
            className="mono"
            placeholder={words.example}
            autoCapitalize="off"
            autoComplete="off"
            spellCheck={false}
            value={asText(options.datasource)}
            onChange={(e) => set({ datasource: e.target.value })}
          />
        )}
      </Field>
      {source && source.properties.length > 0 && (
        <SettingsChoice source={source} chosen={asText(options.confKey)} onChoose={(key) => set({ confKey: key })} />
      )}
      <Field label="Format" hint="How a payload is read.">
        {(control) => (
          <select
            {...control}
            value={asText(options.format).toLowerCase() || "json"}
            onChange={(e) => set({ format: e.target.value })}
          >
            {known
              .find(({ name }) => name === "format")
              ?.choices?.map((format) => (
                <option key={format}>{format}</option>
              ))}
          </select>
        )}
      </Field>
      <Fold title="Columns and other options" set={folded + Number(noun === "table")}>
        <div className="stack">
          <Field label="Stream or table" hint="A stream's messages run through rules. A table's rows are joined to them.">
            {(control) => (
              <select
                {...control}
                disabled={!isNew}
                value={noun}
                onChange={(e) =>
                  onChange({
                    ...draft,
                    noun: e.target.value === "table" ? "table" : "stream",
                    options: { ...options, type },
                  })
                }
              >
                <option value="stream">Stream</option>
                <option value="table">Table</option>
              </select>
            )}
          </Field>
          <ColumnsForm columns={draft.columns} onChange={(columns) => onChange({ ...draft, columns })} />
          <PropertiesForm
            properties={known}
            omit={[...unfolded, ...idle]}
            value={options}
            onChange={(next) => onChange({ ...draft, options: next })}
          />
        </div>
      </Fold>
    </Section>
  );
}
