import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Schemas } from "../api/client";
import { overviewQuery } from "../api/queries";
import { historyOf, type RuleRate } from "./rates";

export type ListedRule = Schemas["RuleOverview"] & { rates: readonly RuleRate[] };

export const isTroubled = (rule: Schemas["RuleOverview"]) => rule.status !== "stopped" && Boolean(rule.message);

/** Lag is left out, since it changes so fast that the rows would jump about. */
function urgency(rule: ListedRule): number {
  if (rule.status === "stopped by error") return 4;
  if (rule.status === "stopped") return 0;
  if (isTroubled(rule)) return 3;
  return rule.dropped > 0 ? 2 : 1;
}

/** Every rule with its rates, and what is wrong first. */
export function useRules() {
  const query = useQuery(overviewQuery);
  const { data, dataUpdatedAt } = query;
  const rules = useMemo(
    () =>
      (data ?? [])
        .map((rule) => ({ ...rule, rates: historyOf(rule.id).record(dataUpdatedAt, rule) }))
        .sort((a, b) => urgency(b) - urgency(a)),
    [data, dataUpdatedAt],
  );
  return { query, rules };
}
