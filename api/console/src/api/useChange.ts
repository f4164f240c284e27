import { useMutation } from "@tanstack/react-query";
import { messageOf } from "./client";
import { refresh } from "./queries";
import { toast } from "../ui/toast";

/** A call that changes the daemon. A form shows its `error` beside the work that was refused. */
export function useChange<Input = void, Output = unknown>(call: (input: Input) => Promise<Output>) {
  return useMutation({ mutationFn: call, onSuccess: () => void refresh() });
}

/** Makes a change that has no form, and says how it went. It returns whether it was made. */
export async function act(call: Promise<unknown>, done: string): Promise<boolean> {
  try {
    await call;
    toast(done);
    return true;
  } catch (error) {
    toast(messageOf(error), "bad");
    return false;
  } finally {
    void refresh();
  }
}
