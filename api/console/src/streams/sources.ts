import { queryOptions, useQuery } from "@tanstack/react-query";
import type { Schemas } from "../api/client";
import { asText, type JsonObject } from "../api/json";
import { connectionsQuery, typesQuery, usageQuery } from "../api/queries";
import { type Property, valueOf } from "../forms/values";
import { confKeysQuery } from "./queries";

export const defaultKey = "default";

/** The types that a stream can have. An asset is a source only to a model's task. */
export const sourceTypesQuery = queryOptions({
  ...typesQuery("sources"),
  select: (all) => all.filter(({ name }) => name !== "asset"),
});

const words = new Map([
  ["mqtt", { label: "Topic", example: "plant/+/boiler" }],
  ["kafka", { label: "Topic", example: "readings" }],
  ["memory", { label: "Topic", example: "alarms/#" }],
  ["file", { label: "File", example: "readings.csv" }],
  ["httppush", { label: "Path", example: "/api/data" }],
  ["httppull", { label: "Path", example: "/readings" }],
  ["sql", { label: "Database table", example: "readings" }],
]);

/** What to call a type's DATASOURCE. */
export const dataSourceWords = (type: string) => words.get(type) ?? { label: "Data source", example: "" };

/** The server or folder that some settings name. The daemon has masked any password in it. */
export function addressIn(settings: JsonObject | null | undefined): string {
  const address = ["server", "brokers", "url", "dburl", "path"].map((name) => settings?.[name]).find(Boolean);
  return Array.isArray(address) ? address.map(asText).join(", ") : asText(address);
}

/** A type's settings by key, and where each of those leads, with what it inherits. */
export function useSettings(type: string) {
  const query = useQuery(confKeysQuery(type));
  const connections = useQuery(connectionsQuery).data;
  const broker = useQuery({ ...usageQuery, refetchInterval: false, staleTime: Infinity }).data?.broker;
  const keys = new Map(Object.entries(query.data ?? {}));
  const ownAddress = (settings?: JsonObject) =>
    addressIn(connections?.find(({ id }) => id === settings?.connectionSelector)?.props ?? settings);
  const addressOf = (key: string) =>
    ownAddress(keys.get(key)) || ownAddress(keys.get(defaultKey)) || (type === "mqtt" ? (broker ?? "") : "");
  return { keys, addressOf, broker };
}

/** The declarations, with what some settings inherit in place of the defaults. Those for another server get no login or TLS. */
export function inheriting(properties: readonly Property[], own: JsonObject, inherited: JsonObject = {}): Property[] {
  const isElsewhere = ![addressIn(inherited), ""].includes(addressIn(own));
  return properties.map((each) => (isElsewhere ? each : { ...each, default: valueOf(inherited, each.name) ?? each.default }));
}

/** The stream that a connection without a name belongs to. */
export const ownerOf = ({ id }: Schemas["Connection"]) => id.replace(/^stream:/, "");
