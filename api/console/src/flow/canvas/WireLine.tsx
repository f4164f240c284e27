import { BaseEdge, type EdgeProps, getBezierPath } from "@xyflow/react";
import { createContext, memo, use, useSyncExternalStore } from "react";
import { Store } from "../../api/store";
import { formatCount, formatShort } from "../../ui/format";
import styles from "./Canvas.module.css";
import type { LineEdge } from "./elements";

/** The rows that have passed each edge, by its countKey. */
export type Counts = Store<ReadonlyMap<string, number | undefined>>;

const noCounts: Counts = new Store(new Map());
export const CountsContext = createContext<Counts | undefined>(undefined);

const longestLabel = 12;
const letterWidth = 6.4;

export const WireLine = memo(function WireLine({ data, ...ends }: EdgeProps<LineEdge>) {
  const counts = use(CountsContext) ?? noCounts;
  const count = useSyncExternalStore(counts.watch, () => counts.get().get(data?.countKey ?? ""));
  const [path, x, y] = getBezierPath(ends);
  const { label = "", tone } = data ?? {};
  const figure = count === undefined ? "" : count < 100_000 ? formatCount(count) : formatShort(count);
  const text = [label.length > longestLabel ? `${label.slice(0, longestLabel - 1)}…` : label, figure].filter(Boolean).join(" · ");
  // A guess, since to measure the text would lay out the page for each edge.
  const width = text.length * letterWidth + 12;
  return (
    <g className={styles.wire} data-tone={tone}>
      <BaseEdge path={path} />
      {text && (
        <g transform={`translate(${x} ${y})`}>
          <rect x={-width / 2} y={-9} width={width} height={18} rx={9} />
          <text>{text}</text>
        </g>
      )}
    </g>
  );
});
