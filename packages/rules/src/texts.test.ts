import { ACCOUNTS, HERE, handOverBeat, snapshotOf } from "@council/testkit/snapshots";
import fc from "fast-check";
import { expect, test } from "vitest";
import { claimsOf, closedIssue } from "./briefing.ts";
import { readCommand } from "./commands.ts";
import { readSeatMarker, writeSeatMarker } from "./marker.ts";
import { readRecords, statusUrl } from "./status-record.ts";

const finding = { path: "a.ts", line: 1, severity: "minor", title: "Title", detail: "Detail" };
const marker = { seat: "haiku", ...HERE, vote: "object", read: null, summary: "", findings: [], anchors: [] };

test("whatever a marker holds, it stays one HTML comment that pings nobody, and reads back", () => {
  const piece = fc.constantFrom(
    "-->",
    "--!>",
    "-",
    "<!-- time ",
    "\n",
    "\r",
    "\u2028",
    "@everyone",
    "#1",
    '"',
    "\\",
    "é",
  );
  fc.assert(
    fc.property(fc.string({ unit: piece }), (text) => {
      const written = writeSeatMarker({ ...marker, base: text, summary: text, findings: [{ ...finding, path: text }] });
      expect(written.slice("<!--".length, -"-->".length)).not.toMatch(/--|[<>@#\n\r]/);
      expect(readSeatMarker(`Text\r\n${written}\r\n`)).toMatchObject({
        base: text,
        summary: text,
        findings: [{ path: text }],
      });
    }),
    { seed: 1 },
  );
});

test("a marker keeps blockers first when findings do not fit, and says that it is not whole", () => {
  const many = Array.from({ length: 500 }, () => ({ ...finding, detail: "<".repeat(5_000) }));
  const written = writeSeatMarker({ ...marker, findings: [...many, { ...finding, severity: "blocker" }] });

  expect(written.length).toBeLessThan(25_000);
  expect(readSeatMarker(written).whole).toBe(false);
  expect(readSeatMarker(written).findings[0].severity).toBe("blocker");
});

test("a status is a record only from the clerk, for this pull request and base", () => {
  const { pull } = snapshotOf([], { pull: { base: "a&b #c" } });
  const status = (on, author = ACCOUNTS.clerk) => ({
    url: statusUrl({ ...pull, ...on }, { after: 3, asked: 2 }),
    author,
  });
  const statuses = [
    status({}),
    status({ number: 8 }),
    status({ base: "main" }),
    status({}, ACCOUNTS.author),
    status({}, null),
  ];

  expect(readRecords(statuses, pull, ACCOUNTS.clerk)).toMatchObject([{ after: 3, asked: 2, base: "a&b #c" }]);
});

test.each([
  ["/council review", "review"],
  ["  /Council  HOLD until Monday\r\n", "hold"],
  ["Fixed now.\n/council resume", "resume"],
  ["/council review\n/council hold", "hold"],
  ["/council resume\n/council hold", "hold"],
  ["/council reviews", null],
  ["> /council review", null],
  ["Comment `/council review` to ask.", null],
  ["```\n/council review\n```", null],
  ["<!--\n/council review\n-->", null],
  [`/council review\n${handOverBeat("split", 0).body}`, null],
])("the comment %j is the command %s", (body, command) => {
  expect(readCommand({ body })).toBe(command);
});

test.each([
  ["Closes #12", 12],
  ["fixes: Acme/Shop#3", 3],
  ["Resolved https://git.example.com/git/acme/shop/issues/4", 4],
  ["Fixes other/repo#5, closes #6", 6],
  ["<!-- Closes #123 -->See #7", null],
])("%j closes %s", (description, number) => {
  expect(closedIssue({ repo: "acme/shop", title: "", description })).toBe(number);
});

test("an objection without findings is still a claim for the tie-break", () => {
  const answers = [
    { vote: "object", summary: "It loses data.", findings: [] },
    { vote: "approve", summary: "Fine.", findings: [] },
  ];
  expect(claimsOf(answers)).toMatchObject([{ severity: "blocker", detail: "It loses data." }]);
});
