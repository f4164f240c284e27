import createClient from "openapi-fetch";
import { isObject, parseJson, writeJson } from "./json";
import type { components, paths } from "./schema";
import { Store } from "./store";

export type Schemas = components["schemas"];

/** Whether the daemon answers, and takes our token. */
export const link = new Store<"up" | "lost" | "locked">("up");

/** The daemon's answer to a request that it has turned down. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    readonly refusal: Schemas["Refusal"],
  ) {
    super(refusal.message);
  }
}

/** A refusal of what was asked. One for want of the token is the shell's to deal with. */
export const isRefusal = (error: unknown): error is Refused => error instanceof Refused && error.status !== 401;

/** Why the daemon turns a call down, if it does. */
export async function refusalOf(call: Promise<unknown>): Promise<Refused | undefined> {
  try {
    await call;
    return undefined;
  } catch (error) {
    if (isRefusal(error)) return error;
    throw error;
  }
}

export class Unreachable extends Error {
  constructor() {
    super("The daemon did not answer. Try again once it does.");
  }
}

// The token lasts as long as the tab, since a tablet on a plant floor is shared.
const tokenKey = "runnel.token";
export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;
export const setToken = (token: string) => sessionStorage.setItem(tokenKey, token);
export const forgetToken = () => sessionStorage.removeItem(tokenKey);

/** What a proxy in front of the daemon says when the daemon is gone. */
const gatewayStatuses = [502, 504];

async function send(request: Request): Promise<Response> {
  const lost = () => {
    request.signal.throwIfAborted();
    link.set("lost");
    throw new Unreachable();
  };
  const token = sessionStorage.getItem(tokenKey);
  // A header takes bytes, and the daemon compares those of UTF-8.
  if (token !== null) request.headers.set("Authorization", `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`);
  const response = await fetch(request).catch(lost);
  if (gatewayStatuses.includes(response.status)) lost();
  link.set(response.status === 401 ? "locked" : "up");

  const type = response.headers.get("Content-Type") ?? "";
  if (type.startsWith("text/event-stream")) return response;
  const text = await response.text().catch(lost);
  const body = type.startsWith("application/json") ? parseJson(text) : text;
  // The daemon's own words are about a header.
  if (response.status === 401)
    throw new Refused(401, { error: 0, message: "The daemon wanted its token. Try again once that is given." });
  if (!response.ok) {
    const hasMessage = isObject(body) && "message" in body;
    throw new Refused(
      response.status,
      hasMessage ? (body as Schemas["Refusal"]) : { error: 0, message: text || response.statusText },
    );
  }
  // Given any length but 0, the client leaves the parsing to json(). Its own would round numbers, and fail on a sentence.
  return Object.assign(new Response(text, { headers: { "Content-Length": "1" } }), {
    json: () => Promise.resolve(body),
  });
}

/** The REST API, which is one folder up from the page. A call that fails throws Refused or Unreachable. */
export const api = createClient<paths>({
  baseUrl: new URL("..", location.href).href,
  headers: { Accept: "application/json" },
  bodySerializer: (body) => (typeof body === "string" ? body : writeJson(body)),
  fetch: send,
});

/** The body of a call's reply. */
export async function reply<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
