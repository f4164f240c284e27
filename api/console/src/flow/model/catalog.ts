import type { Schemas } from "../../api/client";
import { valueOf } from "../../forms/values";
import { type Drawing, type DrawnNode, isKind, textOf } from "./drawing";

type Connector = Schemas["Connector"];

/** What the daemon has that a flow can be made of. */
export interface Catalog {
  sources: Connector[];
  operators: Connector[];
  sinks: Connector[];
  /** What no connector declares. */
  nodes: Connector[];
  streams: Schemas["StreamDetails"][];
  tables: Schemas["StreamDetails"][];
  flows: ReadonlyMap<string, Drawing>;
}

export const named = (types: Connector[], name: string) => types.find((type) => type.name === name.toLowerCase());

export function typeOf(node: DrawnNode, catalog: Catalog): Connector | undefined {
  if (isKind(node, "source", "input") || isKind(node, "sink", "output")) return named(catalog.nodes, node.nodeType);
  return named(
    node.type === "source" ? catalog.sources : node.type === "sink" ? catalog.sinks : catalog.operators,
    node.nodeType,
  );
}

/** The stream or table that a source reads, unless it describes its own. */
export const streamOf = (node: DrawnNode) => (node.type === "source" ? textOf(valueOf(node.props, "sourceName")) : "");

/** The stored flow that a node runs, if it runs one. */
export const subflowOf = (node: DrawnNode) => (isKind(node, "operator", "subflow") ? textOf(valueOf(node.props, "flow")) : "");

export const isSubflow = (flow: Drawing) => flow.nodes.some((node) => isKind(node, "source", "input"));

export const isAssetEnd = (node: DrawnNode) => isKind(node, "source", "asset") || isKind(node, "sink", "asset");

/** In the order that a node's edges have them. */
export const outputNamesOf = (flow: Drawing) =>
  flow.nodes
    .filter((node) => isKind(node, "sink", "output"))
    .map((node) => node.name)
    .sort();
