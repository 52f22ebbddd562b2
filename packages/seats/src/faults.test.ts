import { expect, test } from "vitest";
import { retryDelay } from "./faults.ts";

const NOW = Date.parse("2027-01-04T12:00:00Z");

test.each([
  [{}, null],
  [{ "retry-after": "soon" }, null],
  [{ "retry-after": "12" }, 12_000],
  [{ "retry-after": "Mon, 04 Jan 2027 12:01:00 GMT" }, 60_000],
  [{ "retry-after": "Mon, 04 Jan 2027 11:00:00 GMT" }, 0],
  [{ "retry-after": "1", "retry-after-ms": "250" }, 250],
  [{ "retry-after": "99999999" }, 86_400_000],
  [{ "x-ratelimit-reset-requests": `${NOW / 1000 + 40}`, "x-ratelimit-reset-tokens": "9" }, 40_000],
  [
    {
      "x-ratelimit-reset-requests": `${NOW / 1000 + 40}`,
      "x-ratelimit-remaining-requests": "3",
      "x-ratelimit-reset-tokens": "9",
    },
    9_000,
  ],
  [{ "x-ratelimit-reset-tokens": "6m0.5s", "x-ratelimit-remaining-tokens": "100" }, 360_500],
  [{ "x-ratelimit-reset": `${NOW + 5_000}` }, 5_000],
  [{ "anthropic-ratelimit-tokens-reset": "2027-01-04T12:00:30Z", "anthropic-ratelimit-tokens-remaining": "0" }, 30_000],
  [
    {
      "anthropic-ratelimit-unified-reset": `${NOW / 1000 + 60}`,
      "anthropic-ratelimit-unified-7d-reset": `${NOW / 1000 + 9_000}`,
    },
    60_000,
  ],
])("%j asks for a wait of %s ms", (headers, wait) => {
  expect(retryDelay(429, new Headers(headers), NOW)).toBe(wait);
});

test("a limit's reset is no reason to wait after a 500", () => {
  expect(retryDelay(500, new Headers({ "x-ratelimit-reset-tokens": "6m0s" }), NOW)).toBeNull();
});
