import { StreamLanguage, type StringStream } from "@codemirror/language";

/** What may stand in an expression. */
export const expressionWords =
  "AND,OR,NOT,IN,BETWEEN,LIKE,IS NULL,IS NOT NULL,CASE,WHEN,THEN,ELSE,END,AS,OVER,PARTITION BY".split(",");
export const clauseWords =
  "SELECT,FROM,WHERE,GROUP BY,HAVING,ORDER BY,ASC,DESC,LIMIT,JOIN,INNER JOIN,LEFT JOIN,RIGHT JOIN,FULL JOIN,CROSS JOIN,ON,FILTER,EXCEPT,REPLACE,INVISIBLE".split(
    ",",
  );
const definitionWords = "CREATE STREAM TABLE WITH BIGINT FLOAT STRING BOOLEAN DATETIME BYTEA ARRAY STRUCT DEFAULT";
const keywords = new Set([...expressionWords, ...clauseWords, definitionWords].join(" ").split(" "));

const units = "The units are dd, hh, mi, ss and ms.";

/** Each with its arguments as a snippet. */
export const windows = [
  { name: "TUMBLINGWINDOW", args: "${1:ss}, ${2:10}", signature: "(unit, size)", doc: `One period after another. ${units}` },
  {
    name: "HOPPINGWINDOW",
    args: "${1:ss}, ${2:60}, ${3:10}",
    signature: "(unit, size, hop)",
    doc: `The latest period, at each hop. ${units}`,
  },
  { name: "SLIDINGWINDOW", args: "${1:ss}, ${2:10}", signature: "(unit, size)", doc: `The period up to each row. ${units}` },
  {
    name: "SESSIONWINDOW",
    args: "${1:ss}, ${2:600}, ${3:30}",
    signature: "(unit, longest, timeout)",
    doc: `Rows up to a silence longer than the timeout. ${units}`,
  },
  { name: "COUNTWINDOW", args: "${1:n}", signature: "(n[, every])", doc: "The last n rows." },
  {
    name: "STATEWINDOW",
    args: "${1:begin}, ${2:emit}",
    signature: "(begin[, emit])",
    doc: "From a row that passes begin to the next that passes emit.",
  },
];

const leadingName = /^[\p{L}_][\p{L}\p{N}_]*/u;

/** What ends the comment or text that a line has left open. */
interface State {
  closer?: string;
}

function skipToCloser(line: StringStream, state: State, closer: string) {
  state.closer = closer;
  while (state.closer && !line.eol()) {
    if (line.match(closer)) state.closer = undefined;
    else if (line.next() === "\\" && closer !== "*/") line.next();
  }
  return closer === "*/" ? "comment" : "string";
}

function token(line: StringStream, state: State): string | null {
  if (state.closer) return skipToCloser(line, state, state.closer);
  if (line.match(/^--.*/)) return "comment";
  if (line.match("/*")) return skipToCloser(line, state, "*/");
  if (line.match(/^["']/)) return skipToCloser(line, state, line.current());
  if (line.match(/^`[^`]*`?/)) return "variableName";
  if (line.match(/^\d+(\.\d*)?(e[+-]?\d+)?/i)) return "number";
  if (!line.match(leadingName)) {
    line.next();
    return null;
  }
  const word = line.current().toUpperCase();
  if (line.string[line.start - 1] === ".") return "variableName";
  if (word === "TRUE" || word === "FALSE") return "bool";
  if (keywords.has(word) || windows.some(({ name }) => name === word)) return "keyword";
  return line.peek() === "(" ? "variableName.function" : "variableName";
}

export const dialect = StreamLanguage.define<State>({
  startState: () => ({}),
  token,
  languageData: { commentTokens: { line: "--" }, closeBrackets: { brackets: ["(", "[", "'", '"'] } },
});
