import type { ModelAccess, Seat } from "@council/config";
import { NO_TOKENS } from "../cost.ts";
import { faultOf, retryDelay } from "../faults.ts";
import type { Billed } from "../paid-call.ts";
import { SeatFault } from "../request.ts";
import type { Ending } from "../route.ts";

export const OPENAI_URL = "https://api.openai.com/v1";

/** A person is waiting for `doctor`. */
export const CHECK_TIMEOUT_MS = 15_000;

/** What both SDKs are told. The queue does the retrying, and a redirect would carry the key to another host. */
export function clientOptions(seat: Seat): {
  maxRetries: 0;
  timeout: number;
  logLevel: "off";
  fetchOptions: { redirect: "manual" };
} {
  return { maxRetries: 0, timeout: seat.timeoutSeconds * 1000, logLevel: "off", fetchOptions: { redirect: "manual" } };
}

/** No option stops the SDKs from adding the headers in ANTHROPIC_CUSTOM_HEADERS and OPENAI_CUSTOM_HEADERS. */
export function withoutAmbientHeaders<Client extends object>(client: Client): Client {
  Object.assign(Reflect.get(client, "_options") as object, { defaultHeaders: undefined });
  return client;
}

export function requireKey(access: ModelAccess, variable: string): string {
  if (access.key === null) throw new SeatFault("seat", `${variable} is not set.`);
  return access.key;
}

/** Failures before a request has left, for which nothing is owed. */
const NEVER_SENT =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|CONNECT_TIMEOUT|CERT|ERR_SSL|ERR_TLS|UNABLE_TO_VERIFY|bad port/;

/** Reads an error of either SDK. Both give `status` and `headers` when the vendor answered. */
export function failureOf(error: unknown): Billed<Ending> {
  const { status, headers, message } = error as { status?: number; headers?: Headers; message: string };
  if (status !== undefined) {
    const delay = headers ? retryDelay(status, headers, Date.now()) : null;
    return { result: faultOf(status, message.replace(/^\d+ /, ""), delay), tokens: NO_TOKENS };
  }
  const causes = causesOf(error);
  if (NEVER_SENT.test(causes)) {
    return { result: new SeatFault("passing", `No connection to the vendor: ${causes}`), tokens: NO_TOKENS };
  }
  // An error inside a stream has no status.
  const fault = faultOf(null, causes, null);
  const unexplained = fault instanceof SeatFault && fault.kind === "passing";
  return { result: unexplained ? new SeatFault("unfinished", `The answer broke off: ${causes}`) : fault, tokens: null };
}

function causesOf(error: unknown): string {
  if (!(error instanceof Error)) return "";
  const { code } = error as { code?: string };
  return [error.message, code, causesOf(error.cause)].filter(Boolean).join(" ");
}

/** Asks a free endpoint, and throws a `SeatFault` unless it answers well. Gives the answer's text. */
export async function checkEndpoint(url: string, headers: Record<string, string>): Promise<string> {
  try {
    const response = await fetch(url, { headers, redirect: "manual", signal: AbortSignal.timeout(CHECK_TIMEOUT_MS) });
    const text = await response.text();
    if (!response.ok) throw Object.assign(new Error(text), { status: response.status });
    return text;
  } catch (error) {
    const { result } = failureOf(error);
    throw result instanceof SeatFault
      ? result
      : new SeatFault("seat", `The vendor rejected the check: ${causesOf(error)}`);
  }
}

export function under(baseUrl: string, path: string): string {
  return `${baseUrl.replace(/\/$/, "")}/${path}`;
}
