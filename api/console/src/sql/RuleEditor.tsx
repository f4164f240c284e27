import { Save } from "lucide-react";
import { useRef, useState } from "react";
import { api } from "../api/client";
import type { JsonObject } from "../api/json";
import { readRule } from "../api/queries";
import { useChange } from "../api/useChange";
import { useReplace } from "../api/useReplace";
import { valueOf, withValue } from "../forms/values";
import { paths } from "../paths";
import { columnsIn } from "../streams/columns";
import { Button, LinkButton } from "../ui/Button";
import { ErrorNotice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { toast } from "../ui/toast";
import { useShortcuts } from "../ui/useShortcuts";
import { useUnsavedWork } from "../ui/useUnsavedWork";
import { ActionsSection } from "./ActionsSection";
import { draftOf, idFault, ruleOf } from "./draft";
import { RuleSection } from "./RuleSection";
import styles from "./sql.module.css";
import { StatementSection } from "./StatementSection";
import { TrialSection } from "./TrialSection";
import { useCheck } from "./useCheck";
import { useInputs } from "./useInputs";
import { useTrial } from "./useTrial";

interface Props {
  /** The rule to start from. Later values are ignored. */
  start: JsonObject;
  /** A new rule has none. */
  storedId?: string;
  takenIds?: ReadonlySet<string>;
}

export function RuleEditor({ storedId, takenIds, ...props }: Props) {
  const [start] = useState(props.start);
  const [draft, setDraft] = useState(() => draftOf(start));
  const [starts, setStarts] = useState(true);
  const isNew = storedId === undefined;
  const rule = ruleOf(start, draft);
  const leave = useUnsavedWork(rule !== start);
  const check = useCheck(draft, storedId);
  const inputs = useInputs(draft.sql);
  const trial = useTrial();
  const startTrial = useRef<() => void>(null);
  const wrongId = isNew ? idFault(draft.id, takenIds) : undefined;

  const replace = useReplace<JsonObject>("rule", start, readRule);
  const saving = useChange(async () => {
    if (!isNew)
      // It stays running or stopped as it is now.
      return replace(storedId, (now = start) =>
        api.PUT("/rules/{id}", {
          params: { path: { id: storedId } },
          body: withValue(rule, "triggered", valueOf(now, "triggered")),
        }),
      );
    if (!draft.id) throw new Error(wrongId); // the daemon would make one up
    await api.POST("/rules", { body: starts ? rule : { ...rule, triggered: false } });
    return true;
  });
  const save = () => {
    if (saving.isPending) return;
    const id = storedId ?? draft.id;
    saving.mutate(undefined, {
      onSuccess(isSaved) {
        if (!isSaved) return;
        toast(`Rule ${id} is saved.`);
        void leave(paths.rule(id), { replace: isNew });
      },
    });
  };
  useShortcuts({ "Ctrl+s": save });

  const results = trial.outcome?.rows.length ? trial.outcome.rows : undefined;
  const actions = (
    <>
      {isNew && (
        <label className={styles.starts}>
          <input type="checkbox" checked={starts} onChange={(event) => setStarts(event.target.checked)} />
          Start when saved
        </label>
      )}
      {valueOf(start, "triggered") === false && <span className="muted">It is stopped, and saving does not start it.</span>}
      <LinkButton to={isNew ? paths.rules : paths.rule(storedId)}>Cancel</LinkButton>
      <Button kind="primary" icon={Save} title="Ctrl+S" busy={saving.isPending} onClick={save}>
        Save
      </Button>
    </>
  );
  return (
    <Page title={isNew ? "New SQL rule" : `Edit ${storedId}`} parent={{ title: "Rules", to: paths.rules }} actions={actions} bare>
      {saving.error && (
        <div className={styles.refusal}>
          <ErrorNotice lead="Not saved" error={saving.error} />
        </div>
      )}
      <div className={styles.editor}>
        <div className="stack">
          <StatementSection
            sql={draft.sql}
            onChange={(sql) => setDraft((old) => ({ ...old, sql }))}
            onRun={() => startTrial.current?.()}
            check={check}
            inputs={inputs}
          />
          <TrialSection ref={startTrial} draft={draft} inputs={inputs} trial={trial} />
        </div>
        <div className="stack">
          <RuleSection draft={draft} onChange={setDraft} isNew={isNew} idFault={wrongId} optionsFault={check.options} />
          <ActionsSection
            draft={draft}
            onChange={(next) => setDraft((old) => ({ ...old, actions: next }))}
            fault={check.action}
            rows={results}
            fields={results ? columnsIn(results) : inputs.fields}
          />
        </div>
      </div>
    </Page>
  );
}
