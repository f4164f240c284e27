import { type JsonObject, listOf } from "../../api/json";
import { valueOf, withValue } from "../../forms/values";
import { type Catalog, subflowOf } from "./catalog";
import { type Drawing, type DrawnNode, newId, type Point } from "./drawing";
import { freePlace, nodeWidth, rankGap } from "./layout";
import { errorWay, outputsOf, wireId, wiresOf } from "./wires";

/** What a new node starts as. */
export type Template = Pick<DrawnNode, "name" | "type" | "nodeType" | "props">;

export const changeNode = (drawing: Drawing, id: string, change: (node: DrawnNode) => Partial<DrawnNode>): Drawing => ({
  ...drawing,
  nodes: drawing.nodes.map((node) => (node.id === id ? { ...node, ...change(node) } : node)),
});

export const setHead = (drawing: Drawing, name: string, value: unknown): Drawing => ({
  ...drawing,
  head: withValue(drawing.head, name, value),
});

export const moveNodes = (drawing: Drawing, places: ReadonlyMap<string, Point>): Drawing => ({
  ...drawing,
  nodes: drawing.nodes.map((node) => (places.has(node.id) ? { ...node, position: places.get(node.id) } : node)),
});

/** Keeps topo.sources in step, where a graph has it. */
export function changeSources(topo: JsonObject, change: (names: unknown[]) => unknown[]): JsonObject {
  const sources = valueOf(topo, "sources");
  return Array.isArray(sources) ? withValue(topo, "sources", change(sources)) : topo;
}

function freeName(drawing: Drawing, wanted: string): string {
  let name = wanted;
  for (let n = 2; drawing.nodes.some((node) => node.name === name); n++) name = `${wanted.replace(/_\d+$/, "")}_${n}`;
  return name;
}

function append(drawing: Drawing, node: DrawnNode): Drawing {
  const topo = node.type === "source" ? changeSources(drawing.topo, (names) => [...names, node.name]) : drawing.topo;
  return { ...drawing, topo, nodes: [...drawing.nodes, node] };
}

/** The new node is the last. */
export function addNode(drawing: Drawing, template: Template, position: Point): Drawing {
  const name = freeName(drawing, template.name);
  return append(drawing, { ...template, id: newId(), name, position, ways: [], errorTo: "", isErrorInProps: true, rest: {} });
}

/** Adds a node after another, on the first of its outputs that leads nowhere yet. With nothing to follow, it stands alone. */
export function addAfter(drawing: Drawing, template: Template, before: DrawnNode | undefined, middle: Point, catalog: Catalog) {
  const beside = template.type === "source" ? drawing.nodes.find(({ type }) => type === "source") : before;
  if (!before?.position || before.type === "sink" || template.type === "source")
    return addNode(drawing, template, freePlace(drawing, beside?.position ?? middle, catalog));
  const place = freePlace(drawing, { x: before.position.x + nodeWidth + rankGap, y: before.position.y }, catalog);
  const unused = outputsOf(before, catalog).find(({ way, targets }) => way !== errorWay && targets.length === 0);
  return connect(addNode(drawing, template, place), before.id, unused?.way ?? 0, freeName(drawing, template.name), catalog);
}

/** The copies come last, and keep the edges between them. */
export function duplicate(drawing: Drawing, ids: ReadonlySet<string>, catalog: Catalog): Drawing {
  const names = new Map<string, string>();
  let next = drawing;
  for (const node of drawing.nodes.filter(({ id }) => ids.has(id))) {
    const name = freeName(next, node.name);
    names.set(node.name, name);
    next = append(next, { ...node, id: newId(), name, position: node.position && freePlace(next, node.position, catalog) });
  }
  const copies = next.nodes.slice(drawing.nodes.length).map((node) => retarget(node, (name) => names.get(name)));
  return { ...next, nodes: [...drawing.nodes, ...copies] };
}

/** Gives each of a node's targets another name, or none to remove the edge. */
export function retarget(node: DrawnNode, change: (name: string) => string | undefined): DrawnNode {
  const ways = node.ways.map((way) => way.flatMap((name) => change(name) ?? []));
  return { ...node, ways: tidy(node, ways), errorTo: node.errorTo && (change(node.errorTo) ?? "") };
}

/** Leaves out the empty lists at the end, but not a sub-flow's, for which a single list means something else. */
function tidy(node: DrawnNode, ways: DrawnNode["ways"]) {
  const used = ways.findLastIndex((way) => way.length > 0) + 1;
  return used > 0 && subflowOf(node) ? ways : ways.slice(0, used);
}

function removeNodes(drawing: Drawing, ids: ReadonlySet<string>): Drawing {
  const gone = new Set<unknown>(drawing.nodes.filter(({ id }) => ids.has(id)).map(({ name }) => name));
  return {
    ...drawing,
    topo: changeSources(drawing.topo, (names) => names.filter((name) => !gone.has(name))),
    nodes: drawing.nodes
      .filter(({ id }) => !ids.has(id))
      .map((node) => retarget(node, (name) => (gone.has(name) ? undefined : name))),
  };
}

function changeTargets(node: DrawnNode, way: number, change: (names: readonly string[]) => string[], catalog: Catalog) {
  // Failed rows go to one node, so a new one takes the place of the old.
  if (way === errorWay) return { errorTo: change([node.errorTo]).at(-1) ?? "" };
  const ways = outputsOf(node, catalog).flatMap((output) =>
    output.way === errorWay ? [] : [output.way === way ? change(output.targets) : output.targets],
  );
  return { ways: tidy(node, ways) };
}

export const connect = (drawing: Drawing, id: string, way: number, target: string, catalog: Catalog) =>
  changeNode(drawing, id, (node) => changeTargets(node, way, (names) => [...names, target], catalog));

export const disconnect = (drawing: Drawing, id: string, way: number, target: string, catalog: Catalog) =>
  changeNode(drawing, id, (node) => changeTargets(node, way, (names) => names.filter((name) => name !== target), catalog));

/** Removes nodes and edges by their ids. */
export function removeChosen(drawing: Drawing, ids: ReadonlySet<string>, catalog: Catalog): Drawing {
  const cut = wiresOf(drawing, catalog)
    .filter((wire) => ids.has(wireId(wire)))
    .reduce((rest, { from, output, to }) => disconnect(rest, from.id, output.way, to.name, catalog), drawing);
  return drawing.nodes.some(({ id }) => ids.has(id)) ? removeNodes(cut, ids) : cut;
}

/** Rearranges a list of cases with their edges. The order has the old index of each, and one past the end makes a new case. */
export const arrangeCases = (drawing: Drawing, id: string, list: string, order: readonly number[]) =>
  changeNode(drawing, id, (node) => {
    const cases = listOf(valueOf(node.props, list));
    const ways = order.map((old) => (old < cases.length ? (node.ways[old] ?? []) : []));
    return {
      props: withValue(
        node.props,
        list,
        order.map((old) => cases[old] ?? ""),
      ),
      ways: tidy(node, [...ways, ...node.ways.slice(cases.length)]),
    };
  });
