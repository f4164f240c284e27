import { useReactFlow } from "@xyflow/react";
import { type RefObject, useMemo } from "react";
import type { Catalog } from "../model/catalog";
import type { DrawnNode } from "../model/drawing";
import { heightOf, nodeWidth } from "../model/layout";
import type { Session } from "../model/session";
import { outputsOf } from "../model/wires";

export const zoomRange = { minZoom: 0.1, maxZoom: 1.75 };
const margin = 28;
/** Below this, a node cannot be read. */
const leastReadable = 0.6;

export type View = ReturnType<typeof useView>;

/** Moves the canvas. It goes by the drawing, so it need not wait until a change has been rendered. */
export function useView(frame: RefObject<HTMLElement | null>, session: Session, catalog: Catalog) {
  const { getViewport, setViewport } = useReactFlow();
  return useMemo(() => {
    const size = () => ({ width: frame.current?.clientWidth ?? 0, height: frame.current?.clientHeight ?? 0 });
    const boundsOf = (nodes: readonly DrawnNode[]) => {
      const xs = nodes.map(({ position }) => position?.x ?? 0);
      const ys = nodes.map(({ position }) => position?.y ?? 0);
      const bottoms = nodes.map((node) => (node.position?.y ?? 0) + heightOf(outputsOf(node, catalog)));
      return { left: Math.min(...xs), right: Math.max(...xs) + nodeWidth, top: Math.min(...ys), bottom: Math.max(...bottoms) };
    };
    const centre = (nodes: readonly DrawnNode[], zoom: number) => {
      const { left, right, top, bottom } = boundsOf(nodes);
      const { width, height } = size();
      void setViewport({ zoom, x: (width - (left + right) * zoom) / 2, y: (height - (top + bottom) * zoom) / 2 });
    };
    /** Shows all nodes, unless that would take a zoom below the least. */
    const fit = (least = 0) => {
      const { nodes } = session.get().drawing;
      if (nodes.length === 0) return false;
      const { left, right, top, bottom } = boundsOf(nodes);
      const { width, height } = size();
      const needed = Math.min(1, (width - 2 * margin) / (right - left), (height - 2 * margin) / (bottom - top));
      const zoom = Math.max(zoomRange.minZoom, needed);
      if (zoom < least) return false;
      centre(nodes, zoom);
      return true;
    };
    const isSeen = (nodes: readonly DrawnNode[]) => {
      const { left, right, top, bottom } = boundsOf(nodes);
      const { width, height } = size();
      const { x, y, zoom } = getViewport();
      return left * zoom + x >= 0 && right * zoom + x <= width && top * zoom + y >= 0 && bottom * zoom + y <= height;
    };
    const revealChosen = () => {
      const { drawing, chosen } = session.get();
      const nodes = drawing.nodes.filter(({ id }) => chosen.has(id));
      if (nodes.length > 0 && !isSeen(nodes) && !fit(leastReadable)) centre(nodes, getViewport().zoom);
    };
    return {
      fit: () => void fit(),
      /** Where a node goes that follows no other. */
      middle() {
        const { x, y, zoom } = getViewport();
        return { x: (margin - x) / zoom, y: (size().height / 3 - y) / zoom };
      },
      revealChosen,
      /** For when the canvas has shrunk. */
      revealAll() {
        if (!isSeen(session.get().drawing.nodes) && !fit(leastReadable)) revealChosen();
      },
      focus(id?: string) {
        (frame.current?.querySelector<HTMLElement>(`.react-flow__node[data-id="${id ?? ""}"]`) ?? frame.current)?.focus();
      },
    };
  }, [frame, session, catalog, getViewport, setViewport]);
}
