import type { Inputs } from "./useInputs";

/** Picks one of the streams of a join. */
export function InputChoice({ label, inputs: { names, chosen, choose } }: { label: string; inputs: Inputs }) {
  if (names.length < 2) return null;
  return (
    <select aria-label={label} value={chosen} onChange={(event) => choose(event.target.value)}>
      {names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
