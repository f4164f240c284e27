import { type ReactNode, useId } from "react";
import styles from "./transfer.module.css";

interface Props {
  group: string;
  label: string;
  isChosen: boolean;
  onChoose: () => void;
  /** What choosing it means. */
  children: ReactNode;
}

export function Choice({ group, label, isChosen, onChoose, children }: Props) {
  const id = useId();
  return (
    <label className={styles.choice}>
      <input
        type="radio"
        name={group}
        checked={isChosen}
        onChange={onChoose}
        aria-labelledby={id}
        aria-describedby={`${id}-hint`}
      />
      <strong id={id}>{label}</strong>
      <span id={`${id}-hint`} className="muted">
        {children}
      </span>
    </label>
  );
}
