import { Background, type OnEdgesChange, type OnNodesChange, Panel, ReactFlow, useReactFlow, type Viewport } from "@xyflow/react";
import "@xyflow/react/dist/base.css";
import { Maximize, Workflow, ZoomIn, ZoomOut } from "lucide-react";
import { type DragEvent, type KeyboardEvent, memo, useCallback, useMemo, useState } from "react";
import { useNavigate } from "react-router";
import { parseJson } from "../../api/json";
import { useStore } from "../../api/store";
import { paths } from "../../paths";
import { IconButton } from "../../ui/Button";
import { Empty } from "../../ui/Empty";
import { type Catalog, subflowOf } from "../model/catalog";
import type { Point } from "../model/drawing";
import { addNode, moveNodes, type Template } from "../model/edits";
import { inletY, nodeWidth } from "../model/layout";
import type { Session } from "../model/session";
import type { Verdict } from "../model/verdicts";
import styles from "./Canvas.module.css";
import { type CardNode, Elements, type LineEdge } from "./elements";
import { NodeCard } from "./NodeCard";
import { type View, zoomRange } from "./useView";
import { useWiring } from "./useWiring";
import { type Counts, CountsContext, WireLine } from "./WireLine";

/** The type of what is dragged from the shelf. */
export const draggedType = "application/x-runnel-node";

/** Below this, a node shows only its name and its mark. */
const farZoom = 0.4;

const nodeTypes = { card: NodeCard };
const edgeTypes = { line: WireLine };
const nothingHeld: ReadonlyMap<string, Point> = new Map();
const rounded = ({ x, y }: Point) => ({ x: Math.round(x), y: Math.round(y) });

interface Props {
  session: Session;
  catalog: Catalog;
  verdicts: ReadonlyMap<string, Verdict>;
  counts?: Counts;
  view: View;
  /** Called when the user asks for a node's settings by key. */
  onEnter: () => void;
}

export const Canvas = memo(function Canvas({ session, catalog, verdicts, counts, view, onEnter }: Props) {
  const { drawing, chosen } = useStore(session);
  const { screenToFlowPosition, zoomIn, zoomOut } = useReactFlow();
  const [isFar, setFar] = useState(false);
  const onViewportChange = useCallback(({ zoom }: Viewport) => setFar(zoom < farZoom), []);
  const navigate = useNavigate();
  const [elements] = useState(() => new Elements());
  // Until a node is let go, only the canvas knows where it is.
  const [held, setHeld] = useState(nothingHeld);
  const nodes = useMemo(
    () => elements.nodes(drawing, catalog, verdicts, chosen, held),
    [elements, drawing, catalog, verdicts, chosen, held],
  );
  const edges = useMemo(() => elements.edges(drawing, catalog, chosen), [elements, drawing, catalog, chosen]);

  const select = useCallback(
    (changes: { id: string; selected: boolean }[]) => {
      if (changes.length === 0) return;
      const ids = new Set(session.get().chosen);
      for (const { id, selected } of changes) ids[selected ? "add" : "delete"](id);
      session.choose(ids);
    },
    [session],
  );
  const onEdgesChange = useCallback<OnEdgesChange<LineEdge>>((changes) => select(changes.getByType("select")), [select]);
  const onNodesChange = useCallback<OnNodesChange<CardNode>>(
    (changes) => {
      select(changes.getByType("select"));
      const moves = changes.getByType("position");
      const places = new Map(moves.flatMap(({ id, position }) => (position ? [[id, rounded(position)] as const] : [])));
      if (places.size === 0) return;
      const isDragging = moves.some(({ dragging }) => dragging);
      setHeld(isDragging ? places : nothingHeld);
      if (!isDragging) session.edit((drawing) => moveNodes(drawing, places), `move ${[...places.keys()].join()}`);
    },
    [session, select],
  );
  const openSubflow = useCallback(
    (_: unknown, { id }: CardNode) => {
      const node = session.get().drawing.nodes.find((node) => node.id === id);
      if (node && catalog.flows.has(subflowOf(node))) void navigate(paths.subflow(subflowOf(node)));
    },
    [session, catalog, navigate],
  );

  const allowDrop = (event: DragEvent) => event.dataTransfer.types.includes(draggedType) && event.preventDefault();
  const drop = (event: DragEvent) => {
    const text = event.dataTransfer.getData(draggedType);
    if (!text) return;
    event.preventDefault();
    const { x, y } = screenToFlowPosition({ x: event.clientX, y: event.clientY });
    session.add((drawing) => addNode(drawing, parseJson(text) as Template, rounded({ x: x - nodeWidth / 2, y: y - inletY })));
    view.focus();
  };
  const enter = ({ key, target }: KeyboardEvent) => {
    if (key === "Enter" && target instanceof Element && target.matches(".react-flow__node")) onEnter();
  };

  return (
    <CountsContext value={counts}>
      <ReactFlow
        className={styles.canvas}
        data-far={isFar}
        {...{ nodes, edges, nodeTypes, edgeTypes, onNodesChange, onEdgesChange, onViewportChange }}
        {...useWiring(session, catalog)}
        {...zoomRange}
        onInit={view.fit}
        onNodeDoubleClick={openSubflow}
        onDragOver={allowDrop}
        onDrop={drop}
        onKeyDown={enter}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        connectionRadius={28}
        nodeDragThreshold={3}
        zoomOnDoubleClick={false}
        // The panel lists a node's edges, so Tab need only pass the nodes.
        edgesFocusable={false}
      >
        <Background gap={20} />
        <Panel position="bottom-left" className={styles.zoom}>
          <IconButton icon={ZoomOut} label="Zoom out" onClick={() => void zoomOut()} />
          <IconButton icon={ZoomIn} label="Zoom in" onClick={() => void zoomIn()} />
          <IconButton icon={Maximize} label="Show all" onClick={view.fit} />
        </Panel>
        {nodes.length === 0 && (
          <div className={styles.empty}>
            <Empty icon={Workflow} title="Start with an input">
              Drag one here from the shelf, or just click it. Each transform or output that you click next is wired after the
              chosen node.
            </Empty>
          </div>
        )}
      </ReactFlow>
    </CountsContext>
  );
});
