import { CircleStop, Play } from "lucide-react";
import { useTransition } from "react";
import { api, reply, type Schemas } from "../api/client";
import { act } from "../api/useChange";
import { Button, IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { countOf } from "../ui/format";

export const startRule = (id: string) => act(api.POST("/rules/{id}/start", { params: { path: { id } } }), `${id} is running.`);

/** Asks first if the rule is held up, since a stop then gives up the messages that wait for it. */
export async function stopRule(id: string) {
  const params = { path: { id } };
  // If this fails, so will the stop, which says why.
  const now = await reply(api.GET("/rules/{id}/steps", { params })).catch(() => undefined);
  if (now?.message && now.lag > 0) {
    const text = `It is held up, and ${countOf(now.lag, "message")} would be given up. To keep them, edit the rule instead.`;
    if (!(await confirm({ title: `Stop ${id}?`, text, verb: "Stop" }))) return false;
  }
  return act(api.POST("/rules/{id}/stop", { params }), `${id} is stopped.`);
}

export function RunButton({ id, status, brief }: { id: string; status: Schemas["State"]; brief?: boolean }) {
  const [busy, during] = useTransition();
  const [verb, icon, command] = status === "running" ? ["Stop", CircleStop, stopRule] : ["Start", Play, startRule];
  const run = async () => {
    await command(id);
  };
  const shared = { icon, busy, onClick: () => during(run) };
  return brief ? <IconButton label={`${verb} ${id}`} {...shared} /> : <Button {...shared}>{verb}</Button>;
}
