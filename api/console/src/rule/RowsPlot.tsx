import { ChartLine } from "lucide-react";
import { useState } from "react";
import { asNumber, type JsonObject } from "../api/json";
import type { Arrival } from "../api/tap";
import { Empty } from "../ui/Empty";
import { leavesOf } from "./leaves";
import { Plot, seriesColours } from "./Plot";
import styles from "./Rule.module.css";

/** One numeric column over time, with a line for each value of a text column, such as each device. */
export function RowsPlot({ arrivals }: { arrivals: readonly Arrival<JsonObject>[] }) {
  const [chosen, setChosen] = useState<string>();
  const [splitBy, setSplitBy] = useState<string>();
  const rows = arrivals.map(({ value }) => new Map(leavesOf(value)));
  const columnsWith = (test: (value: unknown) => boolean) => [
    ...new Set(rows.flatMap((row) => [...row].filter(([, value]) => test(value)).map(([name]) => name))),
  ];
  const numeric = columnsWith((value) => asNumber(value) !== undefined);
  const textual = columnsWith((value) => typeof value === "string");
  const column = chosen ?? numeric[0];
  if (column === undefined) return <Empty icon={ChartLine} title="These rows have no numbers to plot" />;

  const split = splitBy ?? textual.find((name) => new Set(rows.map((row) => row.get(name))).size < rows.length / 2) ?? "";
  const lineOf = (row: Map<string, unknown>) => {
    const name = row.get(split);
    return typeof name === "string" ? name : column;
  };
  const lines = [...new Set(rows.map(lineOf))].sort();
  const series = lines.slice(0, seriesColours.length).map((label) => ({
    label,
    figures: rows.map((row) => (lineOf(row) === label ? (asNumber(row.get(column)) ?? null) : null)),
  }));
  return (
    <div>
      <div className={`row wrap ${styles.choices}`}>
        <label className="row">
          Plot
          <select value={column} onChange={(e) => setChosen(e.target.value)}>
            {numeric.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        </label>
        <label className="row">
          for each
          <select value={split} onChange={(e) => setSplitBy(e.target.value)}>
            <option value="">(all in one line)</option>
            {textual.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        </label>
        {lines.length > series.length && (
          <span className="muted">
            The first {series.length} of {lines.length}
          </span>
        )}
      </div>
      <Plot label={`${column} over time`} times={arrivals.map(({ time }) => time)} series={series} height={190} />
    </div>
  );
}
