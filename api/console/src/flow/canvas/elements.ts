import { type Edge, type Node, Position } from "@xyflow/react";
import { writeJson } from "../../api/json";
import { type Catalog, typeOf } from "../model/catalog";
import type { Drawing, DrawnNode, Point } from "../model/drawing";
import { heightOf, inletY, nodeWidth, outletY } from "../model/layout";
import { summaryOf } from "../model/summary";
import { unchecked, type Verdict } from "../model/verdicts";
import { errorWay, type Output, outputsOf, type Wire, wireId, wiresOf } from "../model/wires";

export type CardNode = Node<
  Pick<DrawnNode, "name" | "type" | "nodeType"> & Readonly<Verdict> & { summary: string; isBlocking: boolean; outputs: Output[] },
  "card"
>;
export type LineEdge = Edge<{ label: string; tone: string; countKey: string }, "line">;

/** What an edge has in common with the one in the running flow whose count it can show. */
export const countKey = ({ from, output, to }: Wire) => writeJson([from.name, output.way, output.detail, to.name]);

export const toneOf = ({ way, label }: Output) =>
  way === errorWay ? "bad" : label === "true" ? "good" : label === "false" ? "warn" : "plain";

const dot = 10;
const handle = (type: "source" | "target", id: string, y: number) => ({
  ...{ id, type, width: dot, height: dot, y: y - dot / 2 },
  ...(type === "source" ? { position: Position.Right, x: nodeWidth - dot / 2 } : { position: Position.Left, x: -dot / 2 }),
});

function cardOf(node: DrawnNode, catalog: Catalog, verdict: Verdict): CardNode {
  const { id, name, type, nodeType, position = { x: 0, y: 0 } } = node;
  const outputs = outputsOf(node, catalog);
  const size = { width: nodeWidth, height: heightOf(outputs) };
  const isBlocking = typeOf(node, catalog)?.blocking ?? false;
  return {
    ...{ id, position, type: "card", ...size, measured: size, ariaLabel: `Node ${name}` },
    handles: [
      handle("target", "in", inletY),
      ...outputs.map((output) => handle("source", `${output.way}`, outletY(outputs, output))),
    ],
    data: { name, type, nodeType, ...verdict, outputs, isBlocking, summary: summaryOf(node, catalog) },
  };
}

function lineOf(wire: Wire): LineEdge {
  const { from, output, to } = wire;
  return {
    ...{ id: wireId(wire), type: "line", source: from.id, sourceHandle: `${output.way}`, target: to.id, targetHandle: "in" },
    ariaLabel: `Edge from ${from.name}${output.label && ` (${output.label})`} to ${to.name}`,
    data: { label: output.label, tone: toneOf(output), countKey: countKey(wire) },
  };
}

/** Gives the canvas the very objects that it had before, where nothing has changed, since it renders again any that is new. */
class Kept<T> {
  private entries = new Map<string, { inputs: unknown[]; value: T }>();

  /** Those that are not listed are forgotten. */
  list(items: { id: string; inputs: unknown[]; make: () => T }[]): T[] {
    const before = this.entries;
    this.entries = new Map();
    return items.map(({ id, inputs, make }) => {
      const old = before.get(id);
      const entry = old?.inputs.every((input, i) => input === inputs[i]) ? old : { inputs, value: make() };
      this.entries.set(id, entry);
      return entry.value;
    });
  }
}

export class Elements {
  private readonly cards = new Kept<CardNode>();
  private readonly placed = new Kept<CardNode>();
  private readonly lines = new Kept<LineEdge>();

  nodes(
    drawing: Drawing,
    catalog: Catalog,
    verdicts: ReadonlyMap<string, Verdict>,
    chosen: ReadonlySet<string>,
    held: ReadonlyMap<string, Point>,
  ) {
    const cards = this.cards.list(
      drawing.nodes.map((node) => {
        const verdict = verdicts.get(node.id) ?? unchecked();
        return { id: node.id, inputs: [node, catalog, verdict.mark, verdict.reason], make: () => cardOf(node, catalog, verdict) };
      }),
    );
    return this.placed.list(
      cards.map((card) => {
        const [selected, position] = [chosen.has(card.id), held.get(card.id) ?? card.position];
        return { id: card.id, inputs: [card, selected, position], make: () => ({ ...card, selected, position }) };
      }),
    );
  }

  edges(drawing: Drawing, catalog: Catalog, chosen: ReadonlySet<string>) {
    return this.lines.list(
      wiresOf(drawing, catalog).map((wire) => {
        const id = wireId(wire);
        const selected = chosen.has(id);
        return { id, inputs: [wire.from, wire.to.name, catalog, selected], make: () => ({ ...lineOf(wire), selected }) };
      }),
    );
  }
}
