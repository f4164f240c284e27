import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { refusalOf } from "../api/client";
import { writeJson } from "../api/json";
import { useStore } from "../api/store";
import { valueOf } from "../forms/values";
import { useSettled } from "../ui/useSettled";
import { useUnsavedWork } from "../ui/useUnsavedWork";
import { type Drawing, graphText, meaningOf } from "./model/drawing";
import { Session } from "./model/session";
import { type Verdicts, verdictsOf } from "./model/verdicts";

const wholeText = (drawing: Drawing) =>
  graphText(drawing) +
  writeJson([drawing.head, drawing.nodes.map(({ position, rest }) => [position?.x, position?.y, valueOf(rest, "ui")])]);

/** A flow that is being edited, and the one that was opened or last saved. */
export function useDraft(open: () => Drawing) {
  const [saved, setSaved] = useState(open);
  const [session] = useState(() => new Session(saved));
  const { drawing } = useStore(session);
  const savedText = useMemo(() => wholeText(saved), [saved]);
  const isUnsaved = useMemo(() => wholeText(drawing) !== savedText, [drawing, savedText]);
  return { session, drawing, saved, setSaved, isUnsaved, leave: useUnsavedWork(isUnsaved) };
}

export interface Checked extends Verdicts {
  /** The verdicts are those of an earlier drawing. */
  isStale: boolean;
}

const noVerdicts: Verdicts = { nodes: new Map(), whole: [] };

/** Has the daemon check a drawing whenever the user pauses, unless only positions have changed. */
export function useChecked(
  drawing: Drawing,
  isStored: boolean,
  check: (flow: ReturnType<typeof meaningOf>, signal: AbortSignal) => Promise<unknown>,
): Checked {
  const key = useMemo(() => graphText(drawing) + writeJson([drawing.head, drawing.nodes.map(({ id }) => id)]), [drawing]);
  const settled = useSettled(useMemo(() => ({ key, drawing }), [key, drawing]));
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["flowCheck", settled.key],
    queryFn: async ({ signal }) => {
      const refused = await refusalOf(check(meaningOf(settled.drawing), signal));
      return verdictsOf(settled.drawing, refused?.refusal, isStored);
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const verdicts = error ? undefined : data;
  return { ...(verdicts ?? noVerdicts), isStale: !verdicts || isPlaceholderData || key !== settled.key };
}
