import { type Completion, type CompletionSource, snippetCompletion } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { Schemas } from "../api/client";
import { writeJson } from "../api/json";
import { functionsQuery, queryClient, streamsQuery, tablesQuery } from "../api/queries";
import type { Column } from "../streams/columns";
import { sqlName } from "../streams/quote";
import { clauseWords, expressionWords, windows } from "./dialect";

const longestExample = 120;
const namesFreshMs = 10_000;
/** A name or a path as far as it has been typed. */
const typedPath = /(?:[\p{L}\p{N}_.]|`[^`]*`)*(?:`[^`]*)?$/u;

// While what is typed stays one of these, the list is narrowed at once, and Enter never finds it busy.
const word = /^[\p{L}\p{N}_]*$/u;
const dotted = /^[\p{L}\p{N}_.]+$/u;

/** The card beside the list. */
function card(...lines: [tag: "code" | "p", text: string][]) {
  return () => {
    const holder = document.createElement("div");
    for (const [tag, text] of lines) holder.appendChild(document.createElement(tag)).textContent = text;
    return holder;
  };
}

function ofField({ path, type, example }: Column): Completion {
  const info =
    example === undefined ? undefined : card(["p", "For example"], ["code", writeJson(example).slice(0, longestExample)]);
  return { label: path, type: "field", detail: type, info, boost: 3 };
}

function ofFunction({
  name,
  aliases = [],
  signature,
  doc,
  args,
  example,
  gives,
}: Schemas["FunctionFamily"]["functions"][number]) {
  const info = card(["code", signature], ["p", doc], ["code", gives ? `${example} → ${gives}` : example]);
  const detail = signature.slice(name.length);
  return [name, ...aliases].map((label) =>
    snippetCompletion(args.length > 0 ? `${label}(\${})\${}` : `${label}()`, { label, type: "function", detail, info }),
  );
}

const ofKeyword = (label: string): Completion => ({ label, type: "keyword", boost: 1 });

const windowOptions = windows.map(({ name, args, signature, doc }) =>
  snippetCompletion(`${name}(${args})\${}`, {
    label: name,
    type: "keyword",
    detail: signature,
    info: card(["p", doc]),
    boost: 2,
  }),
);

async function inputs(): Promise<Completion[]> {
  const named = async (query: typeof streamsQuery, detail: string) =>
    (await queryClient.query({ ...query, staleTime: namesFreshMs }).catch(() => [])).map(({ name }) => ({
      label: name,
      apply: sqlName(name),
      type: "stream",
      detail,
    }));
  return (await Promise.all([named(streamsQuery, "stream"), named(tablesQuery, "table")])).flat();
}

async function functions(): Promise<Completion[]> {
  const families = await queryClient.query(functionsQuery).catch(() => []);
  return families.flatMap((family) => family.functions.flatMap(ofFunction));
}

/** Completes a statement, or an expression, which has no clauses. */
export function completeSql(fields: () => readonly Column[], isExpression: boolean): CompletionSource {
  return async ({ state, pos, explicit }) => {
    if (/string|comment|number/.test(syntaxTree(state).resolveInner(pos, -1).name)) return null;
    const line = state.doc.lineAt(pos);
    // Names that are closed are blanked, so that the last backtick of one is not taken to open another.
    const masked = line.text.slice(0, pos - line.from).replace(/`[^`]*`/g, (name) => "_".repeat(name.length));
    const from = pos - (typedPath.exec(masked.slice(-200))?.[0].length ?? 0);
    const before = state.sliceDoc(Math.max(0, from - 200), from);
    if (/\b(from|join)\s+$/i.test(before)) return { from, validFor: word, options: await inputs() };
    if ((from === pos && !explicit) || /\bas\s+$/i.test(before)) return null;

    const columns = fields().map(ofField);
    const typed = state.sliceDoc(from, pos);
    const dot = typed.indexOf(".") + 1;
    if (dot > 0) {
      const isPath = columns.some(({ label }) => label.startsWith(typed.slice(0, dot)));
      return { from: isPath ? from : from + dot, validFor: dotted, options: columns }; // or else it starts with a stream
    }
    const words = [...expressionWords, ...(isExpression ? [] : clauseWords), "TRUE", "FALSE"].map(ofKeyword);
    const isGrouping = /\bgroup\s+by\b/i.test(state.sliceDoc(0, from));
    return {
      from,
      validFor: word,
      options: [...columns, ...words, ...(isGrouping ? windowOptions : []), ...(await functions())],
    };
  };
}
