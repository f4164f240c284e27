import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { FileText } from "lucide-react";
import { api, isRefusal, reply, type Schemas } from "../api/client";
import { type JsonObject, parseJson, writeJson } from "../api/json";
import { useSettled } from "../ui/useSettled";
import styles from "./forms.module.css";

const mostRows = 20;
const mostNames = 6;

/** The names that a file action would give its files now. */
export function FileNames({ props, rule, rows }: { props: JsonObject; rule?: string; rows?: readonly JsonObject[] }) {
  const asked = useSettled(writeJson({ props, rule: rule === "" ? undefined : rule, rows: rows?.slice(0, mostRows) }));
  const { data, error } = useQuery({
    queryKey: ["targets", asked],
    queryFn: ({ signal }) => {
      const body = parseJson(asked) as Schemas["TargetQuery"];
      return reply(api.POST("/metadata/sinks/{type}/targets", { params: { path: { type: "file" } }, body, signal }));
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const targets = error ? [] : (data?.targets ?? []);
  return (
    <div className={styles.fileNames} role="group" aria-label="File names">
      <strong>File names</strong>
      {error && <span className="muted">{isRefusal(error) ? "None, with these settings." : "Not known just now."}</span>}
      {targets.slice(0, mostNames).map(({ path, note }, index) => (
        <div key={index}>
          <FileText />
          <span>
            <code>{path}</code> <small>{note}</small>
          </span>
        </div>
      ))}
      {targets.length > mostNames && <small>and {targets.length - mostNames} more</small>}
    </div>
  );
}
