import type { Schemas } from "../api/client";
import { ConnectionBadge } from "../ui/Badge";
import styles from "./streams.module.css";

/** A connection's type, its state, and what it reaches, with any error beneath. */
export function ConnectionCells({
  connection: { typ, status, err },
  target,
}: {
  connection: Schemas["Connection"];
  target: string;
}) {
  return (
    <>
      <td>{typ}</td>
      <td>
        <ConnectionBadge status={status} />
      </td>
      <td>
        <div className="mono clip" title={target}>
          {target}
        </div>
        {err && <div className={styles.fault}>{err}</div>}
      </td>
    </>
  );
}
