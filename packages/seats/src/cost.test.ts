import { expect, test } from "vitest";
import { usageOf } from "./cost.ts";
import { tokensOf } from "./routes/anthropic-account.ts";

test("cached tokens count as input, each kind at its own price", () => {
  const tokens = tokensOf({
    input_tokens: 1_000,
    output_tokens: 100,
    cache_read_input_tokens: 10_000,
    cache_creation_input_tokens: 2_000,
  });
  expect(usageOf({ input: 2, output: 10, cacheRead: 0.1, cacheWrite: 2.5 }, tokens)).toEqual({
    inputTokens: 13_000,
    outputTokens: 100,
    usd: 0.009,
  });
  expect(usageOf({ input: 2, output: 10 }, tokens).usd).toBe(0.027);
});

test("the price of a long prompt goes by the single request", () => {
  const prices = { input: 1, output: 1, longPrompt: { overTokens: 200_000, factor: 5 } };
  expect(usageOf(prices, { input: 300_000, output: 0 }).usd).toBe(1.5);
  expect(usageOf(prices, { input: 300_000, output: 0, requests: 3 }).usd).toBe(0.3);
});
