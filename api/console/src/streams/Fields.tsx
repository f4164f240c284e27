import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { asText, type JsonObject } from "../api/json";
import { countOf } from "../ui/format";
import { Section } from "../ui/Page";
import { allColumns, declaredColumns } from "./columns";
import { type Listed, schemaQuery } from "./queries";
import styles from "./streams.module.css";

const mostRows = 1000;
const longestExample = 200;

/** A field that some rows have, or lack, never shows as in none or in all. */
function share(count: number, of: number): string {
  if (of === 0) return "";
  const percent = Math.round((100 * count) / of);
  return `${count === 0 || count === of ? percent : Math.min(Math.max(percent, 1), 99)}%`;
}

export function Fields({ noun, name, rows, hasMessages }: Listed & { rows: JsonObject[]; hasMessages: boolean }) {
  const schema = useQuery(schemaQuery(noun, name)).data;
  const columns = useMemo(() => allColumns(declaredColumns(schema), rows.slice(-mostRows)), [schema, rows]);
  const counted = Math.min(rows.length, mostRows);
  return (
    <Section
      title="Fields"
      className={styles.fields}
      beside={counted > 0 && <span className="muted">in the last {countOf(counted, "row")}</span>}
      bare={columns.length > 0}
    >
      {columns.length === 0 ? (
        <p className="muted">
          {hasMessages ? "They show here as messages arrive." : "It declares no columns, so its rows keep all that they have."}
        </p>
      ) : (
        <table className={`table ${styles.fixed}`}>
          <thead>
            <tr>
              <th>Path</th>
              <th className={styles.tiny}>Type</th>
              <th>Example</th>
              <th className={`number ${styles.tiny}`}>Seen in</th>
            </tr>
          </thead>
          <tbody>
            {columns.map(({ path, type, example, count }) => {
              const text = asText(example).slice(0, longestExample);
              return (
                <tr key={path}>
                  <th scope="row" className="mono clip" title={path}>
                    {path}
                  </th>
                  <td className="muted">{type}</td>
                  <td className="mono clip" title={text}>
                    {text}
                  </td>
                  <td className="number">{share(count, counted)}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      )}
    </Section>
  );
}
