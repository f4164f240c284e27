import type { Schemas } from "../../api/client";
import { writeJson, objectOf } from "../../api/json";
import { valueOf } from "../../forms/values";
import { isAssetEnd } from "./catalog";
import { type Drawing, type DrawnNode, isKind } from "./drawing";
import { byName, downstream } from "./wires";

export interface Verdict {
  mark: "right" | "wrong" | "unchecked";
  reason: string;
}

export interface Verdicts {
  /** By id. */
  nodes: ReadonlyMap<string, Verdict>;
  /** What is wrong, and not with any one node. */
  whole: readonly string[];
}

export const unchecked = (reason = "Not checked yet."): Verdict => ({ mark: "unchecked", reason });

/** The faults at which the daemon stops, before it has looked at the other nodes. */
const earlyFault = /is masked, and|limits\.graphOperators|needs the names/;
const wiringFault = /^no edge leads (into|out of) it$/;

/** A fault within a sub-flow comes under a name such as clean/check. */
function ownerOf(name: string, nodes: ReadonlyMap<string, DrawnNode>): DrawnNode | undefined {
  const slash = name.lastIndexOf("/");
  return nodes.get(name) ?? (slash > 0 ? ownerOf(name.slice(0, slash), nodes) : undefined);
}

/** What of a stored flow the daemon leaves until something runs it. */
function isLeftForLater(node: DrawnNode, flow: Drawing): boolean {
  const isEnd = isKind(node, "source", "input") || isKind(node, "sink", "output") || isAssetEnd(node);
  if (node.type !== "operator" && !isEnd) return true;
  const params = Object.entries(objectOf(valueOf(flow.head, "params")));
  return params.some(([name, preset]) => preset === null && writeJson(node.props).includes(`\${${name}}`));
}

/** Marks each node from the daemon's answer. It checks those after a wrong one only in part, so they are not called right. */
export function verdictsOf(drawing: Drawing, refusal: Schemas["Refusal"] | undefined, isStored: boolean): Verdicts {
  const nodes = byName(drawing);
  const faults = new Map<DrawnNode, string[]>();
  const whole = refusal && !refusal.nodes ? [refusal.message] : [];
  let hasStopped = whole.length > 0;
  for (const [name, reason] of Object.entries(refusal?.nodes ?? {})) {
    const node = name === "" ? undefined : ownerOf(name, nodes);
    const text = name === "" || name === node?.name ? reason : `${name}: ${reason}`;
    if (node) faults.set(node, [...(faults.get(node) ?? []), text]);
    else whole.push(text);
    const isAtPort = isStored && node && node.type !== "operator" && drawing.nodes.some(isAssetEnd) && !wiringFault.test(reason);
    if (earlyFault.test(reason) || isAtPort) hasStopped = true;
  }
  const waiting = downstream(drawing, [...faults.keys()]);
  const later = downstream(drawing, isStored ? drawing.nodes.filter((node) => isLeftForLater(node, drawing)) : []);
  const verdictOf = (node: DrawnNode): Verdict => {
    const reason = faults.get(node)?.join("; ");
    if (reason !== undefined) return { mark: "wrong", reason };
    if (hasStopped) return unchecked("It is checked once the flow's other faults are put right.");
    if (waiting.has(node)) return unchecked("It is checked once the nodes before it are right.");
    if (later.has(node)) return unchecked("It is checked when a rule or a task uses this flow.");
    return { mark: "right", reason: "" };
  };
  return { nodes: new Map(drawing.nodes.map((node) => [node.id, verdictOf(node)])), whole };
}
