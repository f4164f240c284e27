import { Pencil, Plus } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { Button, IconButton } from "../ui/Button";
import { Field } from "../ui/Field";
import { ConfKeyDialog } from "./ConfKeyDialog";
import { defaultKey, useSettings } from "./sources";

interface Props {
  source: Schemas["Connector"];
  /** The confKey, which is empty for the default. */
  chosen: string;
  onChoose: (key: string) => void;
}

/** Chooses a source's settings, or makes new ones. */
export function SettingsChoice({ source, chosen, onChoose }: Props) {
  const { keys, addressOf, broker } = useSettings(source.name);
  const [open, setOpen] = useState<"new" | "edit">();
  const key = chosen || defaultKey;
  const settings = keys.get(key);
  const isMqtt = source.name === "mqtt";
  const choose = (name: string) => onChoose(name === defaultKey ? "" : name);
  return (
    <>
      <Field
        label={isMqtt ? "Broker" : "Settings"}
        hint={
          isMqtt
            ? `The daemon's default broker is ${broker ?? "not known"}. Add settings to reach another, or to log in.`
            : "How and where the source reads. Several streams can share them."
        }
      >
        {(control) => (
          <div className="row">
            <select {...control} className="grow" value={key} onChange={(e) => choose(e.target.value)}>
              {[...new Set([defaultKey, ...keys.keys(), key])].map((name) => (
                <option key={name} value={name}>
                  {[name, addressOf(name)].filter(Boolean).join(" · ")}
                </option>
              ))}
            </select>
            <IconButton icon={Pencil} label="Edit these settings" disabled={!settings} onClick={() => setOpen("edit")} />
            <Button icon={Plus} onClick={() => setOpen("new")}>
              New settings
            </Button>
          </div>
        )}
      </Field>
      {open && (
        <ConfKeyDialog
          source={source}
          stored={open === "edit" && settings ? { name: key, props: settings } : undefined}
          onSaved={choose}
          onClose={() => setOpen(undefined)}
        />
      )}
    </>
  );
}
