import type { Connection, Edge, OnConnectEnd } from "@xyflow/react";
import { useMemo } from "react";
import { toast } from "../../ui/toast";
import type { Catalog } from "../model/catalog";
import { connect } from "../model/edits";
import type { Session } from "../model/session";
import { outputsOf, upstream, whyNoWire } from "../model/wires";

type Ends = Pick<Connection | Edge, "source" | "sourceHandle" | "target">;

/** The canvas's handlers for drawing an edge. */
export function useWiring(session: Session, catalog: Catalog) {
  return useMemo(() => {
    const judge = ({ source, sourceHandle, target }: Ends) => {
      const { drawing } = session.get();
      const [from, to] = [source, target].map((wanted) => drawing.nodes.find(({ id }) => id === wanted));
      const output = from && outputsOf(from, catalog).find(({ way }) => `${way}` === sourceHandle);
      return from && to && output && { from, output, to, refusal: whyNoWire({ from, output, to }, upstream(drawing, from)) };
    };
    const isValidConnection = (ends: Ends) => {
      const wire = judge(ends);
      return wire !== undefined && wire.refusal === undefined;
    };
    const onConnect = (ends: Ends) => {
      const wire = judge(ends);
      if (wire?.refusal) toast(wire.refusal, "bad");
      else if (wire) session.edit((drawing) => connect(drawing, wire.from.id, wire.output.way, wire.to.name, catalog));
    };
    /** An edge can be dropped anywhere on its target, and one that is refused says why. */
    const onConnectEnd: OnConnectEnd = (event, { isValid, fromHandle, toHandle }) => {
      const point = "changedTouches" in event ? event.changedTouches[0] : event;
      if (isValid || !fromHandle || !point) return;
      const under = document.elementFromPoint(point.clientX, point.clientY)?.closest<HTMLElement>(".react-flow__node")
        ?.dataset.id;
      const aimedAt = toHandle?.type === fromHandle.type ? undefined : toHandle;
      if (fromHandle.type === "target") {
        if (aimedAt) onConnect({ source: aimedAt.nodeId, sourceHandle: aimedAt.id, target: fromHandle.nodeId });
        return;
      }
      const target = aimedAt?.nodeId ?? (under === fromHandle.nodeId ? undefined : under);
      if (target) onConnect({ source: fromHandle.nodeId, sourceHandle: fromHandle.id, target });
    };
    return { isValidConnection, onConnect, onConnectEnd };
  }, [session, catalog]);
}
