import { isObject, type JsonObject } from "../api/json";

/** The members of a row that are no objects, under paths such as env.temp. */
export function leavesOf(row: JsonObject, prefix = ""): [string, unknown][] {
  return Object.entries(row).flatMap(([name, value]) =>
    isObject(value) ? leavesOf(value, `${prefix}${name}.`) : [[prefix + name, value]],
  );
}
