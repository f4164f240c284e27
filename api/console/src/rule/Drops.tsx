import type { Schemas } from "../api/client";
import { formatCount, formatTime } from "../ui/format";
import { Section } from "../ui/Page";
import styles from "./Rule.module.css";

const meanings: Record<Schemas["Drop"]["reason"], string> = {
  undecodable: "Not in the stream's format",
  too_large: "The payload is too large",
  expression: "An expression failed",
  action: "An action could not shape it",
  late: "Too late for its window",
  timestamp: "No usable timestamp",
  state_limit: "The rule's state is full",
  refused: "The target refused it",
  outbox_full: "The backlog was full",
  damaged: "Damaged on disk",
  abandoned: "Stopped while held up",
};

export function Drops({ drops }: { drops: Schemas["Drop"][] }) {
  if (drops.length === 0) return null;
  return (
    <Section title="Dropped, by reason" bare>
      <table className="table">
        <thead>
          <tr>
            <th>Reason</th>
            <th className="number">Count</th>
            <th>Last at</th>
            <th className="rest">Last example</th>
          </tr>
        </thead>
        <tbody>
          {drops.map(({ reason, count, time, example }) => (
            <tr key={reason}>
              <th scope="row" className="clip" title={reason}>
                {meanings[reason]}
              </th>
              <td className="number">{formatCount(count)}</td>
              <td className="clip">{time > 0 && formatTime(time)}</td>
              <td className={`mono ${styles.long}`}>{example}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
