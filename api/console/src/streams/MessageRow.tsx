import { ChevronDown, ChevronRight } from "lucide-react";
import { memo, useState } from "react";
import type { Schemas } from "../api/client";
import { writeJson } from "../api/json";
import { Badge } from "../ui/Badge";
import { formatBytes, formatTime } from "../ui/format";
import styles from "./streams.module.css";

const longestLine = 300;
/** The daemon sends no more of a payload. */
const mostBytes = 16 * 1024;

interface Props {
  message: Schemas["TappedMessage"];
  onPause: (isPaused: boolean) => void;
}

export const MessageRow = memo(function MessageRow({ message: { time, topic, size, payload, rows, error }, onPause }: Props) {
  const [isOpen, setOpen] = useState(false);
  const toggle = () => {
    // Newer messages would push it away while it is read.
    if (!isOpen) onPause(true);
    setOpen(!isOpen);
  };
  return (
    <>
      <tr>
        <td className="muted clip">{formatTime(time)}</td>
        <td className="mono clip" title={topic}>
          {topic}
        </td>
        <td className="number muted">{formatBytes(size)}</td>
        <td>
          <button type="button" className={styles.payload} aria-expanded={isOpen} onClick={toggle}>
            {isOpen ? <ChevronDown className="muted" /> : <ChevronRight className="muted" />}
            {error && <Badge tone="bad">Undecodable</Badge>}
            <span className="mono clip">{payload.slice(0, longestLine) || "(empty)"}</span>
          </button>
          {error && <div className={styles.fault}>{error}</div>}
        </td>
      </tr>
      {isOpen && (
        <tr>
          <td colSpan={4} className={styles.opened}>
            <div className="stack">
              <div className="field">
                <small>
                  {size > mostBytes ? `The first ${formatBytes(mostBytes)} of the payload` : "The payload"}
                  {topic && ` on ${topic}`}
                </small>
                <pre>{payload}</pre>
              </div>
              {rows && rows.length > 0 && (
                <div className="field">
                  <small>As a rule gets it</small>
                  <pre>{writeJson(rows.length === 1 ? rows[0] : rows, 2)}</pre>
                </div>
              )}
            </div>
          </td>
        </tr>
      )}
    </>
  );
});
