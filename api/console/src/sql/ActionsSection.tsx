import { useQuery } from "@tanstack/react-query";
import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import type { JsonObject } from "../api/json";
import { typesQuery } from "../api/queries";
import { ActionForm } from "../forms/ActionForm";
import { sameName } from "../forms/values";
import type { Column } from "../streams/columns";
import { Button, IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Dialog } from "../ui/Dialog";
import { Loaded } from "../ui/Loaded";
import { Notice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { type Action, type Draft, newAction } from "./draft";
import styles from "./sql.module.css";
import type { Check } from "./useCheck";

interface Props {
  draft: Draft;
  onChange: (actions: Action[]) => void;
  fault: Check["action"];
  rows?: readonly JsonObject[];
  fields: readonly Column[];
}

export function ActionsSection({ draft, onChange, fault, rows, fields }: Props) {
  const { id, actions } = draft;
  const types = useQuery(typesQuery("sinks"));
  const [isChoosing, setChoosing] = useState(false);
  const [added, setAdded] = useState<number>();

  const add = (type: string) => {
    const action = newAction(type, draft);
    onChange([...actions, action]);
    setAdded(action.key);
    setChoosing(false);
  };
  const remove = async (action: Action) => {
    const question = { title: `Remove the ${action.type} action?`, text: "Its settings will be lost.", verb: "Remove" };
    if (Object.keys(action.props).length === 0 || (await confirm(question)))
      onChange(actions.filter((other) => other !== action));
  };
  const addButton = (
    <Button icon={Plus} onClick={() => setChoosing(true)}>
      Add action
    </Button>
  );
  return (
    <Section title="Actions" actions={addButton} bare>
      {fault && fault.key === undefined && (
        <div className={styles.action}>
          <Notice tone="bad">{fault.message}</Notice>
        </div>
      )}
      <Loaded query={types}>
        {(known) =>
          actions.map((action, index) => {
            const type = known.find(({ name }) => sameName(name, action.type)) ?? {
              name: action.type,
              about: "",
              properties: [],
            };
            const label = `Action ${index + 1}: ${action.type}`;
            return (
              <div
                key={action.key}
                ref={action.key === added ? focusFirstInput : undefined}
                className={styles.action}
                role="group"
                aria-label={label}
              >
                <div className="row">
                  <h3>{action.type}</h3>
                  <span className="grow clip muted">{type.about}</span>
                  <IconButton icon={Trash2} label={`Remove action ${index + 1}`} onClick={() => void remove(action)} />
                </div>
                <ActionForm
                  type={type}
                  value={action.props}
                  onChange={(props) => onChange(actions.with(index, { ...action, props }))}
                  rule={id}
                  rows={rows}
                  fields={fields}
                />
                {fault?.key === action.key && <Notice tone="bad">{fault.message}</Notice>}
              </div>
            );
          })
        }
      </Loaded>
      {isChoosing && <TypeChoice types={types.data ?? []} onChoose={add} onCancel={() => setChoosing(false)} />}
    </Section>
  );
}

function focusFirstInput(action: HTMLElement | null) {
  // The dialog gives the focus back as it closes, which must come first.
  setTimeout(() => (action?.querySelector<HTMLElement>("input") ?? action?.querySelector("button"))?.focus());
}

const usualFirst = ["file", "mqtt", "rest", "sql", "kafka"];

function TypeChoice({
  types,
  onChoose,
  onCancel,
}: {
  types: Schemas["Connector"][];
  onChoose: (type: string) => void;
  onCancel: () => void;
}) {
  const rank = (name: string) => (usualFirst.includes(name) ? usualFirst.indexOf(name) : usualFirst.length);
  return (
    <Dialog title="Where do the results go?" onCancel={onCancel} actions={<Button onClick={onCancel}>Cancel</Button>}>
      <div className={styles.types}>
        {types
          .toSorted((a, b) => rank(a.name) - rank(b.name))
          .map(({ name, about }) => (
            <button key={name} type="button" onClick={() => onChoose(name)}>
              <strong>{name}</strong> <span className="muted">{about}</span>
            </button>
          ))}
      </div>
    </Dialog>
  );
}
