import type { LucideIcon } from "lucide-react";
import { type ComponentProps, memo } from "react";
import { Link, type LinkProps } from "react-router";

interface Look {
  kind?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
}

type ButtonProps = Look &
  ComponentProps<"button"> & {
    /** Ignores presses, but keeps the focus, which a disabled button would lose. */
    busy?: boolean;
  };

export function Button({ kind, icon: Icon, busy, onClick, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className="button"
      data-kind={kind}
      aria-disabled={busy}
      onClick={busy ? (e) => e.preventDefault() : onClick}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { label: string; icon: LucideIcon }) {
  return <Button kind="quiet" data-icon-only aria-label={label} title={label} {...rest} />;
}

/** The router searches the whole document whenever it renders a link, which an editor would have it do at each key. */
export const LinkButton = memo(function LinkButton({ kind, icon: Icon, children, ...rest }: Look & LinkProps) {
  return (
    <Link className="button" data-kind={kind} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
});
