import * as icons from "lucide-react";
import { createElement } from "react";
import styles from "./Editor.module.css";

const byType = new Map(
  Object.entries({
    aggfunc: icons.Sigma,
    aggregate: icons.Sigma,
    asset: icons.Boxes,
    compute: icons.Calculator,
    dedup: icons.CopyMinus,
    denoise: icons.AudioWaveform,
    file: icons.FileText,
    filter: icons.Funnel,
    flatten: icons.ListTree,
    function: icons.SquareFunction,
    groupby: icons.Group,
    httppull: icons.Globe,
    httppush: icons.Webhook,
    input: icons.LogIn,
    join: icons.Merge,
    kafka: icons.Layers,
    log: icons.ScrollText,
    memory: icons.MemoryStick,
    mqtt: icons.Radio,
    nest: icons.Braces,
    nop: icons.CircleOff,
    orderby: icons.ArrowDownWideNarrow,
    output: icons.LogOut,
    pass: icons.ArrowRight,
    pick: icons.Columns3,
    rest: icons.Globe,
    rows: icons.Rows3,
    sql: icons.Database,
    state: icons.History,
    subflow: icons.Component,
    switch: icons.Split,
    valuemap: icons.Replace,
    watermark: icons.Clock,
    window: icons.CalendarRange,
  }),
);

/** Its colour tells inputs, operators and outputs apart. */
export function NodeIcon({ type, nodeType }: { type: string; nodeType: string }) {
  return (
    <span className={styles.icon} data-type={type}>
      {createElement(byType.get(nodeType.toLowerCase()) ?? icons.Box)}
    </span>
  );
}
