import { isSafeNumber, LosslessNumber, parse, stringify } from "lossless-json";

export type JsonObject = Record<string, unknown>;

/** Reads JSON. A number that a double would change, such as a 64-bit id, keeps its digits and is written back with them. */
export function parseJson(text: string): unknown {
  return parse(text, null, {
    parseNumber: (digits) => (isSafeNumber(digits) ? Number(digits) : new LosslessNumber(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

export function writeJson(value: unknown, indent?: number): string {
  return stringify(value, null, indent) ?? "";
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);
}

export const objectOf = (value: unknown) => (isObject(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** A number of either kind as a double, for plots. */
export function asNumber(value: unknown): number | undefined {
  if (typeof value === "number") return value;
  return value instanceof LosslessNumber ? Number(value.value) : undefined;
}

/** A value as a cell or an input shows it: text bare, and the rest as JSON. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : writeJson(value);
}
