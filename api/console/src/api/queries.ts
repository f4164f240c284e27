import { QueryClient, queryOptions } from "@tanstack/react-query";
import { api, reply } from "./client";

export const pollMs = 2000;

/** Options for what changes by itself. A hidden tab asks for nothing. */
export const live = { refetchInterval: pollMs, staleTime: pollMs / 2 };
/** Options for what only another build of the daemon changes. */
const fixed = { staleTime: Infinity };
/** Options for what an editor starts from: read when it opens, and never swapped under the user's hands. */
export const forEditing = { staleTime: Infinity, gcTime: 0, meta: { forEditing: true } };

// The browser's idea of being online is about the internet, which a gateway need not have.
export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

/** Reads everything on show again, after a change or a break in the connection. */
export function refresh() {
  return queryClient.invalidateQueries({
    predicate: (query) => query.state.status === "error" || !(query.meta?.forEditing ?? query.queryKey[0] === "metadata"),
  });
}

const withSources = { params: { query: { datasource: true } } };

export const usageQuery = queryOptions({ queryKey: ["usage"], queryFn: () => reply(api.GET("/usage")), ...live });
export const overviewQuery = queryOptions({ queryKey: ["overview"], queryFn: () => reply(api.GET("/overview")), ...live });
export const streamsQuery = queryOptions({ queryKey: ["streams"], queryFn: () => reply(api.GET("/streamdetails", withSources)) });
export const tablesQuery = queryOptions({ queryKey: ["tables"], queryFn: () => reply(api.GET("/tabledetails", withSources)) });
export const flowsQuery = queryOptions({ queryKey: ["flows"], queryFn: () => reply(api.GET("/flows")) });
export const modelsQuery = queryOptions({ queryKey: ["models"], queryFn: () => reply(api.GET("/models")) });

export const connectionsQuery = queryOptions({
  queryKey: ["connections"],
  queryFn: () => reply(api.GET("/connections", { params: { query: { forceAll: true } } })),
});

export const readRule = (id: string) => reply(api.GET("/rules/{id}", { params: { path: { id } } }));
export const ruleQuery = (id: string) => queryOptions({ queryKey: ["rule", id], queryFn: () => readRule(id) });

export const ruleToEditQuery = (id: string) => queryOptions({ ...ruleQuery(id), queryKey: ["ruleToEdit", id], ...forEditing });

export const readFlow = (name: string) => reply(api.GET("/flows/{name}", { params: { path: { name } } }));
export const flowQuery = (name: string) => queryOptions({ queryKey: ["flow", name], queryFn: () => readFlow(name) });

export const stepsQuery = (id: string) =>
  queryOptions({
    queryKey: ["steps", id],
    queryFn: () => reply(api.GET("/rules/{id}/steps", { params: { path: { id } } })),
    ...live,
  });

export const typesQuery = (of: "sources" | "sinks" | "operators" | "connections" | "nodes") =>
  queryOptions({ queryKey: ["metadata", of], queryFn: () => reply(api.GET(`/metadata/${of}`)), ...fixed });

export const functionsQuery = queryOptions({
  queryKey: ["metadata", "functions"],
  queryFn: () => reply(api.GET("/metadata/functions")),
  ...fixed,
});
