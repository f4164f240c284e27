import { SearchX, Workflow } from "lucide-react";
import { useState } from "react";
import { Empty } from "../ui/Empty";
import { formatCount } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { NewRuleButtons } from "./NewRuleButtons";
import styles from "./Overview.module.css";
import { kindNames, RuleTable } from "./RuleTable";
import { isTroubled, type ListedRule, useRules } from "./useRules";

const views = new Map<string, (rule: ListedRule) => boolean>([
  ["All", () => true],
  ["With problems", (rule) => isTroubled(rule) || rule.dropped > 0],
  ["Running", (rule) => rule.status === "running"],
  ["Stopped", (rule) => rule.status !== "running"],
]);

const describe = (rule: ListedRule) => [rule.id, rule.name, kindNames[rule.kind], ...rule.tags].join("\n").toLowerCase();

export function Rules() {
  const { query, rules } = useRules();
  const [search, setSearch] = useState("");
  const [view, setView] = useState("All");
  const words = search.toLowerCase().split(" ");
  const found = rules.filter((rule) => views.get(view)?.(rule) && words.every((word) => describe(rule).includes(word)));
  const filters = (
    <>
      <input
        type="search"
        aria-label="Find a rule"
        placeholder="Find by name or tag"
        value={search}
        onChange={(e) => setSearch(e.target.value)}
      />
      <select aria-label="Show" value={view} onChange={(e) => setView(e.target.value)}>
        {[...views.keys()].map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </>
  );
  const count = (
    <span className="muted">
      {found.length < rules.length && `${formatCount(found.length)} of `}
      {formatCount(rules.length)}
    </span>
  );
  return (
    <Page title="Rules" actions={<NewRuleButtons />}>
      <Loaded query={query}>
        {() =>
          rules.length === 0 ? (
            <Empty icon={Workflow} title="No rules yet">
              A rule picks rows from a stream, and sends them to files or other systems. Write one in SQL, or draw it as a flow.
            </Empty>
          ) : (
            <Section title="Rules and flows" beside={count} actions={filters} className={styles.list} bare>
              {found.length > 0 ? <RuleTable rules={found} /> : <Empty icon={SearchX} title="No rule matches" />}
            </Section>
          )
        }
      </Loaded>
    </Page>
  );
}
