import { useQuery } from "@tanstack/react-query";
import { Plus, Radio, SearchX } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { streamsQuery, tablesQuery } from "../api/queries";
import { paths } from "../paths";
import { Badge } from "../ui/Badge";
import { LinkButton } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { type Listed, pathOf } from "./queries";
import styles from "./streams.module.css";

const create = (
  <LinkButton kind="primary" icon={Plus} to={paths.newStream}>
    New stream
  </LinkButton>
);

export function StreamList() {
  const streams = useQuery(streamsQuery);
  const tables = useQuery(tablesQuery);
  const all = [
    ...(streams.data ?? []).map((each) => ({ ...each, noun: "stream" as const })),
    ...(tables.data ?? []).map((each) => ({ ...each, noun: "table" as const })),
  ];
  return (
    <Page title="Streams" actions={all.length > 0 && create}>
      <Loaded query={streams.data ? tables : streams}>
        {() =>
          all.length > 0 ? (
            <Listing all={all} />
          ) : (
            <Empty icon={Radio} title="No streams yet" actions={create}>
              A stream is where data comes in, such as a topic on an MQTT broker. Create one to see its messages, and then write
              rules on it.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Listing({ all }: { all: (Listed & Schemas["StreamDetails"])[] }) {
  const [filter, setFilter] = useState("");
  const shown = all.filter(({ name, type, format, datasource }) =>
    [name, type, format, datasource].join("\n").toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <Section
      title="Streams and tables"
      beside={<Badge>{all.length}</Badge>}
      actions={
        <input
          type="search"
          aria-label="Filter"
          placeholder="Filter"
          value={filter}
          onChange={(e) => setFilter(e.target.value)}
        />
      }
      bare
    >
      {shown.length === 0 ? (
        <Empty icon={SearchX} title="Nothing matches the filter" />
      ) : (
        <table className={`table ${styles.fixed}`} aria-label="Streams and tables">
          <thead>
            <tr>
              <th className={styles.third}>Name</th>
              <th className={styles.short}>Kind</th>
              <th className={styles.short}>Type</th>
              <th>Topic or source</th>
              <th className={styles.short}>Format</th>
            </tr>
          </thead>
          <tbody>
            {shown.map(({ noun, name, type, format, datasource }) => (
              <tr key={name}>
                <th scope="row" className="clip">
                  <Link to={pathOf(noun, name)}>{name}</Link>
                </th>
                <td className="muted">{noun === "table" ? "Table" : "Stream"}</td>
                <td>{type}</td>
                <td className="mono clip" title={datasource}>
                  {datasource}
                </td>
                <td>{format}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Section>
  );
}
