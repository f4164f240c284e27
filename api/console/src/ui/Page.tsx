import { ChevronRight } from "lucide-react";
import { memo, type ReactNode, useEffect, useId } from "react";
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

/** Kept from rendering again for the same reason as LinkButton. */
const Parent = memo(function Parent({ title, to }: { title: string; to: string }) {
  return (
    <>
      <Link className="parent clip" to={to}>
        {title}
      </Link>
      <ChevronRight className="muted" />
    </>
  );
});

export function Page({ title, parent, beside, actions, bare, children }: Frame & { parent?: { title: string; to: string } }) {
  useEffect(() => {
    document.title = `${title} · Runnel`;
  }, [title]);
  return (
    <>
      <header className="page-head">
        <div className="row">
          {parent && <Parent {...parent} />}
          <h1 className="clip" title={title}>
            {title}
          </h1>
          {beside}
        </div>
        <div className="row">{actions}</div>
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
