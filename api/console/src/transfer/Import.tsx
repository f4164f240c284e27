import { useMutation } from "@tanstack/react-query";
import { FileJson, FolderOpen, ListChecks, Upload, X } from "lucide-react";
import { useRef, useState } from "react";
import { api, reply, type Schemas } from "../api/client";
import { writeJson } from "../api/json";
import { useChange } from "../api/useChange";
import { Button, IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Field } from "../ui/Field";
import { countOf, formatBytes } from "../ui/format";
import { Section } from "../ui/Page";
import { useUnsavedWork } from "../ui/useUnsavedWork";
import { Choice } from "./Choice";
import { readText } from "./files";
import { Faults, Report } from "./Report";
import styles from "./transfer.module.css";

interface Order {
  /** A chosen file, or pasted text. */
  source: File | string;
  partial: boolean;
}

const nothing: Order = { source: "", partial: true };

const send = (content: string, partial: boolean, dryRun: boolean) =>
  reply(api.POST("/data/import", { params: { query: { partial, dryRun } }, body: { content } }));

async function dryRun({ source, partial }: Order) {
  const content = typeof source === "string" ? source : await readText(source);
  if (content.trim() === "") throw new Error("There is nothing in it.");
  return { content, partial, report: await send(content, partial, true) };
}

/** Imports what was checked, unless that would now do something else than the user was shown. */
async function importChecked({ content, partial, report }: Awaited<ReturnType<typeof dryRun>>): Promise<Schemas["Imported"]> {
  if (writeJson((await send(content, partial, true)).changes) !== writeJson(report.changes))
    throw new Error("Something has changed on the daemon since the check. Check again to see what the import would do now.");
  return send(content, partial, false);
}

export function Import() {
  const picker = useRef<HTMLInputElement>(null);
  const [order, setOrder] = useState(nothing);
  const { source, partial } = order;
  const check = useMutation({ mutationFn: dryRun });
  const importing = useChange(importChecked);
  useUnsavedWork(typeof source === "string" && source.trim() !== "");

  const change = (next: Order, shouldCheck: boolean) => {
    if (importing.isPending) return; // or its outcome would never be shown
    setOrder(next);
    importing.reset();
    if (shouldCheck && next.source) check.mutate(next);
    else check.reset();
  };
  const go = async () => {
    if (!check.data) return;
    const deleted = check.data.report.changes.filter((item) => item.change === "delete").length;
    const text = "What the export lacks is deleted for good: a rule with its state and unsent backlog, an asset with its values.";
    if (deleted > 0 && !(await confirm({ title: `Delete ${countOf(deleted, "item")}?`, text, verb: "Delete and import" })))
      return;
    importing.mutate(check.data, { onSuccess: () => setOrder(nothing), onSettled: check.reset });
  };

  return (
    <Section title="Import">
      <p>Takes an export of Runnel or of eKuiper, whole or not at all. You see what it would change before anything does.</p>
      <input
        ref={picker}
        type="file"
        hidden
        onChange={({ target }) => {
          const file = target.files?.[0];
          if (file) change({ source: file, partial }, true);
          target.value = ""; // so that the same file can be chosen again once it is mended
        }}
      />
      <div className="row">
        <Button icon={FolderOpen} onClick={() => picker.current?.click()}>
          Choose a file
        </Button>
        {typeof source !== "string" && (
          <>
            <FileJson className="muted" />
            <span className="clip">{source.name}</span>
            <span className="muted">{formatBytes(source.size)}</span>
            <IconButton icon={X} label="Remove the file" onClick={() => change({ source: "", partial }, false)} />
          </>
        )}
      </div>
      {typeof source === "string" && (
        <Field label="Or paste an export">
          {(control) => (
            <textarea
              {...control}
              className={`mono ${styles.pasted}`}
              rows={4}
              spellCheck={false}
              value={source}
              onChange={(e) => change({ source: e.target.value, partial }, false)}
            />
          )}
        </Field>
      )}
      <div className={styles.choices} role="radiogroup" aria-label="What becomes of the rest">
        <Choice group="partial" label="Merge" isChosen={partial} onChoose={() => change({ source, partial: true }, true)}>
          Adds what is new, and replaces what has the same name. Deletes nothing.
        </Choice>
        <Choice
          group="partial"
          label="Replace everything"
          isChosen={!partial}
          onChoose={() => change({ source, partial: false }, true)}
        >
          Also deletes whatever is on this daemon and not in the export.
        </Choice>
      </div>
      <div className="row">
        <Button icon={ListChecks} busy={!source || check.isPending || importing.isPending} onClick={() => change(order, true)}>
          Check
        </Button>
        <Button kind="primary" icon={Upload} busy={!check.data || importing.isPending} onClick={() => void go()}>
          Import
        </Button>
        {(check.isPending || importing.isPending) && (
          <span className="muted">{check.isPending ? "Checking…" : "Importing…"}</span>
        )}
      </div>
      {check.error && <Faults lead="This cannot be imported" error={check.error} />}
      {importing.error && <Faults lead="Not imported" error={importing.error} />}
      {importing.data ? <Report report={importing.data} isDone /> : check.data && <Report report={check.data.report} />}
    </Section>
  );
}
