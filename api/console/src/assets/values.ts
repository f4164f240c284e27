import type { Schemas } from "../api/client";
import { asNumber, asText } from "../api/json";
import { readAny } from "../forms/values";

export type PropertyType = Schemas["PropertyType"];

export const typeNames: Record<PropertyType, string> = {
  DOUBLE: "Number",
  INTEGER: "Whole number",
  STRING: "Text",
  OBJECT: "Object",
};

/** The value that the user typed for a property. The daemon checks the rest. */
export function readValue(text: string, type: PropertyType): unknown {
  if (type === "STRING") return text;
  const value = readAny(text);
  const isNumber = asNumber(value) !== undefined;
  if (type !== "OBJECT" && !isNumber) throw new Error(`Write a number, such as ${type === "DOUBLE" ? "21.5" : "21"}.`);
  if (type === "OBJECT" && (isNumber || typeof value !== "object" || value === null))
    throw new Error('Write an object or an array in JSON, such as {"mode": "auto"}.');
  return value;
}

const longestCell = 200;

/** A value for a cell, without the last digits that arithmetic leaves on a double. */
export function shortValue(value: unknown): string {
  const isFraction = typeof value === "number" && !Number.isInteger(value);
  return isFraction ? String(Number(value.toPrecision(12))) : asText(value).slice(0, longestCell);
}

const units = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

export function formatAge(ms: number): string {
  // A value can be dated ahead, and the daemon's clock can be ahead of this one.
  if (ms > -60_000 && ms < 1000) return "now";
  const [unit, size] = units.find(([, each]) => Math.abs(ms) >= each) ?? units[3];
  return `${Math.floor(Math.abs(ms) / size)} ${unit} ${ms < 0 ? "ahead" : "ago"}`;
}

/** What to list after, so that the list starts with this id itself. */
export function justBefore(id: string): string {
  return id.replace(/.$/u, (last) => `${String.fromCodePoint(Math.max((last.codePointAt(0) ?? 0) - 1, 0))}\u{10FFFF}`);
}
