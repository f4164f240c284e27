import { useVirtualizer } from "@tanstack/react-virtual";
import { useRef } from "react";
import { Link } from "react-router";
import { paths } from "../paths";
import { RunButton } from "../rule/RunButton";
import { Badge, StateBadge } from "../ui/Badge";
import { formatCount, formatShort } from "../ui/format";
import styles from "./Overview.module.css";
import { Sparkline } from "./Sparkline";
import { isTroubled, type ListedRule } from "./useRules";

export const kindNames = { sql: "SQL", flow: "Flow", task: "Task" };

const rowHeight = matchMedia("(pointer: coarse)").matches ? 48 : 38;

/** Only the rows in view exist, so a thousand rules cost what twenty do. */
export function RuleTable({ rules }: { rules: readonly ListedRule[] }) {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rules.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  });
  const inView = list.getVirtualItems();
  return (
    <div ref={scroller} className={styles.scroller}>
      <table className={`table ${styles.rules}`} aria-label="Rules" aria-rowcount={rules.length + 1}>
        <thead>
          <tr>
            <th className={styles.name}>Rule</th>
            <th className={styles.state}>State</th>
            <th className={`number ${styles.rate}`}>Messages/s</th>
            <th className={`number ${styles.count} ${styles.spare}`} title="Items that its actions have delivered">
              Delivered
            </th>
            <th className={`number ${styles.count}`} title="Messages that wait for the rule">
              Lag
            </th>
            <th className={`number ${styles.count}`} title="Results that wait for their targets">
              Backlog
            </th>
            <th className={`number ${styles.count}`}>Dropped</th>
            <th className={styles.error}>Last error</th>
            <th className={styles.command}>
              <span className="unseen">Start or stop</span>
            </th>
          </tr>
        </thead>
        <tbody>
          <tr aria-hidden style={{ height: inView[0]?.start ?? 0 }} />
          {inView.map(({ index }) => {
            const rule = rules[index];
            return rule && <RuleRow key={rule.id} rule={rule} index={index} />;
          })}
          <tr aria-hidden style={{ height: list.getTotalSize() - (inView.at(-1)?.end ?? 0) }} />
        </tbody>
      </table>
    </div>
  );
}

function RuleRow({ rule, index }: { rule: ListedRule; index: number }) {
  const rate = rule.rates.at(-1)?.in;
  const error = isTroubled(rule) ? rule.message : rule.lastError;
  return (
    <tr aria-rowindex={index + 2} style={{ height: rowHeight }}>
      <th scope="row">
        <div className="row">
          <Link className="clip" to={paths.rule(rule.id)} title={rule.name}>
            {rule.id}
          </Link>
          <small className={`muted ${styles.kind}`}>{kindNames[rule.kind]}</small>
          {rule.tags.slice(0, 2).map((tag) => (
            <span key={tag} className={styles.tag}>
              <Badge>{tag}</Badge>
            </span>
          ))}
        </div>
      </th>
      <td>
        <StateBadge status={rule.status} message={rule.message} />
      </td>
      <td className="number">
        {rule.status === "running" && (
          <div className="row">
            <Sparkline figures={rule.rates.map((each) => each.in)} />
            <span className={styles.figure}>{rate === undefined ? "" : formatShort(rate)}</span>
          </div>
        )}
      </td>
      <Count count={rule.out} className={styles.spare} />
      <Count count={rule.lag} />
      <Count count={rule.backlog} />
      <Count count={rule.dropped} className="toned" />
      <td className={`clip ${styles.error}`} title={error}>
        {error}
      </td>
      <td>{rule.kind !== "task" && <RunButton id={rule.id} status={rule.status} brief />}</td>
    </tr>
  );
}

function Count({ count, className = "" }: { count: number; className?: string }) {
  return (
    <td className={`number ${className}`} data-tone={count === 0 ? "plain" : "warn"} title={formatCount(count)}>
      <span className={count === 0 ? "muted" : undefined}>{count < 100_000 ? formatCount(count) : formatShort(count)}</span>
    </td>
  );
}
