import { asText, listOf } from "../../api/json";
import { valueOf } from "../../forms/values";
import { type Catalog, outputNamesOf, subflowOf, typeOf } from "./catalog";
import { type Drawing, type DrawnNode } from "./drawing";

/** Stands for errorTo where an output is given by its number. */
export const errorWay = -1;

export interface Output {
  way: number;
  /** Empty for a node's only one. */
  label: string;
  /** A case's condition. */
  detail?: string;
  targets: readonly string[];
}

export interface Wire {
  from: DrawnNode;
  output: Output;
  to: DrawnNode;
}

function labelsOf(node: DrawnNode, catalog: Catalog): Pick<Output, "label" | "detail">[] {
  if (node.type === "sink") return [];
  const flow = catalog.flows.get(subflowOf(node));
  const type = typeOf(node, catalog);
  const cases = type?.outputsFrom && (valueOf(node.props, type.outputsFrom) ?? []);
  if (Array.isArray(cases))
    return [...listOf(cases).map((text, i) => ({ label: `case ${i + 1}`, detail: asText(text) })), { label: "the rest" }];
  const labels = (flow ? outputNamesOf(flow) : type?.outputs) ?? [];
  return labels.length > 1 ? labels.map((label) => ({ label })) : [{ label: "" }];
}

const knownOutputs = new WeakMap<DrawnNode, { catalog: Catalog; outputs: Output[] }>();

/** An edit leaves the other nodes as they are, so their outputs are not worked out again at each key. */
export function outputsOf(node: DrawnNode, catalog: Catalog): Output[] {
  let known = knownOutputs.get(node);
  if (known?.catalog !== catalog) knownOutputs.set(node, (known = { catalog, outputs: findOutputs(node, catalog) }));
  return known.outputs;
}

/** A node's outputs, the failed rows last. One that it should not have is there too if it has edges, so that they can be removed. */
function findOutputs(node: DrawnNode, catalog: Catalog): Output[] {
  const labels = labelsOf(node, catalog);
  // A sub-flow's only list of edges gets the rows of all of its outputs.
  const isShared = subflowOf(node) !== "" && node.ways.length === 1;
  const count = Math.max(labels.length, node.ways.findLastIndex((way) => way.length > 0) + 1);
  const outputs = Array.from({ length: count }, (_, way) => ({
    way,
    ...(labels[way] ?? { label: `output ${way + 1}` }),
    targets: node.ways[isShared ? 0 : way] ?? [],
  }));
  if (outputs.length > 1 && outputs[0]?.label === "") outputs[0].label = "output 1";
  if (node.type === "sink" && !node.errorTo) return outputs;
  return [...outputs, { way: errorWay, label: "error", targets: node.errorTo ? [node.errorTo] : [] }];
}

export const byName = (drawing: Drawing) => new Map(drawing.nodes.map((node) => [node.name, node]));

/** The edges that have a node at both ends. */
export function wiresOf(drawing: Drawing, catalog: Catalog): Wire[] {
  const nodes = byName(drawing);
  return drawing.nodes.flatMap((from) =>
    outputsOf(from, catalog).flatMap((output) =>
      [...new Set(output.targets)].flatMap((name) => nodes.get(name) ?? []).map((to) => ({ from, output, to })),
    ),
  );
}

export const wireId = ({ from, output, to }: Wire) => `${from.id}_${output.way}_${to.id}`;

export const targetsOf = (node: DrawnNode) => [...node.ways.flat(), ...(node.errorTo ? [node.errorTo] : [])];

/** Some nodes, and all that next leads to from them, nearest first. */
function reach(from: readonly DrawnNode[], next: (node: DrawnNode) => DrawnNode[]): Set<DrawnNode> {
  const reached = new Set(from);
  for (const node of reached) for (const other of next(node)) reached.add(other);
  return reached;
}

export function downstream(drawing: Drawing, from: readonly DrawnNode[]) {
  const nodes = byName(drawing);
  return reach(from, (node) => targetsOf(node).flatMap((name) => nodes.get(name) ?? []));
}

export function upstream(drawing: Drawing, from: DrawnNode) {
  const feeders = new Map<string, DrawnNode[]>();
  for (const node of drawing.nodes) for (const name of targetsOf(node)) feeders.set(name, [...(feeders.get(name) ?? []), node]);
  return reach([from], (node) => feeders.get(node.name) ?? []);
}

/** Says why there can be no such edge, if there cannot. */
export function whyNoWire({ from, output, to }: Wire, feeding: ReadonlySet<DrawnNode>): string | undefined {
  if (from === to) return "A node cannot lead to itself.";
  if (to.type === "source") return "Nothing can lead into an input.";
  if (output.targets.includes(to.name)) return `That output already leads to ${to.name}.`;
  if (feeding.has(to)) return `That would make a circle, since ${to.name} leads to ${from.name}.`;
  return undefined;
}
