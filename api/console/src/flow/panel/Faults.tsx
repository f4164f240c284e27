import { Notice } from "../../ui/Notice";
import type { Drawing } from "../model/drawing";
import type { Checked } from "../useDraft";
import styles from "./Panel.module.css";

/** All that is wrong with a flow. An empty one is not wrong yet. */
export function Faults({ drawing, checked, onChoose }: { drawing: Drawing; checked: Checked; onChoose: (id: string) => void }) {
  const wrong = drawing.nodes.filter(({ id }) => checked.nodes.get(id)?.mark === "wrong");
  if (drawing.nodes.length === 0 || wrong.length + checked.whole.length === 0) return null;
  return (
    <div className={styles.part} role="group" aria-label="Faults">
      <h3>What is wrong</h3>
      {checked.whole.map((reason) => (
        <Notice key={reason} tone="bad">
          {reason}
        </Notice>
      ))}
      {wrong.map(({ id, name }) => (
        <button key={id} type="button" className={styles.fault} onClick={() => onChoose(id)}>
          <strong>{name}:</strong> {checked.nodes.get(id)?.reason}
        </button>
      ))}
    </div>
  );
}
