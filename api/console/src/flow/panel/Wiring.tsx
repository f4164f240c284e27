import { ArrowRight, X } from "lucide-react";
import { useRef, useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { toneOf } from "../canvas/elements";
import type { DrawnNode } from "../model/drawing";
import { connect, disconnect } from "../model/edits";
import { errorWay, type Output, outputsOf, upstream, whyNoWire } from "../model/wires";
import type { Editing } from "./NodePanel";
import styles from "./Panel.module.css";

/** A node's edges, for those who do not drag. */
export function Wiring(editing: Editing) {
  const outputs = outputsOf(editing.node, editing.catalog);
  if (outputs.length === 0) return null;
  const feeding = upstream(editing.drawing, editing.node);
  return (
    <div className={styles.part}>
      <h3>Where its rows go</h3>
      {outputs.map((output) => (
        <Targets key={output.way} {...editing} output={output} feeding={feeding} />
      ))}
    </div>
  );
}

function Targets({
  session,
  drawing,
  node,
  catalog,
  output,
  feeding,
}: Editing & { output: Output; feeding: ReadonlySet<DrawnNode> }) {
  const [wanted, setWanted] = useState("");
  // Hundreds of options would slow the typing in the form above, so they come when the select is reached.
  const [isReached, setReached] = useState(false);
  const select = useRef<HTMLSelectElement>(null);
  const { way, targets } = output;
  const label = output.label || "output";
  const candidates = isReached ? drawing.nodes.filter((to) => !whyNoWire({ from: node, output, to }, feeding)) : [];
  const target = candidates.find(({ id }) => id === wanted);
  const wire = () => target && session.edit((now) => connect(now, node.id, way, target.name, catalog));
  const cut = (name: string) => {
    session.edit((now) => disconnect(now, node.id, way, name, catalog));
    setWanted("");
    select.current?.focus();
  };
  return (
    <div className={styles.tight} role="group" aria-label={`Edges of ${label}`} data-tone={toneOf(output)}>
      <div className="row">
        <strong className="toned">{label}</strong>
        <small className="grow clip muted">{way === errorWay ? "The rows that it fails on" : output.detail}</small>
      </div>
      {[...new Set(targets)].map((name) => (
        <div key={name} className={styles.target}>
          <ArrowRight className="toned" />
          <span className="grow clip">{name}</span>
          <IconButton icon={X} label={`Remove the edge to ${name}`} onClick={() => cut(name)} />
        </div>
      ))}
      {/* The arrow keys change a closed select, so a choice alone wires nothing. */}
      <div className="row">
        <select
          ref={select}
          onFocus={() => setReached(true)}
          onPointerDown={() => setReached(true)}
          className="grow"
          aria-label={`New target of ${label}`}
          value={target?.id ?? ""}
          onChange={(event) => setWanted(event.target.value)}
        >
          <option value="">{way === errorWay && targets.length > 0 ? "Another node instead…" : "Choose a node…"}</option>
          {candidates.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
        <Button busy={!target} onClick={wire}>
          Wire
        </Button>
      </div>
    </div>
  );
}
