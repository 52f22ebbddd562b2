import { setTimeout as sleep } from "node:timers/promises";
import type { Caps, SeatWithAccess } from "@council/config";
import type { Answer } from "@council/rules";
import { type ReviewHooks, type ReviewRequest, review, SeatFault } from "@council/seats";
import { NO_USAGE } from "@council/seats/cost";

/** Somebody is waiting at a terminal, so a seat gets a few short retries where the service would give it an hour. */
const RETRY_MS = [1_000, 2_000, 4_000];
const LONGEST_WAIT_MS = 60_000;

/** With no store, the lower cap bounds this one run, and answers are kept only for its retries. */
export function localHooks(caps: Caps, signal: AbortSignal, redact: (text: string) => string): ReviewHooks {
  const capUsd = Math.min(caps.dailyUsd, caps.monthlyUsd);
  const setting = capUsd === caps.dailyUsd ? "TIME_DAILY_USD" : "TIME_MONTHLY_USD";
  const saved = new Map<string, string>();
  let spentUsd = 0;
  return {
    signal,
    redact,
    async charge(estimateUsd) {
      if (estimateUsd > 0 && spentUsd + estimateUsd > capUsd)
        throw new SeatFault("seat", `this run could cost more than $${capUsd} (${setting})`);
      spentUsd += estimateUsd;
      return async ({ usd }) => {
        spentUsd += usd - estimateUsd;
      };
    },
    async once(key, ask) {
      const text = saved.get(key) ?? (await ask());
      saved.set(key, text);
      return text;
    },
  };
}

/** A fault that does not pass ends in an abstention, so that the other seats' paid answers are still shown. */
export async function askLocally(
  { seat, access }: SeatWithAccess,
  request: ReviewRequest,
  hooks: ReviewHooks,
  onRetry: (why: string) => void,
): Promise<Answer> {
  for (let tries = 0; ; tries++) {
    try {
      return await review(seat, access, request, hooks);
    } catch (error) {
      if (!(error instanceof SeatFault)) throw error;
      const waitMs = error.retryInMs ?? (error.kind === "seat" ? undefined : RETRY_MS[tries]);
      if (waitMs === undefined || waitMs > LONGEST_WAIT_MS || tries >= RETRY_MS.length) {
        return { vote: "abstain", summary: error.message, findings: [], unseen: [], usage: NO_USAGE };
      }
      onRetry(error.message);
      await sleep(waitMs, null, { signal: hooks.signal });
    }
  }
}
