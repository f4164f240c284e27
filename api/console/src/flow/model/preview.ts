import type { Schemas } from "../../api/client";
import { asText, isObject, type JsonObject, objectOf } from "../../api/json";
import { valueOf } from "../../forms/values";
import { type Drawing, type DrawnNode, isKind, meaningOf } from "./drawing";
import { errorWay, upstream } from "./wires";

const reference = /\$\{([\w.]+)\}/g;

/** The daemon previews no stored flow, so the values are put in here: only those that need none of its quoting. */
function fill(value: unknown, params: ReadonlyMap<string, unknown>): unknown {
  if (Array.isArray(value)) return value.map((item) => fill(item, params));
  if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fill(item, params)]));
  if (typeof value !== "string") return value;
  const needed = (name: string) => {
    const given = params.get(name) ?? null;
    if (given === null) throw new Error(`Give the parameter ${name} a value.`);
    return given;
  };
  const alone = /^\$\{([\w.]+)\}$/.exec(value)?.[1];
  if (alone !== undefined) return needed(alone);
  return value.replace(reference, (_, name: string) => {
    const text = asText(needed(name));
    if (/^(-?[\d.]+|[\w.]*)$/.test(text)) return text;
    throw new Error(`Here ${name} can only be a number or one word. Preview a rule that uses this flow instead.`);
  });
}

/** A stored flow as a rule would run it, as far as a node. Its inputs become streams that get only the pasted rows. */
export function standAlone(flow: Drawing, last: DrawnNode, given: JsonObject): Drawing {
  const params = new Map([...Object.entries(objectOf(valueOf(flow.head, "params"))), ...Object.entries(given)]);
  const needed = upstream(flow, last);
  const nodes = flow.nodes.map((node) => {
    if (isKind(node, "source", "input") || isKind(node, "source", "asset"))
      return { ...node, nodeType: "memory", props: { datasource: `preview/${node.id}` } };
    return needed.has(node) ? { ...node, props: objectOf(fill(node.props, params)) } : node;
  });
  return { ...flow, nodes };
}

export function previewOf(drawing: Drawing, node: string, way: number): Schemas["Preview"] {
  const options = valueOf(drawing.head, "options");
  return {
    graph: meaningOf(drawing).graph,
    node,
    ...(way === errorWay ? { errors: true } : { output: way }),
    ...(isObject(options) && { options }),
  };
}
