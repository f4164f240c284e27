import { useRef } from "react";
import { confirm } from "../ui/confirm";
import { Refused } from "./client";
import { type JsonObject, writeJson } from "./json";

/** Starting or stopping a rule is no change to it. */
const contentOf = (stored: JsonObject) => writeJson({ ...stored, triggered: undefined });

/**
 * Gives an editor a way to save that asks first if what it opened has been changed elsewhere.
 * `write` gets what is stored now, if anything is. The result is false if the user thinks better of it.
 */
export function useReplace<T extends JsonObject>(noun: string, opened: T | undefined, read: (name: string) => Promise<T>) {
  const known = useRef(opened);
  return async (name: string, write: (now: T | undefined) => Promise<unknown>): Promise<boolean> => {
    const now = await read(name).catch((error: unknown) => {
      if (error instanceof Refused && error.status === 404) return undefined;
      throw error;
    });
    const question = {
      title: "Replace the newer version?",
      text: `This ${noun} has been changed elsewhere since you opened it. Those changes will be lost.`,
      verb: "Replace",
    };
    if (now && known.current && contentOf(now) !== contentOf(known.current) && !(await confirm(question))) return false;
    await write(now);
    // The daemon shows it otherwise than it was sent, with masks for one thing.
    known.current = await read(name).catch(() => known.current);
    return true;
  };
}
