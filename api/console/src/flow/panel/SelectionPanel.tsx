import { Copy, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../../ui/Button";
import type { Catalog } from "../model/catalog";
import type { Drawing } from "../model/drawing";
import { wireId, wiresOf } from "../model/wires";
import styles from "./Panel.module.css";

interface Props {
  drawing: Drawing;
  chosen: ReadonlySet<string>;
  catalog: Catalog;
  onDuplicate: () => void;
  onDelete: () => void;
  /** What stands there while nothing is chosen. */
  children: ReactNode;
}

/** The panel for edges, or for several nodes. */
export function SelectionPanel({ drawing, chosen, catalog, onDuplicate, onDelete, children }: Props) {
  const nodes = drawing.nodes.filter(({ id }) => chosen.has(id));
  const wires = wiresOf(drawing, catalog).filter((wire) => chosen.has(wireId(wire)));
  if (nodes.length + wires.length === 0)
    return (
      <>
        <header className={styles.head}>
          <h2>The whole flow</h2>
        </header>
        {children}
      </>
    );
  return (
    <>
      <header className={styles.head}>
        <h2 className="grow">
          {nodes.length > 0 ? `${nodes.length} nodes` : wires.length > 1 ? `${wires.length} edges` : "Edge"}
        </h2>
        {nodes.length > 0 && <IconButton icon={Copy} label="Duplicate" onClick={onDuplicate} />}
        <IconButton icon={Trash2} label="Delete" onClick={onDelete} />
      </header>
      <p className={styles.part}>
        {nodes.length > 0
          ? nodes.map(({ name }) => name).join(", ")
          : wires
              .map(({ from, output, to }) => `From ${from.name}${output.label && ` (${output.label})`} to ${to.name}.`)
              .join(" ")}
      </p>
    </>
  );
}
