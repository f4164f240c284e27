import { Refused, type Schemas } from "../api/client";
import { Badge } from "../ui/Badge";
import { countOf, formatCount } from "../ui/format";
import { ErrorNotice, Notice } from "../ui/Notice";
import styles from "./transfer.module.css";

/** Of each kind, since an export can have 100,000 assets. */
const mostNamed = 1000;

const kindNames = new Map([
  ["confKey", "source setting"],
  ["flow", "sub-flow"],
]);
const nameOfKind = (kind: string) => kindNames.get(kind) ?? kind;

/** The gravest first. */
const outcomes = [
  { change: "delete", tone: "bad", planned: "Would be deleted", done: "Deleted" },
  { change: "replace", tone: "warn", planned: "Would be replaced", done: "Replaced" },
  { change: "create", tone: "good", planned: "Would be created", done: "Created" },
  { change: "unchanged", tone: "plain", planned: "Unchanged", done: "Unchanged" },
] as const;

function listOf(texts: string[], separator: string): string {
  const rest = texts.length > mostNamed ? [`and ${formatCount(texts.length - mostNamed)} more`] : [];
  return [...texts.slice(0, mostNamed), ...rest].join(separator);
}

/** A report comes at the foot of the page, which may be out of sight. */
function reveal(report: HTMLElement | null) {
  report?.scrollIntoView({ block: "nearest" });
}

export function Report({ report: { changes, notes }, isDone }: { report: Schemas["Imported"]; isDone?: boolean }) {
  const changed = changes.filter(({ change }) => change !== "unchanged").length;
  const hasRules = changes.some(({ kind, change }) => kind === "rule" && (change === "create" || change === "replace"));
  // The table has the deletions, and says whether they have happened.
  const remarks = (notes ?? []).filter((note) => !/^\w+ \S+ is deleted$/.test(note));
  const summary = isDone
    ? `Imported. It changed ${countOf(changed, "item")}.`
    : changed > 0
      ? `Checked. Nothing has changed yet: Import would change ${countOf(changed, "item")}.${hasRules ? " Rules start unless the export has them stopped." : ""}`
      : "Checked. An import would change nothing.";
  return (
    <div ref={reveal} className="stack" role="region" aria-label="Report">
      <Notice tone={isDone ? "good" : "info"}>{summary}</Notice>
      {remarks.length > 0 && (
        <Notice tone="warn">
          <div className={styles.names}>{listOf(remarks, "\n")}</div>
        </Notice>
      )}
      {changes.length > 0 && (
        <table className={`table ${styles.report}`}>
          <tbody>
            {outcomes.flatMap(({ change, tone, planned, done }) => {
              const items = changes.filter((item) => item.change === change);
              return [...Map.groupBy(items, ({ kind }) => kind)].map(([kind, ofKind]) => (
                <tr key={`${change} ${kind}`}>
                  <th scope="row">
                    <Badge tone={tone}>{isDone ? done : planned}</Badge>
                  </th>
                  <td className="clip">{countOf(ofKind.length, nameOfKind(kind))}</td>
                  <td className="rest">
                    <div className={styles.names}>
                      {listOf(
                        ofKind.map(({ name }) => name),
                        ", ",
                      )}
                    </div>
                  </td>
                </tr>
              ));
            })}
          </tbody>
        </table>
      )}
    </div>
  );
}

export function Faults({ lead, error }: { lead: string; error: Error }) {
  const items = error instanceof Refused ? error.refusal.items : undefined;
  if (!items?.length) return <ErrorNotice lead={lead} error={error} />;
  return (
    <div ref={reveal} className="stack" role="region" aria-label="Report">
      <Notice tone="bad">
        <strong>{lead}: </strong>
        {countOf(items.length, "item")} at fault. Nothing has changed.
        {items.length > mostNamed && ` These are the first ${formatCount(mostNamed)}.`}
      </Notice>
      <table className={`table ${styles.report}`}>
        <tbody>
          {items.slice(0, mostNamed).map(({ kind, name, reason }, i) => (
            <tr key={i}>
              <td className="muted clip">{nameOfKind(kind)}</td>
              <th scope="row" className={`clip ${styles.name}`} title={name}>
                {name}
              </th>
              <td className={`rest ${styles.reason}`}>{reason}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
