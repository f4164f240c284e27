import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, link, Refused, setToken } from "../api/client";
import { refresh, usageQuery } from "../api/queries";
import { useStore } from "../api/store";
import { useChange } from "../api/useChange";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Notice } from "../ui/Notice";
import styles from "./Shell.module.css";

/** Shows a lost connection and asks for the token, over the page, so that unsaved work stays. */
export function LinkWatch() {
  const state = useStore(link);
  useQuery({ ...usageQuery, notifyOnChangeProps: [] }); // the heartbeat, on every page

  useEffect(() => {
    if (state !== "up") return () => void refresh();
  }, [state]);

  if (state === "locked") return <TokenPrompt />;
  if (state === "up") return null;
  return (
    <div className={styles.banner}>
      <Notice tone="warn">The connection to the daemon is lost. Trying again; what you see may be out of date.</Notice>
    </div>
  );
}

function TokenPrompt() {
  const [text, setText] = useState("");
  const unlock = useChange(() => {
    setToken(text.trim());
    return api.GET("/ping");
  });
  const error = unlock.error instanceof Refused ? "That is not the daemon's token." : unlock.error?.message;
  return (
    <Dialog
      title="This daemon needs its token"
      onSubmit={() => unlock.mutate()}
      actions={
        <Button kind="primary" type="submit" busy={unlock.isPending}>
          Unlock
        </Button>
      }
    >
      <Field label="Token" hint="It is the setting token, or RUNNEL_TOKEN. This tab keeps it until it is closed." error={error}>
        {(control) => (
          <input
            {...control}
            type="password"
            autoComplete="current-password"
            required
            value={text}
            onChange={(e) => setText(e.target.value)}
          />
        )}
      </Field>
    </Dialog>
  );
}
