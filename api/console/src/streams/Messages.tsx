import { useQuery } from "@tanstack/react-query";
import { Pause, Play, Radio } from "lucide-react";
import type { Schemas } from "../api/client";
import { connectionsQuery, live } from "../api/queries";
import type { Tapped } from "../api/tap";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { formatCount } from "../ui/format";
import { Notice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { MessageRow } from "./MessageRow";
import { ownerOf, useSettings } from "./sources";
import styles from "./streams.module.css";

interface Props {
  source: { name: string; type: string; dataSource: string; confKey: string };
  tapped: Tapped<Schemas["TappedMessage"]>;
  isPaused: boolean;
  onPause: (isPaused: boolean) => void;
  onResume: () => void;
}

export function Messages({ source, tapped: { arrivals, missed, problem, hasEnded }, isPaused, onPause, onResume }: Props) {
  const address = useSettings(source.type).addressOf(source.confKey);
  const connection = useQuery({ ...connectionsQuery, ...live }).data?.find(
    (each) => !each.isNamed && ownerOf(each) === source.name,
  );
  const trouble = (isPaused ? undefined : problem) ?? connection?.err;
  return (
    <Section
      title="Live messages"
      className={styles.messages}
      bare
      beside={
        <>
          {hasEnded ? <Badge>Read to the end</Badge> : isPaused && <Badge tone="warn">Paused</Badge>}
          {missed > 0 && (
            <span className="muted" title="A busy stream is sampled here. Rules get every message.">
              {formatCount(missed)} not shown
            </span>
          )}
        </>
      }
      actions={
        hasEnded || isPaused ? (
          <Button icon={Play} onClick={onResume}>
            {hasEnded ? "Read again" : "Resume"}
          </Button>
        ) : (
          <Button icon={Pause} onClick={() => onPause(true)}>
            Pause
          </Button>
        )
      }
    >
      {trouble && (
        <div className={styles.inset}>
          <Notice tone="warn">{trouble}</Notice>
        </div>
      )}
      {arrivals.length === 0 ? (
        <Empty icon={Radio} title={hasEnded ? "There were no messages" : isPaused ? "Paused" : "Waiting for messages"}>
          {isPaused || hasEnded ? "Not listening" : "Listening"} to{" "}
          {source.dataSource ? <code className={styles.named}>{source.dataSource}</code> : `the ${source.type} source`}
          {address && (
            <>
              {source.type === "mqtt" ? " on the broker " : " at "}
              <code className={styles.named}>{address}</code>
            </>
          )}
          .
        </Empty>
      ) : (
        <table className={`table ${styles.fixed}`}>
          <thead>
            <tr>
              <th className={styles.time}>Time</th>
              <th className={styles.fifth}>Topic</th>
              <th className={`number ${styles.tiny}`}>Size</th>
              <th>Payload</th>
            </tr>
          </thead>
          <tbody>
            {arrivals.toReversed().map(({ serial, value }) => (
              <MessageRow key={serial} message={value} onPause={onPause} />
            ))}
          </tbody>
        </table>
      )}
    </Section>
  );
}
