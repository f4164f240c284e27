import { type ReactNode, useState } from "react";
import type { Schemas } from "../api/client";
import { type JsonObject, writeJson } from "../api/json";
import { useChange } from "../api/useChange";
import { PropertiesForm } from "../forms/PropertiesForm";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { ErrorNotice } from "../ui/Notice";
import { useUnsavedWork } from "../ui/useUnsavedWork";
import { inheriting } from "./sources";

export interface Named {
  name: string;
  props: JsonObject;
}

interface Props {
  title: string;
  type: Schemas["Connector"];
  stored?: Named;
  /** What holds where these say nothing. */
  inherited?: JsonObject;
  suggestions?: Record<string, string[]>;
  save: (settings: Named) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Edits a connector's properties under a name: a confKey, or a named connection. */
export function SettingsDialog({ title, type, stored, inherited, suggestions, save, onClose, children }: Props) {
  const [first] = useState(stored ?? { name: "", props: {} });
  const [work, setWork] = useState(first);
  const saving = useChange(save);
  const isUnsaved = writeJson(work) !== writeJson(first);
  useUnsavedWork(isUnsaved);
  const cancel = async () => {
    const question = { title: "Close without saving?", text: "Your changes to these settings will be lost.", verb: "Close" };
    if (!isUnsaved || (await confirm(question))) onClose();
  };
  return (
    <Dialog
      wide
      title={title}
      onCancel={() => void cancel()}
      onSubmit={() => saving.mutate(work, { onSuccess: onClose })}
      actions={
        <>
          {/* Beside the button, since the form may have been scrolled. */}
          <div className="grow">
            <ErrorNotice lead="Not saved" error={saving.error} />
          </div>
          <Button onClick={() => void cancel()}>Cancel</Button>
          <Button kind="primary" type="submit" busy={saving.isPending}>
            Save
          </Button>
        </>
      }
    >
      <p className="muted">{children}</p>
      {!stored && (
        <Field label="Name">
          {(control) => (
            <input
              {...control}
              required
              autoCapitalize="off"
              autoComplete="off"
              spellCheck={false}
              value={work.name}
              onChange={(e) => setWork({ ...work, name: e.target.value })}
            />
          )}
        </Field>
      )}
      <PropertiesForm
        properties={inheriting(type.properties, work.props, inherited)}
        suggestions={suggestions}
        value={work.props}
        onChange={(props) => setWork({ ...work, props })}
      />
    </Dialog>
  );
}
