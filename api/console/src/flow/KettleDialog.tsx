import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { objectOf } from "../api/json";
import { api, Refused, reply } from "../api/client";
import { valueOf, withValue } from "../forms/values";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { ErrorNotice, Notice } from "../ui/Notice";
import { type Drawing, readDrawing } from "./model/drawing";
import { faultsIn, parametersOf } from "./model/kettle";

interface Props {
  drawing: Drawing;
  isNew: boolean;
  onImport: (next: Drawing) => void;
  onCancel: () => void;
}

/** The translation under the head of the rule that is open, with the options that it needs. */
function within({ head }: Drawing, translated: Drawing, isNew: boolean): Drawing {
  const options = { ...objectOf(valueOf(head, "options")), ...objectOf(translated.head.options) };
  const named = isNew && !valueOf(head, "id") ? withValue(head, "id", translated.head.id) : head;
  return { ...translated, head: Object.keys(options).length > 0 ? withValue(named, "options", options) : named };
}

export function KettleDialog({ drawing, isNew, onImport, onCancel }: Props) {
  const [values, setValues] = useState<ReadonlyMap<string, string>>(new Map());
  const file = useMutation({
    mutationFn: async (chosen: File) => {
      const bytes = await chosen.arrayBuffer();
      return { bytes, parameters: [...parametersOf(bytes)] };
    },
  });
  const translate = useMutation({
    mutationFn: (bytes: ArrayBuffer) =>
      reply(
        api.POST("/kettle/translate", {
          body: "",
          // The bytes go as they are, since the file declares its own encoding.
          bodySerializer: () => bytes,
          headers: { "Content-Type": "application/xml" },
          querySerializer: () => new URLSearchParams([...values].filter(([, value]) => value !== "")).toString(),
        }),
      ),
  });
  const submit = () => {
    if (file.data && !translate.isPending)
      translate.mutate(file.data.bytes, { onSuccess: (rule) => onImport(within(drawing, readDrawing(rule), isNew)) });
  };
  const choose = (chosen?: File) => {
    setValues(new Map());
    translate.reset();
    if (chosen) file.mutate(chosen);
    else file.reset();
  };
  return (
    <Dialog
      wide
      title="Import a Kettle transformation"
      onCancel={onCancel}
      onSubmit={submit}
      actions={
        <>
          <Button onClick={onCancel}>Cancel</Button>
          <Button kind="primary" type="submit" disabled={!file.data} busy={translate.isPending}>
            Import
          </Button>
        </>
      }
    >
      <Field
        label="File"
        hint="Its steps take the place of what is on the canvas. Undo brings that back."
        error={file.error?.message}
      >
        {(control) => <input {...control} type="file" accept=".ktr,.xml" onChange={(event) => choose(event.target.files?.[0])} />}
      </Field>
      {file.data && file.data.parameters.length > 0 && <h3>Parameters</h3>}
      {file.data?.parameters.map(([name, preset]) => (
        <Field key={name} label={name}>
          {(control) => (
            <input
              {...control}
              placeholder={preset}
              value={values.get(name) ?? ""}
              onChange={(event) => setValues(new Map(values).set(name, event.target.value))}
            />
          )}
        </Field>
      ))}
      {translate.error instanceof Refused ? (
        <Refusals message={translate.error.message} />
      ) : (
        <ErrorNotice error={translate.error} />
      )}
    </Dialog>
  );
}

function Refusals({ message }: { message: string }) {
  return (
    <>
      <Notice tone="bad">Nothing was imported, for these reasons.</Notice>
      <table className="table" aria-label="Refusals">
        <thead>
          <tr>
            <th className="number">Line</th>
            <th>Step</th>
            <th>Reason</th>
          </tr>
        </thead>
        <tbody>
          {faultsIn(message).map(({ line, step, reason }, i) => (
            <tr key={i}>
              <td className="number muted">{line}</td>
              <th scope="row">{step}</th>
              <td>{reason}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
