import { queryOptions } from "@tanstack/react-query";
import { api, reply } from "../api/client";
import { paths } from "../paths";

export type Noun = "stream" | "table";

export const definitionQuery = (noun: Noun, name: string) =>
  queryOptions({
    queryKey: ["definition", noun, name],
    queryFn: () => reply(api.GET(`/${noun}s/{name}`, { params: { path: { name } } })),
  });

export const schemaQuery = (noun: Noun, name: string) =>
  queryOptions({
    queryKey: ["schema", noun, name],
    queryFn: () => reply(api.GET(`/${noun}s/{name}/schema`, { params: { path: { name } } })),
  });

export const confKeysQuery = (type: string) =>
  queryOptions({
    queryKey: ["confKeys", type],
    queryFn: () => reply(api.GET("/metadata/sources/yaml/{type}", { params: { path: { type } } })),
  });

export const pathOf = (noun: Noun, name: string) => paths[noun](name);
export const editPathOf = (noun: Noun, name: string) => (noun === "table" ? paths.editTable(name) : paths.editStream(name));

/** A stream or a table. */
export interface Listed {
  noun: Noun;
  name: string;
}
