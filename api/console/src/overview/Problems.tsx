import { useQuery } from "@tanstack/react-query";
import { Fragment } from "react";
import { Link } from "react-router";
import { api, Refused, reply } from "../api/client";
import { pollMs, usageQuery } from "../api/queries";
import { paths } from "../paths";
import { countOf } from "../ui/format";
import { Notice } from "../ui/Notice";
import { isDiskLow } from "./MachineFigures";
import { isTroubled, type ListedRule } from "./useRules";

const mostCauses = 4;
const mostNamed = 3;

function problemOf(rule: ListedRule) {
  if (isTroubled(rule)) return rule.message;
  const isDropping = rule.status === "running" && rule.rates.some((rate) => rate.dropped > 0);
  return isDropping ? `rows are being dropped. The last: ${rule.lastError ?? ""}` : undefined;
}

/** What needs a person now. Rules with one cause, such as a broker that is down, are one problem. */
export function Problems({ rules }: { rules: readonly ListedRule[] }) {
  const health = useQuery({ queryKey: ["health"], queryFn: () => reply(api.GET("/health")), refetchInterval: 5 * pollMs });
  const hasLowDisk = useQuery({ ...usageQuery, select: isDiskLow }).data;
  const isStuck = health.error instanceof Refused && health.error.status === 503;
  const ofRuleFiles = health.data?.problems.filter((problem) => !problem.startsWith("rule ")) ?? [];
  const causes = [...Map.groupBy(rules, problemOf)].filter(([cause]) => cause);
  return (
    <>
      {isStuck && <Notice tone="bad">The engine makes no progress. Restart the daemon, and look at its log.</Notice>}
      {hasLowDisk && <Notice tone="bad">The disk is nearly full. Once it is, rules are held up.</Notice>}
      {ofRuleFiles.length > 0 && <Notice tone="bad">{ofRuleFiles.slice(0, mostCauses).join("\n")}</Notice>}
      {causes.slice(0, mostCauses).map(([cause, victims]) => (
        <Notice key={cause} tone={victims[0]?.status === "running" ? "warn" : "bad"}>
          {victims.slice(0, mostNamed).map(({ id }, i) => (
            <Fragment key={id}>
              {i > 0 && ", "}
              <Link to={paths.rule(id)}>
                <strong>{id}</strong>
              </Link>
            </Fragment>
          ))}
          {victims.length > mostNamed && ` and ${countOf(victims.length - mostNamed, "other")}`}: {cause}
        </Notice>
      ))}
      {causes.length > mostCauses && (
        <p className="muted">The list of rules has {countOf(causes.length - mostCauses, "more problem")}.</p>
      )}
    </>
  );
}
