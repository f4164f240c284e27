import type { ReactNode } from "react";
import type { Tone } from "./Notice";

export function Badge({ tone = "plain", title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone} title={title}>
      {children}
    </span>
  );
}

/** A rule's state. One that runs has a message only when something holds it up. */
export function StateBadge({ status, message }: { status: string; message?: string }) {
  if (status === "running")
    return message ? (
      <Badge tone="warn" title={message}>
        Held up
      </Badge>
    ) : (
      <Badge tone="good">Running</Badge>
    );
  if (status === "stopped") return <Badge>{message === "done" ? "Done" : "Stopped"}</Badge>;
  return (
    <Badge tone="bad" title={message}>
      Failed
    </Badge>
  );
}

const links = {
  connected: <Badge tone="good">Connected</Badge>,
  connecting: <Badge tone="warn">Connecting</Badge>,
  disconnected: <Badge tone="bad">Down</Badge>,
};

export function ConnectionBadge({ status }: { status?: keyof typeof links }) {
  return status ? links[status] : <Badge>Not in use</Badge>;
}
