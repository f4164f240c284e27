import type { Schemas } from "../api/client";
import { asNumber, asText, isObject, type JsonObject } from "../api/json";
import { sqlName } from "./quote";

export interface Column {
  /** As SQL writes it, such as env.temp or `a b`. */
  path: string;
  /** The dialect's name for it, such as float or struct. It is "null" or "mixed" where the rows do not tell. */
  type: string;
  example?: unknown;
}

export interface FoundColumn extends Column {
  /** How many of the rows have it. */
  count: number;
}

// A payload whose keys are ids has no end of them.
const mostColumns = 500;
const deepest = 6;

function typeOf(value: unknown): string {
  if (value === null || value === undefined) return "null";
  if (asNumber(value) !== undefined) return /^-?\d+$/.test(asText(value)) ? "bigint" : "float";
  if (Array.isArray(value)) return "array";
  return isObject(value) ? "struct" : typeof value;
}

function commonType(a: string, b: string): string {
  if (a === b || b === "null") return a;
  if (a === "null") return b;
  return [a, b].every((type) => type === "bigint" || type === "float") ? "float" : "mixed";
}

/** The columns of some rows and the members of their objects, in the order of their first appearance, with the latest example. */
export function columnsIn(rows: readonly JsonObject[]): FoundColumn[] {
  const found = new Map<string, FoundColumn>();
  const visit = (object: JsonObject, prefix: string, depth: number) => {
    for (const [name, value] of Object.entries(object)) {
      const path = prefix + sqlName(name);
      const known = found.get(path);
      if (!known && found.size >= mostColumns) continue;
      const type = commonType(known?.type ?? "null", typeOf(value));
      found.set(path, { path, type, example: value ?? known?.example, count: (known?.count ?? 0) + 1 });
      if (isObject(value) && depth < deepest) visit(value, `${path}.`, depth + 1);
    }
  };
  for (const row of rows) visit(row, "", 1);
  return [...found.values()];
}

/** The columns of a stream's schema, in their declared order. */
export function declaredColumns(schema: Record<string, Schemas["Column"]> | null | undefined, prefix = ""): Column[] {
  return Object.entries(schema ?? {})
    .sort(([, a], [, b]) => (a.index ?? 0) - (b.index ?? 0))
    .flatMap(([name, { type, properties }]) => {
      const path = prefix + sqlName(name);
      return [{ path, type }, ...declaredColumns(properties, `${path}.`)];
    });
}

/** The declared columns, with what the rows show of them, and then the others in the rows. */
export function allColumns(declared: readonly Column[], rows: readonly JsonObject[]): FoundColumn[] {
  const found = new Map(columnsIn(rows).map((column) => [column.path, column]));
  const first = declared.map((column) => ({ count: 0, ...found.get(column.path), ...column }));
  for (const { path } of declared) found.delete(path);
  return [...first, ...found.values()];
}
