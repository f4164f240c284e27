import { ReactFlowProvider } from "@xyflow/react";
import { X } from "lucide-react";
import { type ReactNode, useCallback, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Refused } from "../api/client";
import type { JsonObject } from "../api/json";
import { useStore } from "../api/store";
import { IconButton } from "../ui/Button";
import { Notice } from "../ui/Notice";
import { useShortcuts } from "../ui/useShortcuts";
import { Canvas } from "./canvas/Canvas";
import { useView } from "./canvas/useView";
import type { Counts } from "./canvas/WireLine";
import styles from "./Editor.module.css";
import type { Catalog } from "./model/catalog";
import { addAfter, duplicate, removeChosen, type Template } from "./model/edits";
import type { Session } from "./model/session";
import { Faults } from "./panel/Faults";
import { NodePanel } from "./panel/NodePanel";
import { SelectionPanel } from "./panel/SelectionPanel";
import { PreviewDrawer } from "./PreviewDrawer";
import { Shelf } from "./Shelf";
import { Toolbar } from "./Toolbar";
import type { Checked } from "./useDraft";

interface Props {
  session: Session;
  catalog: Catalog;
  checked: Checked;
  counts?: Counts;
  /** It is a stored flow, and no rule. */
  isStored?: boolean;
  /** What it is saved as. */
  name?: string;
  save: { start: () => unknown; error: Error | null; dismiss: () => void };
  /** The panel while nothing is chosen. */
  settings: ReactNode;
}

export function Editor(props: Props) {
  return (
    <ReactFlowProvider>
      <Areas {...props} />
    </ReactFlowProvider>
  );
}

function Areas({ session, catalog, checked, counts, isStored = false, name, save, settings }: Props) {
  const { drawing, chosen, revision } = useStore(session);
  const search = useRef<HTMLInputElement>(null);
  const panel = useRef<HTMLElement>(null);
  const frame = useRef<HTMLDivElement>(null);
  const view = useView(frame, session, catalog);
  const [isPreviewing, setPreviewing] = useState(false);
  /** The rows that a preview has shown, by the id of their node. */
  const [seenRows, setSeenRows] = useState<ReadonlyMap<string, JsonObject[]>>(new Map());
  const nodes = drawing.nodes.filter(({ id }) => chosen.has(id));
  const node = nodes.length === 1 ? nodes[0] : undefined;

  const rule = isStored ? undefined : name;

  const preview = (isOpen: boolean) => {
    flushSync(() => setPreviewing(isOpen));
    if (isOpen) view.revealAll();
  };
  const enterPanel = useCallback(() => panel.current?.focus(), []);
  const add = useCallback(
    (template: Template, isByKey: boolean) => {
      const { drawing, chosen } = session.get();
      const before = drawing.nodes.findLast(({ id }) => chosen.has(id));
      session.add((drawing) => addAfter(drawing, template, before, view.middle(), catalog));
      view.revealChosen();
      if (isByKey) enterPanel();
    },
    [session, catalog, view, enterPanel],
  );
  const choose = (id: string) => {
    session.choose([id]);
    view.revealChosen();
    enterPanel();
  };
  const remove = () => {
    session.edit((drawing) => removeChosen(drawing, chosen, catalog));
    session.choose([]);
    frame.current?.focus();
  };
  const copy = () => {
    if (nodes.length > 0) session.add((drawing) => duplicate(drawing, chosen, catalog));
    view.revealChosen();
    enterPanel();
  };
  const isOnCanvas = () => frame.current?.contains(document.activeElement) === true || document.activeElement === document.body;
  useShortcuts(
    {
      "Ctrl+s": () => {
        // A name is taken when its field is left.
        if (panel.current?.contains(document.activeElement)) enterPanel();
        save.start();
      },
      Escape: () => (isOnCanvas() ? session.choose([]) : view.focus(node?.id)),
    },
    {
      "Ctrl+z": () => session.undo(),
      "Ctrl+Shift+z": () => session.redo(),
      "Ctrl+y": () => session.redo(),
      "Ctrl+d": copy,
      "/": () => search.current?.focus(),
      Delete: () => (isOnCanvas() || document.activeElement === panel.current) && remove(),
      Backspace: () => isOnCanvas() && remove(),
    },
  );

  return (
    <>
      {save.error && (
        <div className={styles.refusal}>
          <Notice tone="bad" action={<IconButton icon={X} label="Dismiss" onClick={save.dismiss} />}>
            <strong>Not saved: </strong>
            {save.error instanceof Refused ? save.error.message.replaceAll("\n", "; ") : save.error.message}
          </Notice>
        </div>
      )}
      <div className={`grow ${styles.editor}`}>
        <Shelf catalog={catalog} isStored={isStored} ownName={name} searchRef={search} onAdd={add} />
        <div className={styles.middle}>
          <Toolbar
            {...{ session, catalog, checked, view, isStored, isPreviewing }}
            isNew={name === undefined}
            onPreview={preview}
          />
          <div ref={frame} className={styles.frame} tabIndex={-1} role="region" aria-label="Canvas" aria-busy={checked.isStale}>
            <Canvas
              session={session}
              catalog={catalog}
              verdicts={checked.nodes}
              counts={counts}
              view={view}
              onEnter={enterPanel}
            />
          </div>
          <PreviewDrawer
            isOpen={isPreviewing}
            {...{ drawing, node, catalog, isStored, rule }}
            onRows={(id, rows) => setSeenRows((seen) => new Map(seen).set(id, rows))}
            onClose={() => {
              setPreviewing(false);
              view.focus(node?.id);
            }}
          />
        </div>
        <aside ref={panel} className={styles.panel} tabIndex={-1} aria-label="Settings">
          {node ? (
            <NodePanel
              key={`${node.id} ${revision}`}
              {...{ session, drawing, node, catalog, checked, isStored, seenRows, rule }}
              onPreview={() => preview(true)}
              onDuplicate={copy}
              onDelete={remove}
            />
          ) : (
            <SelectionPanel key={revision} {...{ drawing, chosen, catalog }} onDuplicate={copy} onDelete={remove}>
              <Faults drawing={drawing} checked={checked} onChoose={choose} />
              {settings}
            </SelectionPanel>
          )}
        </aside>
      </div>
    </>
  );
}
