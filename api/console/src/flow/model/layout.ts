import dagre from "@dagrejs/dagre";
import type { Catalog } from "./catalog";
import type { Drawing, DrawnNode, Point } from "./drawing";
import { errorWay, type Output, outputsOf, wiresOf } from "./wires";

// A node's size follows from its outputs, so nothing has to be measured. NodeCard.module.css has the same figures.
export const nodeWidth = 176;
export const rankGap = 104;
/** How far down the input is, and an only output. */
export const inletY = 18;
const headHeight = 54;
const rowHeight = 22;
/** Has room for a fault beneath a node. */
const rowGap = 44;

export const hasRow = (output: Output) => output.label !== "" && output.way !== errorWay;

export const heightOf = (outputs: readonly Output[]) => headHeight + (outputs.filter(hasRow).length + 1) * rowHeight;

export function outletY(outputs: readonly Output[], output: Output): number {
  if (output.way === errorWay) return heightOf(outputs) - rowHeight / 2;
  return hasRow(output) ? headHeight + (output.way + 0.5) * rowHeight : inletY;
}

/** The first place at or below a point where a node would cover no other. */
export function freePlace(drawing: Drawing, wanted: Point, catalog: Catalog): Point {
  const column = drawing.nodes
    .flatMap((node) =>
      node.position && Math.abs(node.position.x - wanted.x) < nodeWidth ? [{ node, top: node.position.y }] : [],
    )
    .sort((a, b) => a.top - b.top);
  let y = wanted.y;
  for (const { node, top } of column)
    if (top < y + headHeight + 3 * rowHeight) y = Math.max(y, top + heightOf(outputsOf(node, catalog)) + rowGap);
  return { x: Math.round(wanted.x), y: Math.round(y) };
}

/** The height by which a node is lined up with others, such that its edges fan out evenly, and a single one runs straight. */
function middleOf(outputs: readonly Output[]): number {
  const outlets = outputs
    .filter((output) => hasRow(output) && output.targets.length > 0)
    .map((output) => outletY(outputs, output));
  const fan = ((outlets[0] ?? inletY) + (outlets.at(-1) ?? inletY)) / 2;
  return fan - inletY + heightOf([]) / 2;
}

/** Places all nodes, from left to right. */
export function layOut(drawing: Drawing, catalog: Catalog): Drawing {
  if (drawing.nodes.length === 0) return drawing;
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", ranksep: rankGap, nodesep: rowGap, edgesep: rowGap / 2 });
  const boxes = new Map<DrawnNode, { width: number; height: number; middle: number; x?: number; y?: number }>();
  for (const node of drawing.nodes) {
    const outputs = outputsOf(node, catalog);
    const middle = middleOf(outputs);
    boxes.set(node, { width: nodeWidth, height: 2 * Math.max(middle, heightOf(outputs) - middle), middle });
    graph.setNode(node.id, boxes.get(node));
  }
  for (const { from, to } of wiresOf(drawing, catalog)) if (from !== to) graph.setEdge(from.id, to.id, {});
  // Left alone, the order is that of the outputs: true above false.
  dagre.layout(graph, { disableOptimalOrderHeuristic: true, useDynamic: false });
  const nodes = [...boxes].map(([node, { x = 0, y = 0, middle }]) => ({
    ...node,
    position: { x: Math.round(x - nodeWidth / 2), y: Math.round(y - middle) },
  }));
  return { ...drawing, nodes };
}

/** Places the nodes that have no position, and moves no other. */
export function placeAll(drawing: Drawing, catalog: Catalog): Drawing {
  if (drawing.nodes.every((node) => node.position)) return drawing;
  const laidOut = layOut(drawing, catalog);
  if (!drawing.nodes.some((node) => node.position)) return laidOut;
  return drawing.nodes.reduce((placed, node, i) => {
    const wanted = laidOut.nodes[i]?.position;
    if (node.position || !wanted) return placed;
    return { ...placed, nodes: placed.nodes.with(i, { ...node, position: freePlace(placed, wanted, catalog) }) };
  }, drawing);
}
