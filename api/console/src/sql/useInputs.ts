import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { JsonObject } from "../api/json";
import { streamsQuery, tablesQuery } from "../api/queries";
import type { Column } from "../streams/columns";
import { sqlName } from "../streams/quote";
import { useStreamColumns } from "../streams/useStreamColumns";
import { useSettled } from "../ui/useSettled";

export interface Inputs {
  /** The streams and tables that a statement reads. */
  names: string[];
  /** The one of them whose fields and samples are on show. */
  chosen?: string;
  choose: (name: string) => void;
  isTable: (name: string) => boolean;
  /** What goes before a field of the chosen one, in a join. */
  prefix: string;
  columns: Column[];
  rows: JsonObject[];
  /** For completion. */
  fields: Column[];
}

const name = "(`[^`]+`|[\\p{L}\\p{N}_]+)";
const clause = new RegExp(`\\b(?:from|join)\\s+${name}(?:\\s+as\\s+${name})?`, "giu");
const textOrComment = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|--.*|\/\*[^]*?\*\//g;

/** The alias of each name after FROM or JOIN. The daemon names them only once the statement is sound. */
function aliasesIn(sql: string): Map<string, string | undefined> {
  const found = sql.replace(textOrComment, " ").matchAll(clause);
  return new Map([...found].map(([, input = "", alias]) => [input.replaceAll("`", ""), alias]));
}

export function useInputs(sql: string): Inputs {
  const streams = useQuery(streamsQuery).data ?? [];
  const tables = useQuery(tablesQuery).data ?? [];
  const isTable = (input: string) => tables.some((table) => table.name === input);
  const aliases = aliasesIn(useSettled(sql));
  const read = [...aliases.keys()].filter((input) => isTable(input) || streams.some((stream) => stream.name === input));

  // While a statement is rewritten from its start, it is still about the same streams.
  const [names, setNames] = useState(read);
  if (read.length > 0 && read.join() !== names.join()) setNames(read);
  const [picked, choose] = useState<string>();
  const chosen = names.find((input) => input === picked) ?? names[0];

  // Two at a time, since each may hold a connection.
  const first = useStreamColumns(names[0]);
  const second = useStreamColumns(chosen === names[0] ? names[1] : chosen);
  const fields = [...new Map([...first.columns, ...second.columns].map((column) => [column.path, column])).values()];
  const prefix = chosen && names.length > 1 ? `${aliases.get(chosen) ?? sqlName(chosen)}.` : "";
  return { names, chosen, choose, isTable, prefix, fields, ...(chosen === names[0] ? first : second) };
}
