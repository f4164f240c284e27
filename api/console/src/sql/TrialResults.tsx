import { ErrorNotice, Notice } from "../ui/Notice";
import { countOf } from "../ui/format";
import { RowsTable } from "../ui/RowsTable";
import styles from "./sql.module.css";
import { mostResults, type Outcome } from "./useTrial";

const mostReasons = 4;

function whyNothing({ isLive, sql }: Outcome): string {
  const hasWindow = /window\s*\(/i.test(sql);
  if (!isLive)
    return hasWindow ? "No row passed the conditions, or they were too few to fill the window." : "No row passed the conditions.";
  return hasWindow
    ? "A window gives its result only when it closes. With pasted rows, a time window closes at once."
    : "A row shows when a message arrives and passes the conditions. If the sensor is slow, use pasted rows.";
}

export function TrialResults({ outcome, sql }: { outcome: Outcome; sql: string }) {
  const { rows, failures, isRunning, isLive, error } = outcome;
  const reasons = [...Map.groupBy(failures, (failure) => failure.error)];
  const count = rows.length === mostResults ? `The first ${mostResults} rows` : countOf(rows.length, "row");
  return (
    <>
      <ErrorNotice lead="The trial failed" error={error ?? null} />
      {rows.length + failures.length === 0 && !error && (
        <Notice tone={isRunning ? "info" : "plain"}>
          <strong>{isRunning ? "Waiting for the first result…" : "Nothing came."}</strong>{" "}
          {(isLive || !isRunning) && whyNothing(outcome)}
        </Notice>
      )}
      {failures.length > 0 && (
        <Notice tone="warn">
          <strong>{countOf(failures.length, "row")} failed, and would be left out</strong>
          {reasons.slice(0, mostReasons).map(([reason, same]) => (
            <div key={reason}>
              {same[0]?.place && `${same[0].place}: `}
              {reason}
              {same.length > 1 && ` (${same.length} times)`}
            </div>
          ))}
          {reasons.length > mostReasons && <div>and {countOf(reasons.length - mostReasons, "other reason")}</div>}
        </Notice>
      )}
      {rows.length > 0 && (
        <>
          <p className="muted">
            {count}
            {isRunning && " so far"}.{outcome.sql !== sql && " The statement has changed since this trial began."}
          </p>
          <div className={styles.results} tabIndex={0}>
            <RowsTable label="Results" rows={rows.map((value) => ({ value }))} />
          </div>
        </>
      )}
    </>
  );
}
