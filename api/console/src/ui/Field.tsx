import { type ReactNode, useId } from "react";

/** What ties an input to its label, hint and error. */
export interface Control {
  id: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

interface Props {
  label: ReactNode;
  hint?: ReactNode;
  error?: string;
  children: (control: Control) => ReactNode;
}

export function Field({ label, hint, error, children }: Props) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": `${id}-error ${id}-hint`, "aria-invalid": Boolean(error) })}
      {error && (
        <small id={`${id}-error`} role="alert">
          {error}
        </small>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}
