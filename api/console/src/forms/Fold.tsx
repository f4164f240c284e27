import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import styles from "./forms.module.css";

/** A heading that hides what is under it, until something there is set. */
export function Fold({ title, set, children }: { title: string; set: number; children: ReactNode }) {
  const [isOpen, setOpen] = useState(set > 0);
  const [setBefore, setSetBefore] = useState(set);
  if (set !== setBefore) {
    setSetBefore(set);
    if (set > setBefore) setOpen(true);
  }
  return (
    <div className={styles.fold} data-open={isOpen}>
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <ChevronRight />
        {title}
        {set > 0 && <small>{set} set</small>}
      </button>
      {isOpen && children}
    </div>
  );
}
