import { useEffect, useEffectEvent } from "react";

const textField = 'input:not([type="checkbox"], [type="radio"]), textarea, [contenteditable="true"]';

/** Runs what a key is for, by names such as "Ctrl+z". A text field keeps its keys, but for those that mean nothing to it. */
export function useShortcuts(inText: Partial<Record<string, () => unknown>>, elsewhere: typeof inText = {}) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target instanceof Element ? event.target : document.body;
    if (event.altKey || document.querySelector("dialog[open]")) return;
    if (event.key === "Escape" && document.querySelector(".cm-tooltip-autocomplete")) return;
    const isCommand = event.ctrlKey || event.metaKey;
    const name = isCommand ? `Ctrl+${event.shiftKey ? "Shift+" : ""}${event.key.toLowerCase()}` : event.key;
    const run = inText[name] ?? (target.closest(textField) ? undefined : elsewhere[name]);
    if (!run) return;
    event.preventDefault();
    run();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    // Before the code editor, which takes Escape even when it has nothing to close.
    addEventListener("keydown", listener, true);
    return () => removeEventListener("keydown", listener, true);
  }, []);
}
