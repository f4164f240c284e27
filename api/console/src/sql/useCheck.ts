import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, refusalOf } from "../api/client";
import { type JsonObject, writeJson } from "../api/json";
import type { Fault } from "../editor/fault";
import { useSettled } from "../ui/useSettled";
import { type Draft, partsOf } from "./draft";

export interface Check {
  /** Whether the verdict is about the statement as it is now. */
  isCurrent: boolean;
  statement?: Fault;
  options?: string;
  /** A fault of the action with this key, or without one of them all. */
  action?: { key?: number; message: string };
}

const faultOf = async (body: JsonObject, signal: AbortSignal) =>
  (await refusalOf(api.POST("/rules/validate", { body, signal })))?.refusal;

/** The daemon tells only the first fault of a rule, so it is asked about the parts one by one. */
async function check(draft: Draft, storedId: string | undefined, signal: AbortSignal): Promise<Omit<Check, "isCurrent">> {
  const { sql, options, actions } = partsOf(draft);
  if (!sql.trim()) return { statement: { message: "Write a statement, such as SELECT * FROM a stream." } };
  const bare = { sql, actions: [{ nop: {} }] };
  const refusal = await faultOf({ ...bare, options }, signal);
  if (refusal?.message.startsWith("options: ")) return { options: refusal.message, statement: await faultOf(bare, signal) };
  if (refusal) return { statement: refusal };
  if (actions.length === 0) return { action: { message: "Add an action, to say where the results go." } };
  // With the id, the daemon finds the secrets behind the masks.
  const whole = await faultOf({ id: storedId, sql, options, actions }, signal);
  return { action: whole && { key: draft.actions[whole.action ?? -1]?.key, message: whole.message } };
}

/** What the daemon finds wrong with a draft, whenever the user pauses. */
export function useCheck(draft: Draft, storedId: string | undefined): Check {
  const settled = useSettled(draft);
  const { data } = useQuery({
    queryKey: ["check", storedId, writeJson([settled.sql, settled.options, settled.actions])],
    queryFn: async ({ signal }) => ({ sql: settled.sql, ...(await check(settled, storedId, signal)) }),
    placeholderData: keepPreviousData,
    structuralSharing: false,
    gcTime: 0,
  });
  const isCurrent = data?.sql === draft.sql;
  const statement = data?.statement && { message: data.statement.message, at: isCurrent ? data.statement.at : undefined };
  return { ...data, statement, isCurrent };
}
