import { useEffect, useRef, useState } from "react";
import { api, messageOf, reply, type Schemas } from "../api/client";
import type { JsonObject } from "../api/json";
import { parseSamples } from "../forms/samples";
import { runLive } from "./liveTrial";

export const mostResults = 100;

export interface Outcome extends Readonly<Schemas["Previewed"]> {
  /** The statement that was tried. */
  sql: string;
  isLive: boolean;
  isRunning: boolean;
  error?: Error;
}

/** The text of the samples for each stream. */
export type Pasted = [stream: string, text: string][];

function samplesOf(pasted: Pasted) {
  const parse = ([stream, text]: Pasted[number]): [string, JsonObject[]] => {
    try {
      return [stream, parseSamples(text)];
    } catch (error) {
      throw new Error(`the rows of ${stream} cannot be read. ${messageOf(error)}`, { cause: error });
    }
  };
  const samples = pasted.map(parse).filter(([, rows]) => rows.length > 0);
  if (samples.length === 0) throw new Error("paste at least one row first.");
  return Object.fromEntries(samples);
}

/** Tries a statement, which writes nothing. Without pasted rows it reads live ones. */
export function useTrial() {
  const [outcome, setOutcome] = useState<Outcome>();
  const current = useRef<AbortController>(null);
  useEffect(() => () => current.current?.abort(), []);

  const run = async (sql: string, options: JsonObject, pasted?: Pasted) => {
    current.current?.abort();
    const own = (current.current = new AbortController());
    const { signal } = own;
    let shown: Outcome = { sql, isLive: !pasted, isRunning: true, rows: [], failures: [] };
    const show = (change: Partial<Outcome>) => {
      shown = { ...shown, ...change };
      if (current.current === own) setOutcome(shown);
    };
    const take = ({ rows, failures }: Schemas["Previewed"]) => {
      show({ rows: [...shown.rows, ...rows].slice(0, mostResults), failures: [...shown.failures, ...failures] });
      if (shown.rows.length === mostResults || shown.failures.length >= mostResults) own.abort();
    };
    show({});
    try {
      if (!pasted) await runLive({ sql, options }, signal, take);
      else
        take(
          await reply(
            api.POST("/rules/preview", { body: { sql, options, samples: samplesOf(pasted), limit: mostResults }, signal }),
          ),
        );
    } catch (error) {
      if (!signal.aborted) show({ error: new Error(messageOf(error)) });
    }
    show({ isRunning: false });
  };
  return { outcome, run, stop: () => current.current?.abort() };
}
