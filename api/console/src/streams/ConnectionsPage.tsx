import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { asText } from "../api/json";
import { connectionsQuery, live, streamsQuery, tablesQuery } from "../api/queries";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { ConnectionCells } from "./ConnectionCells";
import { NamedConnections } from "./NamedConnections";
import { pathOf } from "./queries";
import { ownerOf } from "./sources";
import { SourceSettings } from "./SourceSettings";
import styles from "./streams.module.css";

export function ConnectionsPage() {
  const connections = useQuery({ ...connectionsQuery, ...live });
  return (
    <Page title="Connections">
      <Loaded query={connections}>
        {(all) => (
          <>
            {/* A model feeds its tasks within the daemon, which is no connection to the user. */}
            <OwnConnections connections={all.filter(({ isNamed, typ }) => !isNamed && typ !== "asset")} />
            <NamedConnections connections={all.filter(({ isNamed }) => isNamed)} />
            <SourceSettings />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function OwnConnections({ connections }: { connections: Schemas["Connection"][] }) {
  const links = new Map([
    ...(useQuery(streamsQuery).data ?? []).map(({ name }) => [name, pathOf("stream", name)] as const),
    ...(useQuery(tablesQuery).data ?? []).map(({ name }) => [name, pathOf("table", name)] as const),
  ]);
  return (
    <Section title="Connections of streams" bare={connections.length > 0}>
      {connections.length === 0 ? (
        <p className="muted">None is open. A stream connects while a rule reads it.</p>
      ) : (
        <table className={`table ${styles.fixed}`}>
          <thead>
            <tr>
              <th className={styles.fifth}>Stream</th>
              <th className={styles.short}>Type</th>
              <th className={styles.state}>State</th>
              <th>Topic or source</th>
            </tr>
          </thead>
          <tbody>
            {connections.map((connection) => {
              const name = ownerOf(connection);
              const link = links.get(name);

              return (
                <tr key={connection.id}>
                  <th scope="row" className="clip">
                    {link ? <Link to={link}>{name}</Link> : name}
                  </th>
                  <ConnectionCells connection={connection} target={asText(connection.props?.datasource)} />
                </tr>
              );
            })}
          </tbody>
        </table>
      )}
    </Section>
  );
}
