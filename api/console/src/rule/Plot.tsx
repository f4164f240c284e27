import { useEffect, useRef } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { parseJson, writeJson } from "../api/json";
import { useStore } from "../api/store";
import { formatTime } from "../ui/format";
import { theme } from "../ui/theme";
import styles from "./Rule.module.css";

export const seriesColours = ["--accent", "--violet", "--warn", "--good", "--bad", "--muted"];

interface Props {
  label: string;
  /** Unix milliseconds, in order. */
  times: number[];
  series: { label: string; figures: (number | null)[] }[];
  height: number;
  fromZero?: boolean;
}

/** A canvas knows no CSS variables. */
function resolve(variable: string, within: HTMLElement) {
  within.style.outlineColor = `var(${variable})`;
  return getComputedStyle(within).outlineColor;
}

const axisFigure = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 6 });

/** At least ten seconds, which end now if there is no figure yet. */
function timeRange({ data: [times] }: uPlot): uPlot.Range.MinMax {
  const last = times[times.length - 1] ?? Date.now();
  return [Math.min(times[0] ?? last, last - 10_000), last];
}

function optionsFor(labels: string[], height: number, fromZero: boolean, frame: HTMLElement): uPlot.Options {
  const axis = {
    stroke: resolve("--muted", frame),
    grid: { stroke: resolve("--line", frame), width: 1 },
    ticks: { show: false },
    font: `11px ${getComputedStyle(frame).fontFamily}`,
  };
  return {
    width: frame.clientWidth,
    height,
    ms: 1,
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: { range: timeRange },
      y: fromZero ? { range: (_, __, top) => [0, top * 1.1 || 1] } : {},
    },
    axes: [
      { ...axis, size: 24, space: 90, values: (_, times) => times.map(formatTime) },
      { ...axis, size: 56, values: (_, figures) => figures.map((figure) => axisFigure.format(figure)) },
    ],
    series: [
      { label: "Time", value: (_, time: number | null) => (time === null ? "" : formatTime(time)) },
      ...labels.map((label, i): uPlot.Series => ({
        label,
        stroke: resolve(seriesColours[i] ?? "--muted", frame),
        width: 1.5,
        spanGaps: true,
        value: (_, figure: number | null) => (figure === null ? "" : uPlot.fmtNum(figure)),
      })),
    ],
  };
}

/** Lines over time. Their legend gives the figures under the pointer, and hides a line on a click. */
export function Plot({ label, times, series, height, fromZero = false }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const labels = writeJson(series.map((each) => each.label));
  const colours = useStore(theme);

  useEffect(() => {
    const element = frame.current;
    if (!element) return;
    const made = (plot.current = new uPlot(
      optionsFor(parseJson(labels) as string[], height, fromZero, element),
      undefined,
      element,
    ));
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height }));
    sizes.observe(element);
    return () => {
      sizes.disconnect();
      made.destroy();
    };
  }, [labels, height, fromZero, colours]);

  useEffect(() => plot.current?.setData([times, ...series.map((each) => each.figures)]));

  return <div ref={frame} className={styles.plot} role="figure" aria-label={label} />;
}
