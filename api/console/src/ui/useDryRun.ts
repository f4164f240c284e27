import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { refusalOf } from "../api/client";
import { useSettled } from "./useSettled";

/**
 * Has the daemon check some work whenever the user pauses. The work is undefined while it is not worth checking.
 * The last refusal stays until the next answer, so that it does not flicker, and `isCurrent` says whether it is about this work.
 */
export function useDryRun(kind: string, work: string | undefined, check: (work: string) => Promise<unknown>) {
  const settled = useSettled(work);
  const { data, isPlaceholderData } = useQuery({
    queryKey: ["dryRun", kind, settled],
    gcTime: 0,
    placeholderData: keepPreviousData,
    queryFn: async () => (settled === undefined ? null : ((await refusalOf(check(settled))) ?? null)),
  });
  const isWanted = work !== undefined;
  return {
    refusal: isWanted ? (data ?? null) : null,
    isCurrent: isWanted && settled === work && data !== undefined && !isPlaceholderData,
  };
}
