import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";

import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { asText } from "../api/json";
import { flowQuery, flowsQuery } from "../api/queries";
import { useTyped } from "../forms/useTyped";
import { readAny, showAny } from "../forms/values";
import { paths } from "../paths";
import { IconButton } from "../ui/Button";
import { Field } from "../ui/Field";
import { Loaded } from "../ui/Loaded";
import { Notice } from "../ui/Notice";
import styles from "./assets.module.css";
import { portsOf, type PropertyDraft, type Side, type TaskDraft } from "./draft";

interface Props {
  task: TaskDraft;
  properties: PropertyDraft[];
  onChange: (task: TaskDraft) => void;
}

export function TaskForm({ label, onRemove, ...props }: Props & { label: string; onRemove: () => void }) {
  const { task, onChange } = props;
  const flows = useQuery(flowsQuery).data;
  const flow = useQuery({ ...flowQuery(task.flow), enabled: task.flow !== "" });
  const chooseFlow = (name: string) =>
    onChange({ ...task, name: task.name || name, flow: name, params: undefined, inputs: new Map(), outputs: new Map() });
  return (
    <div className={`stack ${styles.task}`} role="group" aria-label={label}>
      <div className={styles.taskHead}>
        <Field label="Name">
          {(control) => (
            <input
              {...control}
              autoFocus={!task.name}
              value={task.name}
              onChange={(e) => onChange({ ...task, name: e.target.value })}
            />
          )}
        </Field>
        <Field label="Sub-flow">
          {(control) => (
            <select {...control} value={task.flow} onChange={(e) => chooseFlow(e.target.value)}>
              <option value="" disabled>
                Choose one
              </option>
              {flows?.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )}
        </Field>
        <IconButton icon={X} label="Remove task" onClick={onRemove} />
      </div>
      {flows?.length === 0 && (
        <Notice tone="info">
          There are no sub-flows yet. Save the model without this task, <Link to={paths.newSubflow}>draw a sub-flow</Link> with
          asset inputs and outputs, and come back.
        </Notice>
      )}
      {task.flow && <Loaded query={flow}>{(stored) => <Bindings key={task.flow} flow={stored} {...props} />}</Loaded>}
    </div>
  );
}

function Bindings({ flow, ...props }: Props & { flow: Schemas["Flow"] }) {
  const { task, onChange } = props;
  const params = new Map(Object.entries(task.params ?? {}));
  const setParam = (name: string, value: unknown) =>
    onChange({ ...task, params: Object.fromEntries(new Map(params).set(name, value)) });
  if (portsOf(flow, "inputs").size === 0)
    return <Notice tone="warn">This sub-flow has no asset input, so a task cannot run it.</Notice>;
  return (
    <div className={styles.bindings}>
      <Ports side="inputs" flow={flow} {...props} />
      <Ports side="outputs" flow={flow} {...props} />
      <div className="stack">
        {Object.entries(flow.params ?? {}).map(([name, preset]) => (
          <Param key={name} name={name} preset={preset} value={params.get(name)} onChange={(value) => setParam(name, value)} />
        ))}
      </div>
    </div>
  );
}

function Ports({ side, flow, task, properties, onChange }: Props & { side: Side; flow: Schemas["Flow"] }) {
  return (
    <div className="stack">
      {[...portsOf(flow, side)].map(([param, type]) => {
        const fitting = properties.filter((property) => property.name && property.type === type);
        const bound = fitting.find(({ key }) => key === task[side].get(param));
        return (
          <Field
            key={param}
            label={`${side === "inputs" ? "Input" : "Output"} ${param}`}
            hint={fitting.length > 0 && `${side === "inputs" ? "Reads" : "Sets"} a property of the type ${type}.`}
            error={fitting.length > 0 ? undefined : `Add a property of the type ${type} for it.`}
          >
            {(control) => (
              <select
                {...control}
                value={bound?.key ?? ""}
                onChange={(e) => onChange({ ...task, [side]: new Map(task[side]).set(param, Number(e.target.value)) })}
              >
                <option value="" disabled>
                  Choose a property
                </option>
                {fitting.map(({ key, name }) => (
                  <option key={key} value={key}>
                    {name}
                  </option>
                ))}
              </select>
            )}
          </Field>
        );
      })}
    </div>
  );
}

function Param({
  name,
  preset,
  value,
  onChange,
}: {
  name: string;
  preset: unknown;
  value: unknown;
  onChange: (value: unknown) => void;
}) {
  const isText = typeof preset === "string";
  const [text, change] = useTyped(value, onChange, isText ? asText(value) : showAny(value), (typed) =>
    isText && typed ? typed : readAny(typed),
  );
  return (
    <Field label={`Parameter ${name}`} hint={preset === null ? "Must be given." : "Leave it empty for the default."}>
      {(control) => (
        <input
          {...control}
          placeholder={preset === null ? "" : asText(preset)}
          value={text}
          onChange={(e) => change(e.target.value)}
        />
      )}
    </Field>
  );
}
