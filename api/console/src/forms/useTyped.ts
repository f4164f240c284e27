import { useState } from "react";
import { writeJson } from "../api/json";

/**
 * What the user has typed, which may say more than the value that it gives, as "1." does.
 * It yields to a value that comes from elsewhere.
 */
export function useTyped<Draft>(
  value: unknown,
  onChange: (value: unknown) => void,
  shown: Draft,
  read: (draft: Draft) => unknown,
): [Draft, (draft: Draft) => void] {
  const [typed, setTyped] = useState<{ draft: Draft; gives: string }>();
  // A list holds an emptied item as "".
  const print = (given: unknown) => (given === "" ? "" : writeJson(given));
  const change = (draft: Draft) => {
    const next = read(draft);
    setTyped({ draft, gives: print(next) });
    if (writeJson(next) !== writeJson(value)) onChange(next);
  };
  return [typed?.gives === print(value) ? typed.draft : shown, change];
}
