import { useQueries, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { flowQuery, flowsQuery, streamsQuery, tablesQuery, typesQuery } from "../api/queries";
import type { Catalog } from "./model/catalog";
import { type Drawing, readDrawing } from "./model/drawing";

/** The stored flows by name, as they arrive. */
export function useStoredFlows(): ReadonlyMap<string, Drawing> {
  const names = useQuery(flowsQuery).data;
  const flows = useQueries({ queries: (names ?? []).map(flowQuery), combine: (all) => all.map(({ data }) => data) });
  return useMemo(
    () => new Map(names?.flatMap((name, i) => (flows[i] ? [[name, readDrawing(flows[i])] as const] : []))),
    [names, flows],
  );
}

export function useCatalog(): { catalog?: Catalog; error: Error | null } {
  const queries = [
    useQuery(typesQuery("sources")),
    useQuery(typesQuery("operators")),
    useQuery(typesQuery("sinks")),
    useQuery(typesQuery("nodes")),
    useQuery(streamsQuery),
    useQuery(tablesQuery),
  ] as const;
  const [{ data: sources }, { data: operators }, { data: sinks }, { data: nodes }, { data: streams }, { data: tables }] = queries;
  const flows = useStoredFlows();
  const catalog = useMemo(
    () =>
      sources && operators && sinks && nodes && streams && tables && { sources, operators, sinks, nodes, streams, tables, flows },
    [sources, operators, sinks, nodes, streams, tables, flows],
  );
  return { catalog, error: queries.find(({ error }) => error)?.error ?? null };
}
