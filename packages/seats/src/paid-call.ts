import type { Usage } from "@council/rules";
import { estimateUsd, NO_USAGE, type Tokens, usageOf } from "./cost.ts";
import { type ReviewHooks, SeatFault } from "./request.ts";
import type { Question } from "./route.ts";

/** `tokens` is null when nobody can tell what the call cost. */
export interface Billed<Result> {
  result: Result | SeatFault;
  tokens: Tokens | null;
}

/** Makes one call under the seat's deadline, charged before and corrected after. `bytes` is the most it sends. */
export async function paidCall<Result>(
  { seat, hooks }: Question,
  bytes: number,
  call: (signal: AbortSignal) => Promise<Billed<Result>>,
): Promise<{ result: Result; usage: Usage }> {
  hooks.signal.throwIfAborted();
  const estimate = estimateUsd(seat, bytes);
  const settle = await hooks.charge(estimate);
  // Charging may have waited, and a call that was never made is not paid for.
  if (hooks.signal.aborted) await settle(NO_USAGE);
  hooks.signal.throwIfAborted();

  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const deadline = setTimeout(abort, seat.timeoutSeconds * 1000);
  hooks.signal.addEventListener("abort", abort);
  const { result, tokens } = await call(stop.signal).finally(() => {
    clearTimeout(deadline);
    hooks.signal.removeEventListener("abort", abort);
  });

  const usage = tokens ? usageOf(seat.prices, tokens) : { ...NO_USAGE, usd: estimate };
  if (tokens) await settle(usage);
  if (!(result instanceof SeatFault)) return { result, usage };
  hooks.signal.throwIfAborted();
  if (stop.signal.aborted) throw new SeatFault("unfinished", `No answer came within ${seat.timeoutSeconds} s.`);
  throw result;
}

/** `hooks.once`, for a result that is saved only if `keep` says so. Asking again must not bring back a failure. */
export async function remember<Result>(
  hooks: ReviewHooks,
  key: string,
  ask: () => Promise<Result>,
  keep: (result: Result) => boolean,
): Promise<Result> {
  const unsaved: Result[] = [];
  try {
    const saved = await hooks.once(key, async () => {
      const result = await ask();
      if (keep(result)) return JSON.stringify(result);
      unsaved.push(result);
      throw new Error("This result is not worth saving.");
    });
    return JSON.parse(saved);
  } catch (error) {
    if (unsaved[0] === undefined) throw error;
    return unsaved[0];
  }
}
