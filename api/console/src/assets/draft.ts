import type { Schemas } from "../api/client";
import { asText } from "../api/json";
import type { PropertyType } from "./values";

export type Model = Schemas["Model"];
export type Task = NonNullable<Model["tasks"]>[string];
export type Side = "inputs" | "outputs";

export type PropertyDraft = NonNullable<Model["properties"]>[string] & { key: number; name: string };

/** It binds each param to the key of a property, so that the property can be renamed. */
export interface TaskDraft extends Omit<Task, Side>, Record<Side, ReadonlyMap<string, number>> {
  key: number;
  name: string;
}

/** A model as the form holds it, with lists, since names are empty or the same while they are typed. */
export interface Draft extends Omit<Model, "properties" | "tasks"> {
  name: string;
  properties: PropertyDraft[];
  tasks: TaskDraft[];
}

let lastKey = 0;

export const newProperty = (): PropertyDraft => ({ key: ++lastKey, name: "", type: "DOUBLE" });
export const newTask = (): TaskDraft => ({ key: ++lastKey, name: "", flow: "", inputs: new Map(), outputs: new Map() });
export const newDraft = (): Draft => ({ name: "", properties: [newProperty()], tasks: [] });

export function draftOf(name: string, model: Model): Draft {
  const properties = Object.entries(model.properties ?? {}).map(([name, property]) => ({ ...property, name, key: ++lastKey }));
  const keys = new Map(properties.map(({ name, key }) => [name, key]));
  const bind = (bound?: Record<string, string> | null) =>
    new Map(Object.entries(bound ?? {}).map(([param, to]) => [param, keys.get(to) ?? 0]));
  const tasks = Object.entries(model.tasks ?? {}).map(([name, task]) => ({
    ...task,
    name,
    key: ++lastKey,
    inputs: bind(task.inputs),
    outputs: bind(task.outputs),
  }));
  return { ...model, name, properties, tasks };
}

/** Rows that were added and left untouched are no part of the model. */
function filledIn({ properties, tasks }: Draft) {
  return {
    properties: properties.filter(({ name, unit, description }) => name || unit || description),
    tasks: tasks.filter(({ name, flow }) => name || flow),
  };
}

export function modelOf(draft: Draft): Model {
  const { properties, tasks } = filledIn(draft);
  const names = new Map(properties.map(({ key, name }) => [key, name]));
  const bind = (bound: TaskDraft[Side]) =>
    Object.fromEntries([...bound].flatMap(([param, key]) => (names.has(key) ? [[param, names.get(key) ?? ""]] : [])));
  return {
    ...draft,
    properties: Object.fromEntries(properties.map(({ name, ...rest }) => [name, { ...rest, key: undefined }])),
    tasks: Object.fromEntries(
      tasks.map(({ name, ...rest }) => [
        name,
        { ...rest, key: undefined, inputs: bind(rest.inputs), outputs: bind(rest.outputs) },
      ]),
    ),
  };
}

/** What the daemon would not see, since an object has each name once. */
export function faultOf(draft: Draft): string | undefined {
  for (const [what, items] of Object.entries(filledIn(draft))) {
    const names = items.map(({ name }) => name);
    const twice = names.find((name, i) => name && names.indexOf(name) < i);
    if (twice) return `Two ${what} are named ${twice}.`;
  }
  return undefined;
}

/** The properties whose values the assets would lose. */
export function forgotten(stored: Model, draft: Draft): string[] {
  return Object.entries(stored.properties ?? {})
    .filter(([name, { type }]) => !draft.properties.some((kept) => kept.name === name && kept.type === type))
    .map(([name]) => name);
}

/** The type of each param of a flow's asset inputs or outputs. */
export function portsOf(flow: Schemas["Flow"], side: Side): Map<string, PropertyType> {
  return new Map(
    Object.values(flow.graph.nodes)
      .filter(({ type, nodeType }) => nodeType === "asset" && type === (side === "inputs" ? "source" : "sink"))
      .map(({ props }) => [asText(props?.param), asText(props?.paramType).toUpperCase() as PropertyType]),
  );
}
