import type { Schemas } from "../../api/client";
import { isObject, type JsonObject } from "../../api/json";
import { valueOf, withValue } from "../../forms/values";
import { sqlName } from "../../streams/quote";
import { type Catalog, typeOf } from "./catalog";
import { type Drawing, type DrawnNode, isKind } from "./drawing";
import { changeSources, retarget } from "./edits";
import { downstream } from "./wires";

/** Text in quotes, or a name with the dots around it. */
const token = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(\.?)(`[^`]*`|[\p{L}\p{N}_]+)(?=(\.)?)/gsu;

function requalify(expression: string, old: string, name: string): string {
  return expression.replace(token, (whole, dotBefore?: string, word?: string, dotAfter?: string) =>
    !dotBefore && dotAfter && (word === old || word === `\`${old}\``) ? sqlName(name) : whole,
  );
}

function changeExpressions(props: JsonObject, declared: Schemas["Property"][], change: (text: string) => string): JsonObject {
  return declared.reduce((changed, { name, syntax, properties = [] }) => {
    const visit = (value: unknown): unknown => {
      if (Array.isArray(value)) return value.map(visit);
      if (isObject(value)) return changeExpressions(value, properties, change);
      return syntax === "sql" && typeof value === "string" ? change(value) : value;
    };
    return withValue(changed, name, visit(valueOf(changed, name)));
  }, props);
}

/** A source's name also stands in the joins after it, and before its columns. */
function renameSource(node: DrawnNode, old: string, name: string, catalog: Catalog): JsonObject {
  const swap = (object: JsonObject, key: string) => (valueOf(object, key) === old ? withValue(object, key, name) : object);
  const props = changeExpressions(node.props, typeOf(node, catalog)?.properties ?? [], (text) => requalify(text, old, name));
  if (!isKind(node, "operator", "join")) return props;
  const joins = valueOf(props, "joins");
  const renamed = Array.isArray(joins) ? joins.map((join: unknown) => (isObject(join) ? swap(join, "name") : join)) : joins;
  return withValue(swap(props, "from"), "joins", renamed);
}

export function whyNoName(drawing: Drawing, id: string, name: string): string | undefined {
  if (name === "") return "A node needs a name.";
  return drawing.nodes.some((node) => node.name === name && node.id !== id) ? "Another node has this name." : undefined;
}

export function rename(drawing: Drawing, id: string, name: string, catalog: Catalog): Drawing {
  const renamed = drawing.nodes.find((node) => node.id === id);
  if (!renamed || renamed.name === name || whyNoName(drawing, id, name)) return drawing;
  const swap = <T>(other: T) => (other === renamed.name ? name : other);
  const readers = downstream(drawing, renamed.type === "source" ? [renamed] : []);
  return {
    ...drawing,
    topo: changeSources(drawing.topo, (names) => names.map(swap)),
    nodes: drawing.nodes.map((node) => ({
      ...retarget(node, swap),
      name: swap(node.name),
      props: readers.has(node) && node.type === "operator" ? renameSource(node, renamed.name, name, catalog) : node.props,
    })),
  };
}
