import type { Schemas } from "../api/client";
import { asNumber, isObject, type JsonObject, parseJson, writeJson } from "../api/json";

export type Property = Schemas["Property"];

export const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** The key under which an object has a property. The daemon takes any letter case. */
export function keyOf(object: JsonObject, name: string): string | undefined {
  return Object.hasOwn(object, name) ? name : Object.keys(object).find((key) => sameName(key, name));
}

export function valueOf(object: JsonObject, name: string): unknown {
  const key = keyOf(object, name);
  return key === undefined ? undefined : object[key];
}

/** Sets a property in the place and the spelling that it has. Undefined removes it. */
export function withValue(object: JsonObject, name: string, value: unknown): JsonObject {
  const entries = new Map(Object.entries(object));
  const key = keyOf(object, name) ?? name;
  if (value === undefined) entries.delete(key);
  else entries.set(key, value);
  return Object.fromEntries(entries);
}

export const unlessEmpty = <T extends object>(value: T) => (Object.keys(value).length > 0 ? value : undefined);

/** Whether the input for a property's type can hold a value. */
export function fits({ type }: Property, value: unknown): boolean {
  if (value === undefined || value === null || type === "any") return true;
  if (type === "text") return typeof value === "string";
  if (type === "boolean") return typeof value === "boolean";
  if (type === "list") return Array.isArray(value);
  if (type === "object") return isObject(value);
  return typeof value === "string" || asNumber(value) !== undefined;
}

/** The declaration of each item of a list, or each value of an object with free keys. */
export function itemOf({ name, items, syntax, choices, properties }: Property): Property {
  return { name, doc: "", type: items ?? (properties ? "object" : "any"), syntax, choices, properties, required: true };
}

/** What is not a number, such as "5s" or "${size}", stays text. */
export function readNumber(text: string): unknown {
  if (!text.trim()) return undefined;
  const [, sign, whole, fraction, exponent = ""] = /^\s*([+-]?)(\d*)(?:\.(\d*))?(e[+-]?\d+)?\s*$/i.exec(text) ?? [];
  if (!whole && !fraction) return text;
  return parseJson(`${sign === "-" ? "-" : ""}${BigInt(whole ?? "").toString()}${fraction ? `.${fraction}` : ""}${exponent}`);
}

/** What is not JSON is text. */
export function readAny(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text === "" ? undefined : text;
  }
}

export const showAny = (value: unknown) => (typeof value === "string" && readAny(value) === value ? value : writeJson(value));

const escapes = [
  ["\t", "\\t"],
  ["\r", "\\r"],
  ["\n", "\\n"],
] as const;
export const showEscaped = (text: string) => escapes.reduce((all, [raw, escaped]) => all.replaceAll(raw, escaped), text);
export const readEscaped = (text: string) => escapes.reduce((all, [raw, escaped]) => all.replaceAll(escaped, raw), text);
