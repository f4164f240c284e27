import { type KeyboardEvent, useRef } from "react";
import { writeJson } from "../api/json";
import { CodeEditor, type EditorHandle } from "../editor/CodeEditor";
import { Badge } from "../ui/Badge";
import { Section } from "../ui/Page";
import { InputChoice } from "./InputChoice";
import styles from "./sql.module.css";
import type { Check } from "./useCheck";
import type { Inputs } from "./useInputs";

interface Props {
  sql: string;
  onChange: (sql: string) => void;
  onRun: () => void;
  check: Check;
  inputs: Inputs;
}

export function StatementSection({ sql, onChange, onRun, check, inputs }: Props) {
  const editor = useRef<EditorHandle>(null);
  const verdict = check.statement ? <Badge tone="bad">Has a fault</Badge> : <Badge tone="good">Valid</Badge>;
  const keys = <small className={styles.keys}>Ctrl+Space completes, Ctrl+Enter tries</small>;
  return (
    <Section title="Statement" beside={check.isCurrent ? verdict : <Badge>Checking</Badge>} actions={keys}>
      <div className={styles.statement}>
        <CodeEditor
          ref={editor}
          language="sql"
          label="Statement"
          minLines={8}
          value={sql}
          onChange={onChange}
          onRun={onRun}
          fault={check.statement}
          fields={inputs.fields}
        />
      </div>
      {inputs.chosen && <Fields inputs={inputs} onPick={(path) => editor.current?.insert(inputs.prefix + path)} />}
    </Section>
  );
}

function moveFocus({ key, target }: KeyboardEvent) {
  const { previousElementSibling, nextElementSibling } = target as HTMLElement;
  const next = key === "ArrowLeft" ? previousElementSibling : key === "ArrowRight" ? nextElementSibling : null;
  if (next instanceof HTMLElement) next.focus();
}

/** One stop for Tab, however many fields there are. */
function Fields({ inputs, onPick }: { inputs: Inputs; onPick: (path: string) => void }) {
  const { chosen = "", columns } = inputs;
  const whyNone = inputs.isTable(chosen)
    ? `${chosen} declares no fields.`
    : `The fields of ${chosen} will show when a message arrives.`;
  const caption = columns.length > 0 ? `Fields of ${chosen}` : whyNone;
  return (
    <>
      <div className="row wrap">
        <InputChoice label="Stream of the fields" inputs={inputs} />
        <span className="muted">{caption}</span>
      </div>
      {columns.length > 0 && (
        <div className={styles.fields} role="toolbar" aria-label={`Fields of ${chosen}`} onKeyDown={moveFocus}>
          {columns.map(({ path, type, example }, index) => (
            <button
              key={path}
              type="button"
              tabIndex={index === 0 ? 0 : -1}
              title={example === undefined ? undefined : `For example ${writeJson(example).slice(0, 200)}`}
              onClick={() => onPick(path)}
            >
              <code className="clip">{path}</code> <small>{type}</small>
            </button>
          ))}
        </div>
      )}
    </>
  );
}
