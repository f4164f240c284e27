import { ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useId } from "react";
import { Link } from "react-router";

interface Frame {
  title: string;
  /** Stands just after the title. */
  beside?: ReactNode;
  /** Stand at the far end of the title's line. */
  actions?: ReactNode;
  /** The content reaches the edges. */
  bare?: boolean;
  children?: ReactNode;
}

export function Page({ title, parent, beside, actions, bare, children }: Frame & { parent?: { title: string; to: string } }) {
  useEffect(() => {
    document.title = `${title} · Runnel`;
  }, [title]);
  return (
    <>
      <header className="page-head">
        {parent && (
          <>
            <Link className="parent" to={parent.to}>
              {parent.title}
            </Link>
            <ChevronRight className="muted" />
          </>
        )}
        <h1 className="clip">{title}</h1>
        {beside}
        <div className="grow" />
        {actions}
      </header>
      <div className="page-body" data-bare={bare || undefined}>
        {children}
      </div>
    </>
  );
}

export function Section({ title, beside, actions, bare, className = "", children }: Frame & { className?: string }) {
  const id = useId();
  return (
    <section className={`section ${className}`} aria-labelledby={id} data-bare={bare || undefined}>
      <header>
        <h2 id={id}>{title}</h2>
        {beside}
        <div className="grow" />
        {actions}
      </header>
      <div className="stack">{children}</div>
    </section>
  );
}
