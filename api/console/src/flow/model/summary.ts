import { asText, isObject } from "../../api/json";
import { valueOf } from "../../forms/values";
import { type Catalog, streamOf, typeOf } from "./catalog";
import type { DrawnNode } from "./drawing";

const longest = 120;

/** What says most about a source or a sink. */
const telling = ["datasource", "topic", "path", "table", "asset", "assetField", "param"];

function brief(value: unknown): string {
  if (Array.isArray(value)) return value.slice(0, 8).map(brief).filter(Boolean).join(", ");
  if (!isObject(value)) return value === undefined ? "" : asText(value);
  const { name, expr, fn, field } = value;
  if (name !== undefined && expr !== undefined) return `${brief(name)} = ${brief(expr)}`;
  if (name !== undefined && fn !== undefined) return `${brief(name)} = ${brief(fn).toLowerCase()}(${brief(field)})`;
  return Object.values(value).slice(0, 8).map(brief).join(" ");
}

/** A node's settings in one line. It never has a secret, nor an address's user. */
export function summaryOf(node: DrawnNode, catalog: Catalog): string {
  const type = typeOf(node, catalog);
  const given = (name: string) => brief(valueOf(node.props, name));
  if (streamOf(node))
    return `${catalog.tables.some(({ name }) => name === streamOf(node)) ? "table" : "stream"} ${streamOf(node)}`;
  if (node.type !== "operator") {
    const address = given("url")
      .replace(/^(\w+:\/\/)?.*@/, "$1")
      .replace(/\?.*/, "");
    return (telling.map(given).find(Boolean) ?? address).slice(0, longest);
  }
  if (type?.outputsFrom)
    return valueOf(node.props, "stopAtFirstMatch") === true ? "first case that holds" : "each case that holds";
  const parts = (type?.properties ?? [])
    .filter((each) => each.type !== "boolean" && given(each.name) !== "")
    .sort((a, b) => Number(b.required ?? false) - Number(a.required ?? false))
    .map(({ name, required }) => (required ? given(name) : `${name === "keys" ? "by" : name} ${given(name)}`));
  return parts.join(" · ").slice(0, longest);
}
