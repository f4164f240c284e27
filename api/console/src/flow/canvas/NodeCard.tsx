import { Handle, type NodeProps, Position } from "@xyflow/react";
import { CircleAlert, CircleCheck, CircleDashed, Hourglass } from "lucide-react";
import { memo } from "react";
import { hasRow, inletY, outletY } from "../model/layout";
import { errorWay } from "../model/wires";
import { NodeIcon } from "../NodeIcon";
import { type CardNode, toneOf } from "./elements";
import styles from "./NodeCard.module.css";

const marks = {
  right: { Icon: CircleCheck, label: "Right" },
  wrong: { Icon: CircleAlert, label: "Wrong" },
  unchecked: { Icon: CircleDashed, label: "Not checked" },
};

export const blockingNote = "It must see a whole window, or all of its input, before it sends a row.";

function Card({ data }: NodeProps<CardNode>) {
  const { name, type, nodeType, summary, mark, reason, isBlocking, outputs } = data;
  const { Icon, label } = marks[mark];
  const failed = outputs.find(({ way }) => way === errorWay);
  return (
    <div className={styles.card} data-mark={mark}>
      <header>
        <NodeIcon type={type} nodeType={nodeType} />
        <strong className="grow clip" title={name}>
          {name}
        </strong>
        <span className={styles.mark} role="img" aria-label={label} title={reason || label}>
          <Icon />
        </span>
      </header>
      <div className={`clip ${styles.summary}`} title={summary}>
        {summary}
      </div>
      {outputs.filter(hasRow).map((output) => (
        <div key={output.way} className={styles.output} data-tone={toneOf(output)}>
          <code className="grow clip">{output.detail}</code>
          <span className="clip toned">{output.label}</span>
        </div>
      ))}
      <footer>
        <span className="clip">{nodeType}</span>
        {isBlocking && (
          <span className={styles.blocking} title={blockingNote}>
            <Hourglass />
            blocking
          </span>
        )}
        {failed && (
          <span className={styles.error} data-wired={failed.targets.length > 0}>
            error
          </span>
        )}
      </footer>
      {mark === "wrong" && <p className={styles.reason}>{reason}</p>}
      <Handle
        id="in"
        type="target"
        position={Position.Left}
        className={styles.handle}
        style={{ top: inletY }}
        title="Input"
        data-tone="plain"
        // A source has one only for a faulty edge to end at.
        data-unseen={type === "source"}
        isConnectable={type !== "source"}
      />
      {outputs.map((output) => (
        <Handle
          key={output.way}
          id={`${output.way}`}
          type="source"
          position={Position.Right}
          className={styles.handle}
          style={{ top: outletY(outputs, output) }}
          title={output.label ? `Output ${output.label}` : "Output"}
          data-tone={output.way === errorWay && output.targets.length === 0 ? "plain" : toneOf(output)}
          data-wired={output.targets.length > 0}
        />
      ))}
    </div>
  );
}

/** What is in it does not depend on where it is, so a drag renders none of it. */
export const NodeCard = memo(Card, (before, after) => before.data === after.data);
