import { useState } from "react";
import { messageOf } from "../api/client";
import { parseJson, writeJson } from "../api/json";
import { CodeEditor } from "../editor/CodeEditor";
import { valueOf } from "../forms/values";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/Notice";
import styles from "./Editor.module.css";
import { type Drawing, readDrawing, writeDrawing } from "./model/drawing";
import { byName } from "./model/wires";

/** A node that keeps its name is the same node, and stays where it was unless it is told otherwise. */
function readOver(before: Drawing, text: string): Drawing {
  const drawing = readDrawing(parseJson(text));
  if (valueOf(drawing.head, "nodes")) throw new Error('The nodes and the topo must stand within "graph".');
  const old = byName(before);
  const nodes = drawing.nodes.map((node) => {
    const { id, position } = old.get(node.name) ?? node;
    return { ...node, id, position: node.position ?? position };
  });
  return { ...drawing, nodes };
}

export function JsonDialog({
  drawing,
  onApply,
  onCancel,
}: {
  drawing: Drawing;
  onApply: (next: Drawing) => void;
  onCancel: () => void;
}) {
  const [original] = useState(() => writeJson(writeDrawing(drawing), 2));
  const [text, setText] = useState(original);
  const [fault, setFault] = useState<string>();
  const apply = () => {
    try {
      if (text === original) onCancel();
      else onApply(readOver(drawing, text));
    } catch (error) {
      setFault(messageOf(error));
    }
  };
  const cancel = async () => {
    const question = { title: "Discard the changes?", text: "What you changed in the JSON will be lost.", verb: "Discard" };
    if (text === original || (await confirm(question))) onCancel();
  };
  return (
    <Dialog
      wide
      title="The flow as JSON"
      onCancel={() => void cancel()}
      onSubmit={apply}
      actions={
        <>
          <Button onClick={() => void cancel()}>Cancel</Button>
          <Button kind="primary" type="submit">
            Apply
          </Button>
        </>
      }
    >
      <div className={styles.json}>
        <CodeEditor language="json" label="JSON" value={text} onChange={setText} minLines={16} onRun={apply} />
      </div>
      {fault && <Notice tone="bad">{fault}</Notice>}
    </Dialog>
  );
}
