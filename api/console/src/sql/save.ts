import { api, Refused, reply } from "../api/client";
import { type JsonObject, writeJson } from "../api/json";
import { valueOf, withValue } from "../forms/values";
import { confirm } from "../ui/confirm";

const withoutState = (rule: JsonObject) => writeJson(withValue(rule, "triggered", undefined));

/** Replaces a rule, which stays running or stopped as it is now. It returns false if the user thinks better of it. */
export async function replaceRule(id: string, start: JsonObject, rule: JsonObject): Promise<boolean> {
  const params = { path: { id } };
  const now = await reply(api.GET("/rules/{id}", { params })).catch((error: unknown) => {
    if (error instanceof Refused && error.status === 404) return start;
    throw error;
  });
  const question = {
    title: "Replace the newer version?",
    text: "This rule has been changed elsewhere since you opened it. Those changes will be lost.",
    verb: "Replace",
  };
  if (withoutState(now) !== withoutState(start) && !(await confirm(question))) return false;
  await api.PUT("/rules/{id}", { params, body: withValue(rule, "triggered", valueOf(now, "triggered")) });
  return true;
}

export async function createRule(rule: JsonObject, starts: boolean): Promise<boolean> {
  await api.POST("/rules", { body: starts ? rule : { ...rule, triggered: false } });
  return true;
}
