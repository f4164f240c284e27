import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { api, Refused, type Schemas } from "../api/client";
import { forEditing, queryClient, streamsQuery, tablesQuery, typesQuery } from "../api/queries";
import { useChange } from "../api/useChange";
import { useReplace } from "../api/useReplace";
import { CodeEditor } from "../editor/CodeEditor";
import { paths } from "../paths";
import { Badge } from "../ui/Badge";
import { Button, LinkButton } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice, Notice } from "../ui/Notice";
import { Page, Section } from "../ui/Page";
import { Tabs } from "../ui/Tabs";
import { toast } from "../ui/toast";
import { useDryRun } from "../ui/useDryRun";
import { useUnsavedWork } from "../ui/useUnsavedWork";
import { definitionQuery, type Listed, pathOf } from "./queries";
import { type Draft, faultOf, newDraft, noName, readStatement, subjectOf, writeStatement } from "./statement";
import { StreamForm } from "./StreamForm";
import styles from "./streams.module.css";
import { rememberRows } from "./useStreamColumns";
import { useSubject } from "./useSubject";

export const NewStream = () => <WithOptions />;

export function EditStream() {
  const { noun, name } = useSubject();
  const stored = useQuery({ ...definitionQuery(noun, name), queryKey: ["definitionToEdit", noun, name], ...forEditing });
  return (
    <Loaded query={stored}>{({ Statement }) => <WithOptions key={name} stored={{ noun, name, statement: Statement }} />}</Loaded>
  );
}

interface Props {
  stored?: Listed & { statement: string };
}

function WithOptions({ stored }: Props) {
  const nodes = useQuery(typesQuery("nodes"));
  return (
    <Loaded query={nodes}>
      {(all) => <Editor stored={stored} known={all.find(({ name }) => name === "stream")?.properties ?? []} />}
    </Loaded>
  );
}

function put({ noun, name }: Listed, sql: string, dryRun?: true) {
  // A statement whose name cannot be made out is still sent, to learn what is wrong with it.
  return api.PUT(`/${noun}s/{name}`, { params: { path: { name: name || "unnamed" }, query: { dryRun } }, body: { sql } });
}

function Editor({ stored, known }: Props & { known: Schemas["Property"][] }) {
  const formId = useId();
  const first = stored?.statement ?? writeStatement(newDraft);
  // The statement is what is saved, and is written anew only when the form changes. The SQL mode has no draft.
  const [{ sql, draft }, setWork] = useState(() => ({ sql: first, draft: stored ? readStatement(first, known) : newDraft }));
  const [isFormRefused, setFormRefused] = useState(!draft);
  const leave = useUnsavedWork(sql !== first);
  const subject = stored ?? subjectOf(sql);

  const names = [...(useQuery(streamsQuery).data ?? []), ...(useQuery(tablesQuery).data ?? [])];
  const isTaken = !stored && names.some(({ name }) => name === subject.name);
  const ownFault = isTaken
    ? `There is already a stream or table named ${subject.name}.`
    : draft
      ? faultOf(draft)
      : !subject.name && sql.includes(noName)
        ? `Write a name in place of the ${noName}`
        : undefined;
  const isWorthChecking = !ownFault && sql !== first && (!draft || Boolean(draft.name && draft.options.datasource));
  const check = useDryRun("stream", isWorthChecking ? sql : undefined, (text) => put(stored ?? subjectOf(text), text, true));

  const replace = useReplace(subject.noun, stored && { statement: first }, async (name) => ({
    statement: (await queryClient.query(definitionQuery(subject.noun, name))).Statement,
  }));
  const save = useChange(async () => {
    if (ownFault) throw new Error(ownFault);
    if (!stored) await api.POST(`/${subject.noun}s`, { body: { sql } });
    else if (!(await replace(stored.name, () => put(stored, sql)))) return false;
    rememberRows(subject.name);
    return true;
  });
  const submit = () => {
    if (save.isPending) return;
    save.mutate(undefined, {
      onSuccess: (isSaved) => {
        if (!isSaved) return;
        toast(`The ${subject.noun} ${subject.name} is ${stored ? "saved" : "created"}.`);
        void leave(pathOf(subjectOf(sql).noun, subject.name));
      },
    });
  };
  const change = (work: { sql: string; draft: Draft | undefined }) => {
    save.reset();
    setFormRefused(false);
    setWork(work);
  };
  const chooseMode = (mode: "Form" | "SQL") => {
    if ((mode === "Form") === Boolean(draft)) return;
    const read = readStatement(sql, known);
    change({ sql, draft: mode === "Form" ? read : undefined });
    setFormRefused(mode === "Form" && !read);
  };

  const refusal = save.error instanceof Refused ? save.error : check.refusal;
  const message = ownFault ?? refusal?.message;
  const at = !ownFault && (save.error ?? check.isCurrent) ? refusal?.refusal.at : undefined;
  const statement = (
    <Section title="Statement" beside={check.isCurrent && !check.refusal && <Badge tone="good">Valid</Badge>}>
      <CodeEditor
        language="sql"
        label="Statement"
        value={sql}
        readOnly={Boolean(draft)}
        minLines={draft ? 5 : 12}
        onChange={draft ? undefined : (text) => change({ sql: text, draft: undefined })}
        onRun={submit}
        fault={message ? { message, at } : undefined}
      />
    </Section>
  );
  const back = stored ? { title: stored.name, to: pathOf(stored.noun, stored.name) } : { title: "Streams", to: paths.streams };
  return (
    <Page
      title={`${stored ? "Edit" : "New"} ${subject.noun}`}
      parent={back}
      actions={
        <>
          <LinkButton to={back.to}>Cancel</LinkButton>
          <Button kind="primary" type="submit" form={formId} busy={save.isPending}>
            {stored ? "Save" : "Create"}
          </Button>
        </>
      }
    >
      {/* It does not hold its inputs, since the dialogs among them are forms too. */}
      <form
        id={formId}
        hidden
        onSubmit={(event) => {
          event.preventDefault();
          submit();
        }}
      />
      <ErrorNotice lead="Not saved" error={save.error} />
      <Tabs label="Mode" tabs={["Form", "SQL"]} chosen={draft ? "Form" : "SQL"} onChoose={chooseMode} />
      {isFormRefused && (
        <Notice tone="info">
          This statement is edited as SQL. The form cannot hold all of it, such as comments, nested types, defaults or faults.
        </Notice>
      )}
      {draft ? (
        <div className={`columns ${styles.editor}`}>
          <StreamForm
            formId={formId}
            isNew={!stored}
            known={known}
            draft={draft}
            onChange={(next) => change({ sql: writeStatement(next), draft: next })}
          />
          {statement}
        </div>
      ) : (
        statement
      )}
    </Page>
  );
}
