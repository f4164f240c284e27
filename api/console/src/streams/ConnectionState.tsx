import type { Schemas } from "../api/client";
import { ConnectionBadge } from "../ui/Badge";
import styles from "./streams.module.css";

export function ConnectionState({ connection: { status, err } }: { connection: Schemas["Connection"] }) {
  return (
    <div className="row">
      <ConnectionBadge status={status} />
      <span className={styles.fault}>{err}</span>
    </div>
  );
}
