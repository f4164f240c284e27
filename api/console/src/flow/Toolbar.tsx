import { Braces, Eye, FileUp, Network, Redo2, SlidersHorizontal, Undo2 } from "lucide-react";
import { useState } from "react";
import { useStore } from "../api/store";
import { Badge } from "../ui/Badge";
import { Button, IconButton } from "../ui/Button";
import { countOf } from "../ui/format";
import type { View } from "./canvas/useView";
import styles from "./Editor.module.css";
import { JsonDialog } from "./JsonDialog";
import { KettleDialog } from "./KettleDialog";
import type { Catalog } from "./model/catalog";
import type { Drawing } from "./model/drawing";
import { layOut, placeAll } from "./model/layout";
import type { Session } from "./model/session";
import type { Checked } from "./useDraft";

interface Props {
  session: Session;
  catalog: Catalog;
  checked: Checked;
  view: View;
  isStored: boolean;
  isNew: boolean;
  isPreviewing: boolean;
  onPreview: (isOpen: boolean) => void;
}

export function Toolbar({ session, catalog, checked, view, isStored, isNew, isPreviewing, onPreview }: Props) {
  const { drawing, past, future } = useStore(session);
  const [dialog, setDialog] = useState<"json" | "kettle">();
  const close = () => setDialog(undefined);
  const replace = (next: Drawing) => {
    session.replace(placeAll(next, catalog));
    view.fit();
    close();
  };
  const tidy = () => {
    session.edit((drawing) => layOut(drawing, catalog));
    view.fit();
  };
  const faults = checked.whole.length + [...checked.nodes.values()].filter(({ mark }) => mark === "wrong").length;
  return (
    <div className={styles.toolbar} role="group" aria-label="Tools">
      <IconButton icon={Undo2} label="Undo" title="Undo (Ctrl+Z)" busy={past.length === 0} onClick={() => session.undo()} />
      <IconButton
        icon={Redo2}
        label="Redo"
        title="Redo (Ctrl+Shift+Z)"
        busy={future.length === 0}
        onClick={() => session.redo()}
      />
      <hr />
      <Button kind="quiet" icon={Network} title="Lay out" onClick={tidy}>
        <span>Lay out</span>
      </Button>
      <Button kind="quiet" icon={Braces} title="JSON" onClick={() => setDialog("json")}>
        <span>JSON</span>
      </Button>
      {!isStored && (
        <Button kind="quiet" icon={FileUp} title="Import .ktr" onClick={() => setDialog("kettle")}>
          <span>Import .ktr</span>
        </Button>
      )}
      <Button kind="quiet" icon={Eye} title="Preview" aria-pressed={isPreviewing} onClick={() => onPreview(!isPreviewing)}>
        <span>Preview</span>
      </Button>
      <div className="grow" />
      <span role="status" className={styles.tally} data-stale={checked.isStale}>
        {drawing.nodes.length > 0 && checked.nodes.size > 0 && (
          <Badge tone={faults > 0 ? "bad" : "good"}>{faults > 0 ? countOf(faults, "fault") : "No faults"}</Badge>
        )}
      </span>
      <IconButton icon={SlidersHorizontal} label="Flow settings" onClick={() => session.choose([])} />
      {dialog === "json" && <JsonDialog drawing={drawing} onApply={replace} onCancel={close} />}
      {dialog === "kettle" && <KettleDialog drawing={drawing} isNew={isNew} onImport={replace} onCancel={close} />}
    </div>
  );
}
