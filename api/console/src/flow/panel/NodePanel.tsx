import { Copy, Eye, Trash2 } from "lucide-react";
import { useMemo, useState } from "react";
import type { JsonObject } from "../../api/json";
import { columnsIn } from "../../streams/columns";
import { useStreamColumns } from "../../streams/useStreamColumns";
import { IconButton } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { Notice } from "../../ui/Notice";
import { blockingNote } from "../canvas/NodeCard";
import { type Catalog, streamOf, typeOf } from "../model/catalog";
import { type Drawing, type DrawnNode, isKind } from "../model/drawing";
import { rename, whyNoName } from "../model/rename";
import type { Session } from "../model/session";
import { unchecked } from "../model/verdicts";
import { upstream } from "../model/wires";
import { NodeIcon } from "../NodeIcon";
import type { Checked } from "../useDraft";
import { NodeForm } from "./NodeForm";
import styles from "./Panel.module.css";
import { Wiring } from "./Wiring";

export interface Editing {
  session: Session;
  drawing: Drawing;
  node: DrawnNode;
  catalog: Catalog;
}

interface Props extends Editing {
  checked: Checked;
  isStored: boolean;
  rule?: string;
  seenRows: ReadonlyMap<string, JsonObject[]>;
  onPreview: () => void;
  onDuplicate: () => void;
  onDelete: () => void;
}

const noRows: JsonObject[] = [];

/** The rows that come to a node, as far as a preview or the stream has shown them, and their columns. */
function useRowsAt({ drawing, node }: Editing, seenRows: Props["seenRows"]) {
  const feeding = [...upstream(drawing, node)];
  const stream = useStreamColumns(feeding.map(streamOf).find(Boolean));
  const seen = feeding.filter((other) => other !== node || node.type !== "operator").find(({ id }) => seenRows.has(id));
  const rows = seenRows.get(seen?.id ?? "") ?? noRows;
  return useMemo(() => {
    const columns = [...columnsIn(rows), ...stream.columns];
    const fields = columns.filter(({ path }, i) => columns.findIndex((other) => other.path === path) === i);
    return { rows: rows.length > 0 ? rows : stream.rows, fields };
  }, [rows, stream]);
}

/** The name is taken when the field is left, since on the way it may be that of another node. */
function NameField({ session, drawing, node, catalog }: Editing) {
  const [name, setName] = useState(node.name);
  const take = () => session.edit((drawing) => rename(drawing, node.id, name, catalog));
  const hint = isKind(node, "sink", "output") && "Flows that use this one get its outputs in the order of their names.";
  return (
    <Field label="Name" hint={hint} error={whyNoName(drawing, node.id, name)}>
      {(control) => (
        <input
          {...control}
          value={name}
          spellCheck={false}
          onChange={(event) => setName(event.target.value)}
          onBlur={take}
          onKeyDown={(event) => event.key === "Enter" && take()}
        />
      )}
    </Field>
  );
}

export function NodePanel({ checked, isStored, rule, seenRows, onPreview, onDuplicate, onDelete, ...editing }: Props) {
  const { node, catalog } = editing;
  const type = typeOf(node, catalog);
  const { mark, reason } = checked.nodes.get(node.id) ?? unchecked();
  const isRight = mark === "right" && !checked.isStale;
  return (
    <>
      <header className={styles.head}>
        <NodeIcon {...node} />
        <h2 className="grow clip">{node.nodeType || node.type}</h2>
        <IconButton icon={Eye} label="Preview its rows" onClick={onPreview} />
        <IconButton icon={Copy} label="Duplicate" title="Duplicate (Ctrl+D)" onClick={onDuplicate} />
        <IconButton icon={Trash2} label="Delete" onClick={onDelete} />
      </header>
      <div className={styles.part}>
        <p className="muted">
          {streamOf(node) ? "Reads a stream or a table that is already defined." : type?.about} {type?.blocking && blockingNote}
        </p>
        <Notice tone={mark === "wrong" ? "bad" : isRight ? "good" : "plain"}>
          {reason || (isRight ? "This node is right." : "Checking…")}
        </Notice>
        <NameField {...editing} />
        <NodeForm {...editing} {...useRowsAt(editing, seenRows)} isStored={isStored} rule={rule} />
      </div>
      <Wiring {...editing} />
    </>
  );
}
