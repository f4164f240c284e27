import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useId, useState } from "react";
import { useParams } from "react-router";
import { api } from "../api/client";
import { parseJson, writeJson } from "../api/json";
import { forEditing, modelsQuery, queryClient } from "../api/queries";
import { useChange } from "../api/useChange";
import { useReplace } from "../api/useReplace";
import { paths } from "../paths";
import { Badge } from "../ui/Badge";
import { Button, LinkButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Field } from "../ui/Field";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice, Notice } from "../ui/Notice";
import { Page, Section } from "../ui/Page";
import { toast } from "../ui/toast";
import { useDryRun } from "../ui/useDryRun";
import { useUnsavedWork } from "../ui/useUnsavedWork";
import styles from "./assets.module.css";
import { type Draft, draftOf, faultOf, forgotten, type Model, modelOf, newDraft, newTask } from "./draft";
import { PropertyRows } from "./PropertyRows";
import { modelQuery } from "./queries";
import { TaskForm } from "./TaskForm";

export const NewModel = () => <Editor start={newDraft} />;

export function EditModel() {
  const { name = "" } = useParams();
  const stored = useQuery({ ...modelQuery(name), queryKey: ["modelToEdit", name], ...forEditing });
  return <Loaded query={stored}>{(model) => <Editor key={name} stored={model} start={() => draftOf(name, model)} />}</Loaded>;
}

const put = (body: Model, dryRun?: true) =>
  api.PUT("/models/{name}", { params: { path: { name: body.name ?? "" }, query: { dryRun } }, body });

function Editor({ stored, start }: { stored?: Model; start: () => Draft }) {
  const formId = useId();
  const [draft, setDraft] = useState(start);
  const model = modelOf(draft);
  const text = writeJson(model);
  const [first] = useState(text);
  const leave = useUnsavedWork(text !== first);

  const isTaken = useQuery(modelsQuery).data?.includes(draft.name) && !stored;
  const ownFault = isTaken ? `There is already a model named ${draft.name}.` : faultOf(draft);
  const isWorthChecking = !ownFault && draft.name !== "" && text !== first;
  const check = useDryRun("model", isWorthChecking ? text : undefined, (work) => put(parseJson(work) as Model, true));
  const problem = ownFault ?? check.refusal?.message;

  const replace = useReplace("model", stored, (name) => queryClient.query(modelQuery(name)));
  const save = useChange(async () => {
    if (ownFault) throw new Error(ownFault);
    return replace(draft.name, () => (stored ? put(model) : api.POST("/models", { body: model })));
  });
  const submit = async () => {
    const lost = stored && !problem ? forgotten(stored, draft) : [];
    const warning = `Every asset loses its value of ${lost.join(", ")}, since that is removed, renamed or has another type.`;
    if (lost.length > 0 && !(await confirm({ title: "Forget these values?", text: warning, verb: "Save and forget" }))) return;
    save.mutate(undefined, {
      onSuccess: (isSaved) => {
        if (!isSaved) return;
        toast(`The model ${draft.name} is ${stored ? "saved" : "created"}.`);
        void leave(paths.model(draft.name));
      },
    });
  };
  const change = (changed: Partial<Draft>) => {
    save.reset();
    setDraft({ ...draft, ...changed });
  };

  const back = stored ? { title: draft.name, to: paths.model(draft.name) } : { title: "Assets", to: paths.models };
  return (
    <Page
      title={stored ? "Edit model" : "New model"}
      parent={back}
      beside={check.isCurrent && !check.refusal && <Badge tone="good">Valid</Badge>}
      actions={
        <>
          <LinkButton to={back.to}>Cancel</LinkButton>
          <Button kind="primary" type="submit" form={formId} busy={save.isPending}>
            {stored ? "Save" : "Create"}
          </Button>
        </>
      }
    >
      <form
        id={formId}
        className={`stack ${styles.editor}`}
        autoCapitalize="off"
        autoComplete="off"
        spellCheck={false}
        onSubmit={(event) => {
          event.preventDefault();
          void submit();
        }}
      >
        <Section title="Model">
          <div className={styles.pair}>
            <Field label="Name">
              {(control) => (
                <input
                  {...control}
                  required
                  autoFocus={!stored}
                  disabled={Boolean(stored)}
                  placeholder="boiler"
                  value={draft.name}
                  onChange={(e) => change({ name: e.target.value })}
                />
              )}
            </Field>
            <Field label="Description">
              {(control) => (
                <input
                  {...control}
                  value={draft.description ?? ""}
                  onChange={(e) => change({ description: e.target.value || undefined })}
                />
              )}
            </Field>
          </div>
        </Section>
        <PropertyRows properties={draft.properties} onChange={(properties) => change({ properties })} />
        <Section
          title="Tasks"
          actions={
            <Button icon={Plus} onClick={() => change({ tasks: [...draft.tasks, newTask()] })}>
              Add task
            </Button>
          }
        >
          {draft.tasks.length === 0 && (
            <p className="muted">
              None. A task runs a sub-flow for each asset whenever one of its inputs changes, and sets other properties from the
              results.
            </p>
          )}
          {draft.tasks.map((task, i) => (
            <TaskForm
              key={task.key}
              label={`Task ${i + 1}`}
              task={task}
              properties={draft.properties}
              onChange={(next) => change({ tasks: draft.tasks.with(i, next) })}
              onRemove={() => change({ tasks: draft.tasks.toSpliced(i, 1) })}
            />
          ))}
        </Section>
        <div className={styles.verdict}>
          {save.error ? <ErrorNotice lead="Not saved" error={save.error} /> : problem && <Notice tone="bad">{problem}</Notice>}
        </div>
      </form>
    </Page>
  );
}
