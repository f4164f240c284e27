import type { Schemas } from "../../api/client";
import { asNumber, isObject, type JsonObject, listOf, objectOf, writeJson } from "../../api/json";
import { sameName, valueOf, withValue } from "../../forms/values";

export interface Point {
  x: number;
  y: number;
}

export interface DrawnNode {
  /** Outlasts a change of name, and is safe in the selectors that the canvas makes of it. */
  id: string;
  name: string;
  type: string;
  nodeType: string;
  /** Less errorTo. */
  props: JsonObject;
  /** The names of each output's targets. One need not be that of a node. */
  ways: readonly (readonly string[])[];
  errorTo: string;
  /** Where errorTo is written, since both places are allowed. */
  isErrorInProps: boolean;
  position?: Point;
  /** Whatever else the node has. */
  rest: JsonObject;
}

/** A rule or a stored flow, in the shape that is easiest to edit. It is never changed in place. */
export interface Drawing {
  /** All but the graph. */
  head: JsonObject;
  nodes: readonly DrawnNode[];
  /** What the graph and its topo have beside the nodes and their edges. */
  graph: JsonObject;
  topo: JsonObject;
  /** The edges out of names that no node has. */
  strays: JsonObject;
}

let lastId = 0;
export const newId = () => `n${++lastId}`;

export const without = (object: JsonObject, ...names: string[]): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !names.some((name) => sameName(key, name))));

export const textOf = (value: unknown) => (typeof value === "string" ? value : "");

export const isKind = (node: DrawnNode, type: string, nodeType: string) =>
  node.type === type && sameName(node.nodeType, nodeType);

function needObject(value: unknown, what: string): JsonObject {
  if (value !== undefined && value !== null && !isObject(value)) throw new Error(`${what} must be an object.`);
  return value ?? {};
}

function needText(value: unknown, what: string): string {
  if (value !== undefined && value !== null && typeof value !== "string") throw new Error(`${what} must be text.`);
  return value ?? "";
}

const isNames = (value: unknown): value is string[] => Array.isArray(value) && value.every((name) => typeof name === "string");

function readWays(name: string, written: unknown): string[][] {
  if (written === undefined || written === null) return [];
  if (isNames(written)) return [written];
  const ways = listOf(written).map((way) => way ?? []);
  if (ways.length > 0 && ways.every(isNames)) return ways;
  throw new Error(`The edges of ${name} must be names, as in ["a", "b"], or a list of those for each output.`);
}

function readNode(name: string, written: unknown, ways: unknown): DrawnNode {
  const node = needObject(written, `The node ${name}`);
  const props = needObject(valueOf(node, "props"), `The props of ${name}`);
  const outer = needText(valueOf(node, "errorTo"), `The errorTo of ${name}`);
  const ui = objectOf(valueOf(node, "ui"));
  const [x = NaN, y = NaN] = [asNumber(ui.x), asNumber(ui.y)];
  return {
    id: newId(),
    name,
    type: needText(valueOf(node, "type"), `The type of ${name}`),
    nodeType: needText(valueOf(node, "nodeType"), `The nodeType of ${name}`),
    props: without(props, "errorTo"),
    ways: readWays(name, ways),
    errorTo: outer || needText(valueOf(props, "errorTo"), `The errorTo of ${name}`),
    isErrorInProps: !outer,
    position: Number.isFinite(x + y) ? { x, y } : undefined,
    rest: without(node, "type", "nodeType", "props", "errorTo"),
  };
}

/** Throws if there is no way to draw it. Any other fault is left for the daemon to name. */
export function readDrawing(written: unknown): Drawing {
  const whole = needObject(written, "The flow");
  const graph = needObject(valueOf(whole, "graph"), "The graph");
  const topo = needObject(valueOf(graph, "topo"), "The topo");
  const nodes = needObject(valueOf(graph, "nodes"), "The nodes");
  const edges = new Map(Object.entries(needObject(valueOf(topo, "edges"), "The edges")));
  return {
    // Whether a rule runs is decided when it is saved.
    head: without(whole, "graph", "triggered"),
    nodes: Object.entries(nodes).map(([name, node]) => readNode(name, node, edges.get(name))),
    graph: without(graph, "nodes", "topo"),
    topo: without(topo, "edges"),
    strays: Object.fromEntries([...edges].filter(([name]) => !Object.hasOwn(nodes, name))),
  };
}

function writeNode({ type, nodeType, props, errorTo, isErrorInProps, position, rest }: DrawnNode): JsonObject {
  const all = errorTo && isErrorInProps ? { ...props, errorTo } : props;
  const ui = valueOf(rest, "ui") ?? {};
  return {
    type,
    nodeType,
    ...(Object.keys(all).length > 0 && { props: all }),
    ...(errorTo && !isErrorInProps && { errorTo }),
    // Another editor's ui, if it is no object, has no room for a position.
    ...(position && isObject(ui) ? withValue(rest, "ui", { ...ui, ...position }) : rest),
  };
}

export function writeDrawing({ head, nodes, graph, topo, strays }: Drawing): JsonObject & { graph: Schemas["Graph"] } {
  const wired = nodes.filter(({ ways }) => ways.length > 0);
  const edges = Object.fromEntries(wired.map(({ name, ways }) => [name, ways.length === 1 ? ways[0] : ways]));
  return {
    ...head,
    graph: {
      nodes: Object.fromEntries(nodes.map((node) => [node.name, writeNode(node)])),
      topo: { ...topo, edges: { ...strays, ...edges } as Schemas["Graph"]["topo"]["edges"] },
      ...graph,
    },
  };
}

const unplaced = (node: DrawnNode) => ({ ...node, position: undefined, rest: without(node.rest, "ui") });

/** The drawing less its positions, which mean nothing to the daemon. */
export const meaningOf = (drawing: Drawing) => writeDrawing({ ...drawing, nodes: drawing.nodes.map(unplaced) });

const nodeTexts = new WeakMap<DrawnNode, string>();

function nodeText(node: DrawnNode): string {
  const text = nodeTexts.get(node) ?? writeJson([node.name, node.ways, writeNode(unplaced(node))]);
  nodeTexts.set(node, text);
  return text;
}

/** A text that changes with the meaning of the graph. It is asked for at each key, so only a changed node is written anew. */
export const graphText = ({ nodes, graph, topo, strays }: Drawing) =>
  writeJson([graph, topo, strays]) + nodes.map(nodeText).join();
