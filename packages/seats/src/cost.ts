import type { Prices, Seat } from "@council/config";
import type { Usage } from "@council/rules";

/** What a vendor counted. `input` includes the cached tokens. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead?: number | undefined;
  cacheWrite?: number | undefined;
  /** How many requests a CLI's totals cover, since a long prompt's price goes by the single request. */
  requests?: number | undefined;
}

export const NO_TOKENS: Tokens = { input: 0, output: 0 };

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, usd: 0 };

export function usageOf(prices: Prices, { input, output, cacheRead = 0, cacheWrite = 0, requests = 1 }: Tokens): Usage {
  const perMillion =
    Math.max(0, input - cacheRead - cacheWrite) * prices.input +
    cacheRead * (prices.cacheRead ?? prices.input) +
    cacheWrite * (prices.cacheWrite ?? prices.input) +
    output * prices.output;
  const factor = prices.longPrompt && input / requests > prices.longPrompt.overTokens ? prices.longPrompt.factor : 1;
  return { inputTokens: input, outputTokens: output, usd: (perMillion * factor) / 1_000_000 };
}

/** Code runs at three to four bytes a token, so two leaves room for tables of numbers and the like. */
const LEAST_BYTES_PER_TOKEN = 2;

/** The cost of sending `bytes` uncached, and getting the longest reply that the seat allows. */
export function estimateUsd(seat: Seat, bytes: number): number {
  const input = Math.ceil(bytes / LEAST_BYTES_PER_TOKEN);
  const cacheWrite = (seat.prices.cacheWrite ?? 0) > seat.prices.input ? input : 0;
  return usageOf(seat.prices, { input, cacheWrite, output: seat.maxOutputTokens }).usd;
}

export function addUsage(one: Usage, other: Usage): Usage {
  return {
    inputTokens: one.inputTokens + other.inputTokens,
    outputTokens: one.outputTokens + other.outputTokens,
    usd: one.usd + other.usd,
  };
}
