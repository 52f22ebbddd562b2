import { expect, test } from "vitest";
import { groupFindings, renderDigest } from "./index.ts";

const finding = (severity, path, title, detail) => ({ path, line: 1, severity, title, detail, suggestion: null });
const row = (name, family, findings, more = {}) => ({
  name,
  family,
  vote: "object",
  url: `https://forge.invalid/${name}`,
  summary: "No.",
  findings,
  ...more,
});

const leak = finding(
  "major",
  "pool.ts",
  "Connection leak",
  "`acquireConnection` is never released when the query throws.",
);
const leakAgain = finding(
  "major",
  "pool.ts",
  "Leaked on errors",
  "A throwing query skips release of the acquired connection.",
);
const expiry = finding("minor", "token.ts", "Expiry in seconds", "`expiresAt` is compared with milliseconds.");
const expiryAgain = finding(
  "minor",
  "token.ts",
  "Wrong unit",
  "Comparing seconds to milliseconds makes tokens expire early.",
);
const alone = finding("blocker", "pool.ts", "Password logged", "The address is printed with its credentials.");

test("findings that say the same in other words are grouped, and others are not", () => {
  const raised = [
    ...[leak, expiry, alone].map((finding) => ({ by: "a", finding })),
    ...[expiryAgain, leakAgain].map((finding) => ({ by: "b", finding })),
  ];
  expect(groupFindings(raised).map((group) => group.map((each) => each.finding))).toEqual([
    [leak, leakAgain],
    [expiry, expiryAgain],
    [alone],
  ]);
  expect(groupFindings([raised[0], raised[0]])).toHaveLength(2);
});

test("agreement across families comes first, then within one, and each seat's words link to its review", () => {
  const digest = renderDigest([
    row("haiku", "claude", [alone, leak, expiry]),
    row("opus", "claude", [leakAgain], { vote: "approve", summary: "a | b\n@c" }),
    row("terra", "codex", [expiryAgain], { vote: "abstain" }),
  ]);
  expect(digest.match(/^\*\*.*/gm)).toEqual([
    "**Minor:** Expiry in seconds · `token.ts:1` · raised by 2 seats of 2 families",
    "**Major:** Connection leak · `pool.ts:1` · raised by 2 seats of one family",
    "**Blocker:** Password logged · `pool.ts:1`",
  ]);
  expect(digest).toContain("| [opus](https://forge.invalid/opus) | approves | a \\| b @\u200Bc |");
  expect(digest).toContain(`- [haiku](https://forge.invalid/haiku) · ${leak.detail}`);
  expect(digest).toContain(
    `- [opus](https://forge.invalid/opus) · **Major:** Leaked on errors · \`pool.ts:1\` · ${leakAgain.detail}`,
  );
});

test("nothing is cut while it fits in 50,000 characters, and what is cut is said", () => {
  const wordy = { ...alone, detail: `${"word ".repeat(9_000)}end` };
  expect(renderDigest([row("haiku", null, [wordy])])).toContain(wordy.detail);

  const digest = renderDigest(
    ["a", "b", "c"].map((name) => row(name, null, Array(400).fill(wordy), { summary: wordy.detail })),
  );
  expect(digest.length).toBeLessThanOrEqual(50_000);
  expect(digest).toMatch(/^\| \[c\].*cut for length.*Left out for length: [\d,]+ findings\.$/ms);
});
