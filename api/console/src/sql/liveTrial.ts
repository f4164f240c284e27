import { EventSourceParserStream } from "eventsource-parser/stream";
import { api, reply, type Schemas } from "../api/client";
import { isObject, type JsonObject, parseJson } from "../api/json";

/**
 * Runs a statement on live messages until the signal or the daemon ends it.
 * A preview would give its rows only at its end, and cannot outlast a long window.
 */
export async function runLive(
  body: { sql: string; options: JsonObject },
  signal: AbortSignal,
  take: (news: Schemas["Previewed"]) => void,
) {
  const params = { path: { id: (await reply(api.POST("/ruletest", { body }))).id } };
  // One that is not deleted ends by itself.
  const end = () => void api.DELETE("/ruletest/{id}", { params, keepalive: true }).catch(() => undefined);
  addEventListener("pagehide", end);
  try {
    await api.POST("/ruletest/{id}/start", { params, signal });
    const events = await reply(api.GET("/test/{id}", { params, signal, parseAs: "stream" }));
    await events
      ?.pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .pipeTo(
        new WritableStream({
          write({ event, data }) {
            if (event === "lost") take({ rows: [], failures: [{ place: "", error: data }] });
            else if (!event) take({ rows: [parseJson(data)].flat().filter(isObject), failures: [] });
          },
        }),
        { signal },
      );
  } finally {
    removeEventListener("pagehide", end);
    end();
  }
}
