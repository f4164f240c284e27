import { queryOptions } from "@tanstack/react-query";
import { api, reply } from "../api/client";
import { live } from "../api/queries";

export const modelQuery = (name: string) =>
  queryOptions({ queryKey: ["model", name], queryFn: () => reply(api.GET("/models/{name}", { params: { path: { name } } })) });

export const modelStatusQuery = (name: string) =>
  queryOptions({
    queryKey: ["modelStatus", name],
    queryFn: () => reply(api.GET("/models/{name}/status", { params: { path: { name } } })),
    ...live,
  });

export const assetsQuery = (model: string, after: string, limit: number) =>
  queryOptions({
    queryKey: ["assets", model, after, limit],
    queryFn: () => reply(api.GET("/assets", { params: { query: { model, after: after || undefined, limit } } })),
    ...live,
  });
