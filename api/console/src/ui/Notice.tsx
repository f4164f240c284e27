import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

export type Tone = "plain" | "info" | "good" | "warn" | "bad";

const icons = { plain: Info, info: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function Notice({ tone, action, children }: { tone: Tone; action?: ReactNode; children: ReactNode }) {
  const Icon = icons[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" || tone === "warn" ? "alert" : "status"}>
      <Icon />
      <div className="grow">{children}</div>
      {action}
    </div>
  );
}

/** Says why something failed, if it did. The lead says what, as in "Not saved". */
export function ErrorNotice({ lead, error }: { lead?: string; error: Error | null }) {
  if (!error) return null;
  return (
    <Notice tone="bad">
      {lead && <strong>{lead}: </strong>}
      {error.message}
    </Notice>
  );
}
