import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { asText } from "../api/json";
import { useChange } from "../api/useChange";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { formatTime } from "../ui/format";
import { ErrorNotice } from "../ui/Notice";
import { readValue, typeNames } from "./values";

export function SetValueDialog({ asset: { id = "", properties }, onClose }: { asset: Schemas["Asset"]; onClose: () => void }) {
  const all = new Map(Object.entries(properties ?? {}));
  const [name, setName] = useState([...all.keys()][0] ?? "");
  const [text, setText] = useState("");
  const { type = "STRING", unit, value, time } = all.get(name) ?? {};
  const set = useChange(async () =>
    api.POST("/assets/{id}/properties", { params: { path: { id } }, body: { [name]: readValue(text, type) } }),
  );
  return (
    <Dialog
      title={`Set a value of ${id}`}
      onCancel={onClose}
      onSubmit={() => set.mutate(undefined, { onSuccess: onClose })}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button kind="primary" type="submit" busy={set.isPending}>
            Set
          </Button>
        </>
      }
    >
      <Field label="Property" hint={time ? `Set at ${formatTime(time)} to: ${asText(value)}` : "It has not been set."}>
        {(control) => (
          <select {...control} value={name} onChange={(e) => setName(e.target.value)}>
            {[...all.keys()].map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        )}
      </Field>
      <Field label="Value" hint={`${typeNames[type]}${unit ? `, in ${unit}` : ""}. The tasks that read it run at once.`}>
        {(control) => (
          <input
            {...control}
            className="mono"
            autoCapitalize="off"
            autoComplete="off"
            value={text}
            onChange={(e) => setText(e.target.value)}
          />
        )}
      </Field>
      <ErrorNotice lead="Not set" error={set.error} />
    </Dialog>
  );
}
