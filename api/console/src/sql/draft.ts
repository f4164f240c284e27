import { asText, type JsonObject, listOf, objectOf, writeJson } from "../api/json";
import { unlessEmpty, valueOf, withValue } from "../forms/values";
import { sqlName } from "../streams/quote";

export interface Action {
  /** Tells it from the others while the list changes. */
  key: number;
  type: string;
  props: JsonObject;
}

/** The parts of a rule that the editor shows. */
export interface Draft {
  id: string;
  name: string;
  tags: unknown;
  sql: string;
  actions: Action[];
  options: JsonObject;
}

let nextKey = 0;
const fileOf = (id: string, count = 1) => `${id}${count > 1 ? `_${count}` : ""}.jsonl`;

export function firstRule(stream: string, takenIds: ReadonlySet<string>): JsonObject {
  let count = 1;
  while (takenIds.has(`rule${count}`)) count++;
  const id = `rule${count}`;
  return { id, sql: `SELECT *\nFROM ${sqlName(stream)}`, actions: [{ file: { path: fileOf(id) } }] };
}

export function newAction(type: string, { id, actions }: Pick<Draft, "id" | "actions">): Action {
  let count = 1;
  while (actions.some(({ props }) => valueOf(props, "path") === fileOf(id, count))) count++;
  return { key: nextKey++, type, props: type === "file" ? { path: fileOf(id, count) } : {} };
}

/** A file that was named after the rule goes on being so. */
export function withId(draft: Draft, id: string): Draft {
  const follow = (action: Action) =>
    action.props.path === fileOf(draft.id) ? { ...action, props: { ...action.props, path: fileOf(id) } } : action;
  return { ...draft, id, actions: draft.actions.map(follow) };
}

export function draftOf(rule: JsonObject): Draft {
  const text = (name: string) => asText(valueOf(rule, name) ?? "");
  return {
    id: text("id"),
    name: text("name"),
    tags: valueOf(rule, "tags"),
    sql: text("sql"),
    // One item of the list may hold actions of several types.
    actions: listOf(valueOf(rule, "actions"))
      .flatMap((item) => Object.entries(objectOf(item)))
      .map(([type, props]) => ({ key: nextKey++, type, props: objectOf(props) })),
    options: objectOf(valueOf(rule, "options")),
  };
}

export const partsOf = (draft: Draft) => ({
  id: draft.id,
  name: draft.name || undefined,
  tags: draft.tags,
  sql: draft.sql,
  actions: draft.actions.map(({ type, props }) => ({ [type]: props })),
  options: unlessEmpty(draft.options),
});

/** The rule with the parts that the user has changed. All else stays exactly as it came. */
export function ruleOf(start: JsonObject, draft: Draft): JsonObject {
  const before: JsonObject = partsOf(draftOf(start));
  return Object.entries(partsOf(draft))
    .filter(([name, value]) => writeJson(value) !== writeJson(before[name]))
    .reduce((rule, [name, value]) => withValue(rule, name, value), start);
}

export function idFault(id: string, takenIds?: ReadonlySet<string>): string | undefined {
  if (!id) return "A rule needs an id.";
  if (takenIds?.has(id)) return "There is a rule with this id already.";
  return /^[\p{L}\p{N}\p{M}_-]+$/u.test(id) ? undefined : "Use only letters, digits, _ and -.";
}
