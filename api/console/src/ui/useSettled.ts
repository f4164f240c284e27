import { useEffect, useState } from "react";

const pauseMs = 300;

/** The value as it was when the user last paused. It must be the same object from one render to the next, unless it changed. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), pauseMs);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
