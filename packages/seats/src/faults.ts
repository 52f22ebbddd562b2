import { SeatFault } from "./request.ts";
import { type Ending, REFUSED, TOO_LARGE } from "./route.ts";

/** Vendors send these under several statuses, and the CLIs pass on only the words. */
const NO_CREDIT =
  /credit balance|insufficient[_ ](quota|balance|credit|funds)|quota exceeded|spend[_ ]limit|usage[_ ]limit|hit your .{0,20}limit/i;
const BAD_SETUP =
  /not logged in|(invalid|incorrect) (x-)?api[- ]key|api key not valid|invalid[_ ]model|model[_ ]not[_ ]found|not a valid model/i;
const TOO_LONG =
  /prompt[_ ]is[_ ]too[_ ]long|context[_ ](length|window|size|limit)|(input|request)[_ ]too[_ ]large|too[_ ]many[_ ]tokens/i;
const POLICY = /content[_ ](filter|policy|violation)|usage polic|moderation|flagged/i;

/** Whose fault it is that a vendor turned a request away. `status` is null where a CLI gave only words. */
export function faultOf(status: number | null, words: string, retryInMs: number | null): SeatFault | Ending {
  const said = status === null ? words : `${status} ${words}`;
  const seatFault = (cause: string): SeatFault => new SeatFault("seat", `${cause}: ${said}`, retryInMs);
  const passing = new SeatFault("passing", `The vendor is failing: ${said}`, retryInMs);
  if (status === 402 || NO_CREDIT.test(words)) return seatFault("No credit or allowance is left");
  if (status === 429) return seatFault("The vendor's rate limit is reached");
  if (status === 413 || TOO_LONG.test(words)) return TOO_LARGE;
  if (status !== null && (status >= 500 || status === 408 || status === 409)) return passing;
  if (status !== 401 && POLICY.test(words)) return REFUSED;
  if (status === 401 || status === 403) return seatFault("The key was refused");
  if (BAD_SETUP.test(words)) return seatFault("The seat's key or model is wrong");
  if (status === null) return passing;
  // Only this request may be at fault, and one pull request must not hold the seat's whole queue.
  if (status === 400 || status === 422) return { is: "declined", why: `The vendor rejected the request: ${said}` };
  return seatFault("The seat's model or address is wrong");
}

/** A header that asks for more is more likely wrong than right, and one refused call a day costs nothing. */
const LONGEST_WAIT_MS = 24 * 60 * 60 * 1000;

/** How long a vendor's headers ask to be left alone. */
export function retryDelay(status: number | null, headers: Headers, now: number): number | null {
  const delayIn = (name: string): number => delayUntil(headers.get(name) ?? "", now);
  const asked = [Number.parseFloat(headers.get("retry-after-ms") ?? ""), delayIn("retry-after")];
  const spent = [...headers.keys()].filter(
    (name) => /ratelimit.*-reset/.test(name) && !(Number(headers.get(name.replace("reset", "remaining"))) > 0),
  );
  const resets = [
    // A Claude subscription has a reset for each of its windows, and this one for the window that is full.
    delayIn("anthropic-ratelimit-unified-reset"),
    Math.max(...spent.map(delayIn).filter(Number.isFinite)),
    // A token limit can turn a large request away while some tokens remain.
    delayIn("x-ratelimit-reset-tokens"),
  ];
  // Resets come with every answer, and mean a wait only with a 429.
  const delay = [...asked, ...(status === 429 ? resets : [])].find(Number.isFinite);
  return delay === undefined ? null : Math.min(Math.max(0, Math.ceil(delay)), LONGEST_WAIT_MS);
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Seconds, Unix time in seconds (Venice) or milliseconds (OpenRouter), `6m0s` (OpenAI), or a date. Else NaN. */
function delayUntil(value: string, now: number): number {
  if (/^[\d.]+$/.test(value)) {
    const number = Number(value);
    return number > 1e12 ? number - now : number > 1e9 ? number * 1000 - now : number * 1000;
  }
  if (!/^([\d.]+(ms|s|m|h))+$/.test(value)) return Date.parse(value) - now;
  const terms = [...value.matchAll(/([\d.]+)([a-z]+)/g)];
  return terms.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
}
