import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import type { Schemas } from "../api/client";
import { stepsQuery } from "../api/queries";
import { StateBadge } from "../ui/Badge";
import { countKey } from "./canvas/elements";
import type { Counts } from "./canvas/WireLine";
import { type Catalog, outputNamesOf, subflowOf } from "./model/catalog";
import type { Drawing } from "./model/drawing";
import { errorWay, type Wire, wiresOf } from "./model/wires";

function rowsOn({ from, output }: Wire, steps: ReadonlyMap<string, Schemas["Step"]>, catalog: Catalog): number | undefined {
  const flow = catalog.flows.get(subflowOf(from));
  const step = steps.get(from.name);
  if (!flow) return output.way === errorWay ? step?.failed : step?.outputs[output.way];
  if (output.way !== errorWay)
    return steps.get(`${from.name}/${outputNamesOf(flow)[output.way] ?? ""}`)?.in ?? step?.outputs[output.way];
  // The node's errorTo is for those of the flow's operators that have none.
  return flow.nodes.reduce((sum, inner) => sum + (inner.errorTo ? 0 : (steps.get(`${from.name}/${inner.name}`)?.failed ?? 0)), 0);
}

/** Shows a rule's state, and passes its counts to the edges, so that a poll renders nothing else. */
export function RuleState({ id, saved, catalog, counts }: { id: string; saved: Drawing; catalog: Catalog; counts: Counts }) {
  const { data } = useQuery(stepsQuery(id));
  const wires = useMemo(() => wiresOf(saved, catalog), [saved, catalog]);
  useEffect(() => {
    const hasCounts = data?.status === "running" || data?.message === "done";
    const steps = new Map(hasCounts ? data.steps.map((step) => [step.name, step]) : []);
    counts.set(new Map(hasCounts ? wires.map((wire) => [countKey(wire), rowsOn(wire, steps, catalog)]) : []));
  }, [data, wires, catalog, counts]);
  return data && <StateBadge status={data.status} message={data.message} />;
}
