import { EventSourceParserStream } from "eventsource-parser/stream";
import { useEffect, useState } from "react";
import { api, messageOf, reply, type Schemas } from "./client";
import { type JsonObject, parseJson } from "./json";
import { pollMs } from "./queries";

export interface Arrival<T> {
  /** Counts up, as a key for lists. */
  serial: number;
  /** When the page got it, in Unix milliseconds. */
  time: number;
  value: T;
}

export interface Tapped<T> {
  /** The latest, oldest first. */
  arrivals: Arrival<T>[];
  /** How many were passed over. */
  missed: number;
  problem?: string;
  /** A file or the like has been read to its end. */
  hasEnded?: boolean;
}

/** Events a second. People read no faster, and the daemon has other work. */
const rate = 20;
const mostKept = 200;
const paintMs = 250;
const nothing = { arrivals: [], missed: 0 };

/** Why a tap ends that would only give the same again. */
const endOfInput = "the input has ended";

type Source = "stream" | "table" | "rule";

function open(source: Source, name: string, node: string | undefined, signal: AbortSignal) {
  const common = { parseAs: "stream", signal } as const;
  return source !== "rule"
    ? reply(api.GET(`/${source}s/{name}/tap`, { ...common, params: { path: { name }, query: { rate } } }))
    : reply(api.GET("/rules/{id}/tap", { ...common, params: { path: { id: name }, query: { rate, node } } }));
}

/** Follows a tap while it is wanted, and opens it again whenever it is cut off. */
function useTap<T>(source: Source, name: string, node: string | undefined, wanted: boolean): Tapped<T> {
  const key = [source, name, node].join("\n");
  const [shown, setShown] = useState<Tapped<T> & { key?: string }>(nothing);

  useEffect(() => {
    if (!wanted) return;
    const stop = new AbortController();
    let fresh: Arrival<T>[] = [];
    let missed = 0;
    let problem: string | undefined;
    let hasEnded = false;

    const follow = async () => {
      const events = (await open(source, name, node, stop.signal))
        ?.pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream());
      problem = undefined;
      await events?.pipeTo(
        new WritableStream({
          write({ event, data }) {
            if (event === "missed") missed += Number(data);
            else if (event === "end" && data === endOfInput) hasEnded = true;
            else if (event === "end" && source !== "rule") problem = data;
            if (event) return;
            // A result is an array of rows.
            const values = ([parseJson(data)].flat() as T[]).slice(-mostKept);
            fresh = [...fresh, ...values.map((value) => ({ serial: nextSerial++, time: Date.now(), value }))].slice(-mostKept);
          },
        }),
      );
    };
    const isOn = () => !stop.signal.aborted && !hasEnded;
    void (async () => {
      while (isOn()) {
        await follow().catch((error: unknown) => (problem = messageOf(error)));
        await new Promise((resume) => setTimeout(resume, pollMs / 2));
      }
    })();

    const painter = setInterval(() => {
      const news = { arrivals: fresh, missed, problem, hasEnded };
      [fresh, missed] = [[], 0];
      setShown((old) => {
        const kept: Tapped<T> = old.key === key ? old : nothing;
        if (news.arrivals.length + news.missed === 0 && news.problem === kept.problem && news.hasEnded === Boolean(kept.hasEnded))
          return old;
        const arrivals = [...kept.arrivals, ...news.arrivals].slice(-mostKept);
        return { ...news, key, arrivals, missed: kept.missed + news.missed };
      });
    }, paintMs);
    return () => {
      stop.abort();
      clearInterval(painter);
    };
  }, [source, name, node, key, wanted]);

  return shown.key === key ? shown : nothing;
}

let nextSerial = 0;

export const useStreamTap = (stream: string, wanted = true, noun: "stream" | "table" = "stream") =>
  useTap<Schemas["TappedMessage"]>(noun, stream, undefined, wanted);

/** Without a node, these are the rule's results. */
export const useRuleTap = (rule: string, node?: string, wanted = true) => useTap<JsonObject>("rule", rule, node, wanted);
