import { asNumber, asText, type JsonObject } from "../api/json";
import { formatTime } from "./format";

export interface ShownRow {
  value: JsonObject;
  serial?: number;
  /** When it arrived, if it is live. */
  time?: number;
}

const mostColumns = 60;
const longestCell = 500;

/** Rows with a column for each name that any of them has. It scrolls within whatever holds it. */
export function RowsTable({ label, rows }: { label: string; rows: readonly ShownRow[] }) {
  const names = [...new Set(rows.flatMap((row) => Object.keys(row.value)))];
  const columns = names.slice(0, mostColumns);
  const isLive = rows[0]?.time !== undefined;
  return (
    <table className="table data" aria-label={label}>
      <thead>
        <tr>
          {isLive && <th>Arrived</th>}
          {columns.map((name) => (
            <th key={name} className={rows.some((row) => asNumber(row.value[name]) !== undefined) ? "number" : undefined}>
              {name}
            </th>
          ))}
          <th className="rest">{names.length > columns.length && `and ${names.length - columns.length} more columns`}</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ value, serial, time }, index) => (
          <tr key={serial ?? index}>
            {time !== undefined && <td className="muted clip">{formatTime(time)}</td>}
            {columns.map((name) => (
              <Cell key={name} value={Object.hasOwn(value, name) ? value[name] : undefined} />
            ))}
            <td />
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Cell({ value }: { value: unknown }) {
  const text = asText(value).slice(0, longestCell);
  return (
    <td className={value === null ? "muted" : asNumber(value) === undefined ? "clip" : "number"} title={text}>
      {text}
    </td>
  );
}
