import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { isRefusal } from "../api/client";
import { ErrorNotice } from "./Notice";

export function Loading() {
  return <p className="loading">Loading…</p>;
}

/** Shows a query's data. It stays through a lost connection or token, which the shell reports, but not once the thing is gone. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (isRefusal(query.error)) return <ErrorNotice error={query.error} />;
  return query.data === undefined ? <Loading /> : children(query.data);
}
