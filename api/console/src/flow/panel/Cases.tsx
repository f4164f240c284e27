import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { useState } from "react";
import { asText, listOf } from "../../api/json";
import { CodeEditor } from "../../editor/CodeEditor";
import { valueOf, withValue } from "../../forms/values";
import type { Column } from "../../streams/columns";
import { Button, IconButton } from "../../ui/Button";
import { arrangeCases, changeNode } from "../model/edits";
import type { Editing } from "./NodePanel";
import styles from "./Panel.module.css";

/** A switch's cases. They have an editor of their own, which knows which case went where, so that the edges can follow. */
export function Cases({ session, node, list, fields }: Editing & { list: string; fields: readonly Column[] }) {
  const cases = listOf(valueOf(node.props, list));
  const order = cases.map((_, i) => i);
  // Each case keeps its text field, and with it that field's own undo.
  const [keys, setKeys] = useState(order);
  const arrange = (next: number[]) => {
    setKeys(next.map((old) => keys[old] ?? Math.max(0, ...keys) + 1));
    session.edit((drawing) => arrangeCases(drawing, node.id, list, next));
  };
  const swap = (i: number, j: number) => arrange(order.with(i, j).with(j, i));
  const write = (i: number, text: string) =>
    session.edit(
      (drawing) =>
        changeNode(drawing, node.id, ({ props }) => ({
          props: withValue(props, list, listOf(valueOf(props, list)).with(i, text)),
        })),
      `${node.id} case ${i}`,
    );
  return (
    <>
      {cases.map((text, i) => (
        <div key={keys[i]} className={styles.tight}>
          <div className={styles.tools}>
            <strong className="grow">Case {i + 1}</strong>
            <IconButton icon={ArrowUp} label={`Move case ${i + 1} up`} busy={i === 0} onClick={() => swap(i, i - 1)} />
            <IconButton
              icon={ArrowDown}
              label={`Move case ${i + 1} down`}
              busy={i === cases.length - 1}
              onClick={() => swap(i, i + 1)}
            />
            <IconButton icon={X} label={`Remove case ${i + 1}`} onClick={() => arrange(order.toSpliced(i, 1))} />
          </div>
          <CodeEditor
            language="sql"
            singleLine
            label={`Case ${i + 1}`}
            value={asText(text)}
            fields={fields}
            onChange={(next) => write(i, next)}
          />
        </div>
      ))}
      <Button className={`button ${styles.start ?? ""}`} icon={Plus} onClick={() => arrange([...order, cases.length])}>
        Add a case
      </Button>
    </>
  );
}
