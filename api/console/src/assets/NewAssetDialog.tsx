import { useState } from "react";
import { api } from "../api/client";
import { useChange } from "../api/useChange";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { ErrorNotice } from "../ui/Notice";

export function NewAssetDialog({
  model,
  onCreated,
  onClose,
}: {
  model: string;
  onCreated: (id: string) => void;
  onClose: () => void;
}) {
  const [id, setId] = useState("");
  const [description, setDescription] = useState("");
  const create = useChange(() => api.POST("/assets", { body: { id, model, description: description || undefined } }));
  const onSuccess = () => {
    onCreated(id);
    onClose();
  };
  return (
    <Dialog
      title="New asset"
      onCancel={onClose}
      onSubmit={() => create.mutate(undefined, { onSuccess })}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button kind="primary" type="submit" busy={create.isPending}>
            Create
          </Button>
        </>
      }
    >
      <Field label="Id" hint="Such as a serial number. Letters, digits and any of _ - . :">
        {(control) => (
          <input
            {...control}
            required
            autoCapitalize="off"
            autoComplete="off"
            spellCheck={false}
            value={id}
            onChange={(e) => setId(e.target.value)}
          />
        )}
      </Field>
      <Field label="Description">
        {(control) => <input {...control} value={description} onChange={(e) => setDescription(e.target.value)} />}
      </Field>
      <ErrorNotice lead="Not created" error={create.error} />
    </Dialog>
  );
}
