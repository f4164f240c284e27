import { useQuery } from "@tanstack/react-query";
import { api, reply } from "../api/client";
import { parseJson } from "../api/json";
import { Badge } from "../ui/Badge";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import styles from "./Rule.module.css";

/** A line of explain. Those of a graph have a node. */
interface Planned {
  op: string;
  info: string;
  node?: string;
  blocking?: boolean;
  next?: string[];
}

async function readPlan(id: string) {
  const text = await reply(api.GET("/rules/{id}/explain", { params: { path: { id } } }));
  const lines = text
    .trim()
    .split("\n")
    .map((line) => parseJson(line) as Planned);
  // A statement's plan runs from its output back to its streams.
  return lines[0]?.node ? lines : lines.reverse();
}

/** DataSourcePlan_2 is "Data source". */
const inWords = (op: string) =>
  op.replace(/(Plan)?_\d+$/, "").replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);

export function Plan({ id, sql }: { id: string; sql?: string }) {
  const plan = useQuery({ queryKey: ["plan", id], queryFn: () => readPlan(id) });
  return (
    <Section title="Plan">
      {sql && <pre className={styles.text}>{sql}</pre>}
      <Loaded query={plan}>
        {(lines) => (
          <ol className={styles.plan}>
            {lines.map(({ op, info, node, blocking, next }) => (
              <li key={node ?? op}>
                <div className="row wrap">
                  <strong>{node ?? inWords(op)}</strong>
                  {node && (
                    <span className="muted">
                      {op}
                      {next && ` → ${next.join(", ")}`}
                    </span>
                  )}
                  {blocking && <Badge title="It must see a whole window or input before it sends a row.">Blocking</Badge>}
                </div>
                {info !== "sink" && <code className={`muted ${styles.long}`}>{info}</code>}
              </li>
            ))}
          </ol>
        )}
      </Loaded>
    </Section>
  );
}
