import type { Schemas } from "../api/client";
import type { RuleRate } from "../overview/rates";
import { Figure, Figures } from "../ui/Figures";
import { formatBytes, formatCount, formatShort } from "../ui/format";
import { Plot } from "./Plot";
import styles from "./Rule.module.css";

export function totalsOf({ steps, drops }: Schemas["RuleSteps"]) {
  const sum = (kind: Schemas["Step"]["kind"], counter: "in" | "out" | "waiting" | "stateBytes") =>
    steps.reduce((total, step) => total + (step.kind === kind ? step[counter] : 0), 0);
  return {
    in: sum("source", "in"),
    out: sum("sink", "out"),
    backlog: sum("sink", "waiting"),
    stateBytes: sum("op", "stateBytes"),
    dropped: drops.reduce((total, drop) => total + drop.count, 0),
  };
}

export function Throughput({ now, rates }: { now: Schemas["RuleSteps"]; rates: readonly RuleRate[] }) {
  const totals = totalsOf(now);
  const pace = (rate?: number) => (rate === undefined ? "since it started" : `${formatShort(rate)} a second`);
  const series = [
    { label: "Received a second", figures: rates.map((rate) => rate.in) },
    { label: "Delivered a second", figures: rates.map((rate) => rate.out) },
  ];
  return (
    <div className={`columns ${styles.throughput}`}>
      <Figures>
        <Figure label="Received" value={formatCount(totals.in)}>
          {pace(rates.at(-1)?.in)}
        </Figure>
        <Figure label="Delivered" value={formatCount(totals.out)}>
          {pace(rates.at(-1)?.out)}
        </Figure>
        <Figure label="Dropped" value={formatCount(totals.dropped)} tone={totals.dropped > 0 && "warn"}>
          since it started
        </Figure>
        <Figure label="Lag" value={formatCount(now.lag)}>
          messages waiting
        </Figure>
        <Figure label="Backlog" value={formatCount(totals.backlog)}>
          results waiting
        </Figure>
        <Figure label="State" value={formatBytes(totals.stateBytes)}>
          kept in memory
        </Figure>
      </Figures>
      <div className="section">
        <Plot label="Its rates" times={rates.map((rate) => rate.time)} series={series} height={140} fromZero />
      </div>
    </div>
  );
}
