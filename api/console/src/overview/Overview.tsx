import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { connectionsQuery, live, usageQuery } from "../api/queries";
import { paths } from "../paths";
import { ConnectionBadge } from "../ui/Badge";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { FirstSteps } from "./FirstSteps";
import { MachineFigures } from "./MachineFigures";
import { NewRuleButtons } from "./NewRuleButtons";
import styles from "./Overview.module.css";
import { Problems } from "./Problems";
import { RuleTable } from "./RuleTable";
import { useRules } from "./useRules";

export function Overview() {
  const { query, rules } = useRules();
  const version = useQuery({ ...usageQuery, select: (usage) => usage.version }).data;
  return (
    <Page title="Overview" beside={version && <span className="muted">Runnel {version}</span>} actions={<NewRuleButtons />}>
      <Problems rules={rules} />
      <Loaded query={query}>
        {() => (
          <>
            {rules.length === 0 && <FirstSteps />}
            <MachineFigures rules={rules} />
            {rules.length > 0 && (
              <Section title="Rules" actions={<Link to={paths.rules}>Find a rule</Link>} className={styles.list} bare>
                <RuleTable rules={rules} />
              </Section>
            )}
            <Connections />
          </>
        )}
      </Loaded>
    </Page>
  );
}

const mostConnections = 12;

function Connections() {
  const { data = [] } = useQuery({ ...connectionsQuery, ...live });
  if (data.length === 0) return null;
  const downFirst = data.toSorted((a, b) => Number(b.status === "disconnected") - Number(a.status === "disconnected"));
  return (
    <Section
      title="Connections"
      actions={<Link to={paths.connections}>{data.length > mostConnections ? `See all ${data.length}` : "Details"}</Link>}
    >
      <ul className={styles.connections}>
        {downFirst.slice(0, mostConnections).map(({ id, typ, status, err }) => (
          <li key={`${typ}/${id}`} className="row" title={err}>
            <ConnectionBadge status={status} />
            <span className="clip">{id.replace(/^stream:/, "Stream ")}</span>
            <span className="muted">{typ}</span>
          </li>
        ))}
      </ul>
    </Section>
  );
}
