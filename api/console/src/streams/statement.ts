import type { Schemas } from "../api/client";
import { asText, type JsonObject } from "../api/json";
import type { Noun } from "./queries";
import { sqlName, sqlText } from "./quote";

/** A CREATE statement as the form holds it. */
export interface Draft {
  noun: Noun;
  name: string;
  columns: { name: string; type: string }[];
  /** By the names that REST has for them, such as confKey for CONF_KEY. */
  options: JsonObject;
}

export const columnTypes = ["FLOAT", "BIGINT", "STRING", "BOOLEAN", "DATETIME", "BYTEA"];

export const newDraft: Draft = {
  noun: "stream",
  name: "",
  columns: [],
  options: { datasource: "", type: "mqtt", format: "json" },
};

export const defaultType = (noun: Noun) => (noun === "table" ? "file" : "mqtt");

const keywordOf = (option: string) => option.replace(/[A-Z]/g, "_$&").toUpperCase();

/** Stands for the name until there is one. */
export const noName = "…";

export function writeStatement({ noun, name, columns, options }: Draft): string {
  const declared = columns.filter((column) => column.name).map((column) => `\n  ${sqlName(column.name)} ${column.type}`);
  const given = Object.entries(options)
    .filter(([, value]) => asText(value) !== "")
    .map(([option, value]) => `\n  ${keywordOf(option)}=${sqlText(asText(value))}`);
  const list = (items: string[]) => `(${items.join(",")}${items.length > 0 ? "\n" : ""})`;
  return `CREATE ${noun.toUpperCase()} ${name ? sqlName(name) : noName} ${list(declared)} WITH ${list(given)}`;
}

/** What the statement cannot say, and the daemon would so not be asked about. */
export function faultOf({ name, columns }: Draft): string | undefined {
  const odd = [name, ...columns.map((column) => column.name)].find((each) => each.includes("`"));
  return odd && `A name cannot have a backtick, as ${odd} does.`;
}

const name = "`[^`\\r\\n]+`|[\\p{L}_][\\p{L}\\p{Nd}\\p{M}_]*";
const blank = "(?:\\s|--.*\\n|/\\*(?:[^*]|\\*(?!/))*\\*/)*";
// Of the escapes, only those whose sign an input can hold.
const text = (quote: string) => `${quote}(?:[^${quote}\\\\\\r\\n]|\\\\["'\\\\t])*${quote}`;
const head = new RegExp(`^${blank}CREATE\\b${blank}(STREAM|TABLE)\\b${blank}(${name})?`, "iu");
const whole = new RegExp(
  `^\\s*CREATE\\s+(?:STREAM|TABLE)\\b\\s*(?:${name}|${noName})\\s*\\(([^()]*)\\)\\s*WITH\\s*\\((.*)\\)\\s*;?\\s*$`,
  "isu",
);
const column = new RegExp(`\\s*(${name})\\s+(${columnTypes.join("|")})\\s*(?:,|$)`, "giuy");
const option = new RegExp(`\\s*(\\w+)\\s*=\\s*(${text('"')}|${text("'")})\\s*(?:,|$)`, "guy");

const unquoteName = (written: string) => written.replaceAll("`", "");
const unquoteText = (written: string) =>
  written.slice(1, -1).replace(/\\(.)/g, (_, sign: string) => (sign === "t" ? "\t" : sign));

/** What a statement would create, as far as its start tells. */
export function subjectOf(statement: string): { noun: Noun; name: string } {
  const [, noun = "", name = ""] = head.exec(statement) ?? [];
  return { noun: noun.toLowerCase() === "table" ? "table" : "stream", name: unquoteName(name) };
}

/** The two parts of each item, if the list has nothing else. */
function pairsIn(list: string, item: RegExp): [string, string][] | undefined {
  if (list.replace(item, "").trim() !== "") return undefined;
  return [...list.matchAll(item)].map(([, first = "", second = ""]) => [first, second]);
}

function optionValue(written: string, { type }: Schemas["Property"]): unknown {
  if (type === "boolean") return /^(true|false)$/i.test(written) ? written.toLowerCase() === "true" : undefined;
  if (type === "integer") return /^\d{1,15}$/.test(written) ? Number(written) : undefined;
  return written;
}

/** Gives nothing for a statement of which the form would lose something, such as a comment, a nested type or a DEFAULT. */
export function readStatement(statement: string, known: readonly Schemas["Property"][]): Draft | undefined {
  const parts = whole.exec(statement);
  const [columns, given] = [pairsIn(parts?.[1] ?? "", column), pairsIn(parts?.[2] ?? "", option)];
  if (!parts || !columns || !given) return undefined;
  const options = new Map<string, unknown>();
  for (const [key, written] of given) {
    const property = known.find((each) => keywordOf(each.name) === key.toUpperCase());
    const value = property && optionValue(unquoteText(written), property);
    if (!property || value === undefined || options.has(property.name)) return undefined;
    options.set(property.name, value);
  }
  return {
    ...subjectOf(statement),
    columns: columns.map(([name, type]) => ({ name: unquoteName(name), type: type.toUpperCase() })),
    options: Object.fromEntries(options),
  };
}
