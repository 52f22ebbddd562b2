import { z } from "zod";
import { ForgeError } from "./forge.ts";

/** A merge is the slowest call: under a second as a rule, and far longer in a large repository. */
const CALL_DEADLINE_MS = 60_000;

/** GitHub asks for at least a minute when a rate limit names no time. */
const UNNAMED_WAIT_MS = 60_000;

/** A proxy's error page can be long, and the message ends up in logs and commit statuses. */
const MESSAGE_CHARACTERS = 300;

/** The `Date` header is cut to whole seconds. */
const DATE_PRECISION_MS = 1_000;

const NOT_MODIFIED = 304;

export interface Connection {
  /** For Octokit's `request.fetch`. */
  fetch: typeof fetch;
  /** The forge's clock. */
  now(): number;
}

/**
 * The only way out to a forge. Each call has a deadline and stays on the origin of `baseUrl`, whatever a `Link` says.
 * No redirect is followed: it means a wrong address, or a repository that has moved to a name nobody configured.
 */
export function connect(
  baseUrl: string,
  send: typeof fetch = fetch,
  deadlineMs: number = CALL_DEADLINE_MS,
): Connection {
  const { origin } = new URL(baseUrl);
  let skewMs = 0;

  /** Moves the clock only as far as an answer proves it wrong, so that it does not jitter with the header's rounding. */
  function setClock(response: Response, sentAt: number): void {
    const date = Date.parse(response.headers.get("date") ?? "");
    if (Number.isNaN(date)) return;
    skewMs = Math.min(Math.max(skewMs, date - Date.now()), date + DATE_PRECISION_MS - sentAt);
  }

  async function exchange(url: string, init: RequestInit): Promise<Response> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(new Error(`nothing came in ${deadlineMs / 1000} s`)), deadlineMs);
    try {
      const sentAt = Date.now();
      const response = await send(url, { ...init, redirect: "manual", signal: deadline.signal });
      setClock(response, sentAt);
      // Octokit takes a body that breaks off for an empty one, so it is read whole here, within the deadline.
      const body = response.ok ? await response.arrayBuffer() : withoutCredential(await response.text(), init);
      const { status, statusText, headers } = response;
      const whole = new Response(response.body === null || body === "" ? null : body, { status, statusText, headers });
      return Object.defineProperty(whole, "url", { value: url });
    } catch (error) {
      throw new ForgeError(`no answer: ${withoutCredential(rootMessage(error), init)}`, null);
    } finally {
      clearTimeout(timer);
    }
  }

  async function guardedFetch(input: string | URL | Request, init: RequestInit = {}): Promise<Response> {
    const url = new URL(String(input));
    if (url.origin !== origin) throw new ForgeError(`not sent, since ${url.origin} is not the forge's address`, null);
    const response = await exchange(url.href, init);
    if (response.status >= 300 && response.status < 400 && response.status !== NOT_MODIFIED) {
      const advice = "check the forge's address, and whether the repository was renamed";
      throw new ForgeError(`${response.status} redirect, which is not followed; ${advice}`, response.status);
    }
    return response;
  }

  return { fetch: guardedFetch, now: (): number => Date.now() + skewMs };
}

const octokitFailure = z.object({
  message: z.string(),
  cause: z.unknown().optional(),
  request: z.object({ method: z.string(), url: z.string() }),
  response: z.object({ status: z.number(), headers: z.record(z.string(), z.unknown()) }).optional(),
});

/** Keeps the call, the status and the forge's words, and drops the request that Octokit's error carries. */
export function toForgeError(error: unknown): ForgeError {
  if (error instanceof ForgeError) return error;
  const failure = octokitFailure.safeParse(error);
  if (!failure.success) return new ForgeError(oneLine(rootMessage(error)), null);
  const { message, cause, request, response } = failure.data;
  const call = `${request.method} ${new URL(request.url).pathname}`;
  // Octokit reports a call that got no answer as a 500.
  if (response === undefined) {
    return new ForgeError(`${call}: ${oneLine(message)}`, cause instanceof ForgeError ? cause.status : null);
  }
  const wait = rateLimitWait(response.status, response.headers, message);
  return new ForgeError(`${call}: ${response.status} ${oneLine(message)}`.trim(), response.status, wait);
}

/** Checks an answer's shape. `call` names it in the error. */
export function parseAnswer<Schema extends z.ZodType>(schema: Schema, data: unknown, call: string): z.output<Schema> {
  const answer = schema.safeParse(data);
  if (answer.success) return answer.data;
  throw new ForgeError(`${call}: unexpected answer: ${oneLine(z.prettifyError(answer.error))}`, null);
}

/** Whether the forge turned a call down with one of `statuses`. A rate limit can share a status, and is no refusal. */
function isRefusal(error: unknown, statuses: number[]): error is ForgeError {
  return error instanceof ForgeError && error.retryInMs === null && statuses.includes(error.status ?? 0);
}

/** Null when the call succeeds. Any failure but a refusal with one of `statuses` is thrown. */
export async function refusalOf(call: Promise<unknown>, statuses: number[]): Promise<ForgeError | null> {
  try {
    await call;
    return null;
  } catch (error) {
    if (isRefusal(error, statuses)) return error;
    throw error;
  }
}

/** For `catch`: gives `value` when the forge refused with one of `statuses`, and throws anything else again. */
export function onRefusal<const Value>(statuses: number[], value: Value): (error: unknown) => Value {
  return (error) => {
    if (isRefusal(error, statuses)) return value;
    throw error;
  };
}

function rateLimitWait(status: number, headers: Record<string, unknown>, message: string): number | null {
  if (status !== 403 && status !== 429) return null;
  const retryAfter = Number(headers["retry-after"]);
  if (retryAfter >= 0) return retryAfter * 1000;
  const untilReset = Number(headers["x-ratelimit-reset"]) * 1000 - Date.parse(String(headers.date));
  if (headers["x-ratelimit-remaining"] === "0" && untilReset >= 0) return untilReset + DATE_PRECISION_MS;
  return status === 429 || /rate limit/i.test(message) ? UNNAMED_WAIT_MS : null;
}

/** Gitea repeats a token that it does not know in its 401, and `fetch` repeats a header value that it rejects. */
function withoutCredential(text: string, init: RequestInit): string {
  const headers = init.headers instanceof Headers ? Object.fromEntries(init.headers) : init.headers;
  const authorization = headers !== undefined && "authorization" in headers ? String(headers.authorization) : "";
  const credential = authorization.replace(/^\w+ /, "").trim();
  return credential === "" ? text : text.replaceAll(credential, "[redacted]");
}

function rootMessage(error: unknown): string {
  if (error instanceof AggregateError) return rootMessage(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? rootMessage(error.cause) : error.message;
}

function oneLine(text: string): string {
  return text.slice(0, MESSAGE_CHARACTERS).replaceAll(/\s+/g, " ").trim();
}
