import type { ReactNode } from "react";
import type { Tone } from "./Notice";

/** A row of headline figures. */
export function Figures({ children }: { children: ReactNode }) {
  return <dl className="figures">{children}</dl>;
}

export function Figure({
  label,
  value,
  tone,
  children,
}: {
  label: string;
  value: string;
  tone?: Tone | false;
  children?: ReactNode;
}) {
  return (
    <div role="group" aria-label={label}>
      <dt>{label}</dt>
      <dd>
        <strong className={tone ? "toned" : undefined} data-tone={tone || undefined}>
          {value}
        </strong>
        <small>{children}</small>
      </dd>
    </div>
  );
}
