import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import type { Schemas } from "../api/client";
import type { JsonObject } from "../api/json";
import { streamsQuery, tablesQuery } from "../api/queries";
import { Store, useStore } from "../api/store";
import { type Arrival, useStreamTap } from "../api/tap";
import { allColumns, type Column, declaredColumns } from "./columns";
import { schemaQuery } from "./queries";

const enoughRows = 5;
const mostRows = 20;
const none: JsonObject[] = [];

/** The latest rows that this tab has seen of each stream. */
const seen = new Store<ReadonlyMap<string, JsonObject[]>>(new Map());

export const rowsOf = (arrivals: readonly Arrival<Schemas["TappedMessage"]>[]) =>
  arrivals.flatMap(({ value }) => value.rows ?? []);

/** Without rows it forgets, for a stream that is no longer what it was. */
export function rememberRows(stream: string, rows: readonly JsonObject[] = []) {
  seen.set(new Map(seen.get()).set(stream, rows.slice(-mostRows)));
}

/** A stream's declared columns, and those of a few live messages. It holds a tap only until it has those. A table has only the declared. */
export function useStreamColumns(stream: string | undefined): { columns: Column[]; rows: JsonObject[] } {
  const name = stream ?? "";
  const isStream = useQuery(streamsQuery).data?.some((each) => each.name === name) ?? false;
  const isTable = useQuery(tablesQuery).data?.some((each) => each.name === name) ?? false;
  const schema = useQuery({ ...schemaQuery(isTable ? "table" : "stream", name), enabled: isStream || isTable }).data;
  const rows = useStore(seen).get(name) ?? none;
  const { arrivals } = useStreamTap(name, isStream && rows.length < enoughRows);
  useEffect(() => {
    const fresh = rowsOf(arrivals);
    if (fresh.length > 0) rememberRows(name, fresh);
  }, [name, arrivals]);
  return useMemo(() => ({ columns: allColumns(declaredColumns(schema), rows), rows }), [schema, rows]);
}
