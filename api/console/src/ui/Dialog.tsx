import { type ReactNode, useEffect, useId, useRef } from "react";

interface Props {
  title: string;
  wide?: boolean;
  /** Called on Escape. Without it, the dialog stays. */
  onCancel?: () => void;
  /** Called on Enter, and by an action of the type submit. */
  onSubmit?: () => void;
  actions: ReactNode;
  children?: ReactNode;
}

/** Is open for as long as it is rendered. */
export function Dialog({ title, wide, onCancel, onSubmit, actions, children }: Props) {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      className="dialog"
      data-wide={wide}
      aria-labelledby={id}
      onCancel={(event) => {
        if (event.target !== event.currentTarget) return; // a file input's
        event.preventDefault();
        onCancel?.();
      }}
      // A browser closes it on a second Escape, whatever the page says.
      onClose={(event) => event.currentTarget.showModal()}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        <h2 id={id}>{title}</h2>
        <div className="stack">{children}</div>
        <footer>{actions}</footer>
      </form>
    </dialog>
  );
}
