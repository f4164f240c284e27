import { Plus, X } from "lucide-react";
import { useState } from "react";
import { type JsonObject, objectOf } from "../../api/json";
import { useStore } from "../../api/store";
import { valueOf } from "../../forms/values";
import { Button, IconButton } from "../../ui/Button";
import { setHead } from "../model/edits";
import type { Session } from "../model/session";
import { HeadField } from "./HeadField";
import styles from "./Panel.module.css";
import { lessParam, ParamInput } from "./Params";

export function SubflowSettings({ session, name }: { session: Session; name?: string }) {
  const params = objectOf(valueOf(useStore(session).drawing.head, "params"));
  const [fresh, setFresh] = useState("");
  const set = (next: JsonObject, topic?: string) => session.edit((drawing) => setHead(drawing, "params", next), topic);
  const canAdd = /^[\w.]+$/.test(fresh) && !Object.hasOwn(params, fresh);
  return (
    <>
      <div className={styles.part}>
        <HeadField session={session} name="name" label="Name" hint="It cannot be changed once the flow is saved." fixed={name} />
        <HeadField session={session} name="description" label="Description" />
        {name !== undefined && <p className="muted">Saving changes every rule and task that uses this flow.</p>}
      </div>
      <div className={styles.part}>
        <h3>Parameters</h3>
        <p className="muted">
          Write <code>{"${name}"}</code> in a node’s settings. A name has letters, digits and _. One without a default must be
          given.
        </p>
        {Object.entries(params).map(([param, preset]) => (
          <div key={param} className={styles.param}>
            <code className="clip">{param}</code>
            <ParamInput
              label={`Default of ${param}`}
              placeholder="No default"
              value={preset}
              onChange={(next) => set({ ...params, [param]: next ?? null }, `param ${param}`)}
            />
            <IconButton icon={X} label={`Remove ${param}`} onClick={() => set(lessParam(params, param))} />
          </div>
        ))}
        <form
          className="row"
          onSubmit={(event) => {
            event.preventDefault();
            if (!canAdd) return;
            set({ ...params, [fresh]: null });
            setFresh("");
          }}
        >
          <input
            className="grow"
            aria-label="New parameter"
            placeholder="New parameter"
            aria-invalid={fresh !== "" && !canAdd}
            value={fresh}
            onChange={(event) => setFresh(event.target.value)}
          />
          <Button type="submit" icon={Plus} busy={!canAdd}>
            Add
          </Button>
        </form>
      </div>
    </>
  );
}
