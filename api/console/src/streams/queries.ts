import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, reply } from "../api/client";
import { asText } from "../api/json";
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
export const editPathOf = (noun: Noun, name: string) => `${pathOf(noun, name)}/edit`;

export interface Listed {
  noun: Noun;
  name: string;
}

/** The DATASOURCE of each, by name. The lists lack it, so each is asked for, a few at a time to leave the page its connections. */
export const dataSourcesQuery = (all: readonly Listed[]) =>
  queryOptions({
    queryKey: ["dataSources", all.map(({ name }) => name)],
    staleTime: 10_000,
    placeholderData: keepPreviousData,
    queryFn: async ({ signal }) => {
      const found = new Map<string, string>();
      const waiting = all.values();
      const ask = async () => {
        for (const { noun, name } of waiting) {
          const { Options } = await reply(api.GET(`/${noun}s/{name}`, { params: { path: { name } }, signal }));
          found.set(name, asText(Options.datasource));
        }
      };
      await Promise.all([ask(), ask(), ask()]);
      return found;
    },
  });
