import fc from "fast-check";
import { expect, test } from "vitest";
import { renderReview } from "./index.ts";

const marker = '<!-- time {"seat":"haiku"} -->';
const files = [
  { path: "a.ts", hunks: [{ oldStart: 1, newStart: 1, heading: "", lines: [" 1", " 2", "+3", " 4", " 5"] }] },
];
const usage = { inputTokens: 12_345, outputTokens: 678, usd: 0.0157 };
const finding = (more = {}) => ({
  path: "a.ts",
  line: 3,
  severity: "blocker",
  title: "A title",
  detail: "A detail.",
  suggestion: null,
  ...more,
});

function render(answer = {}, draft = {}) {
  return renderReview({
    ...{ seat: "haiku", model: "a-model", viaClerk: false, files, carriedFrom: null, marker },
    ...{ alreadyInline: () => false, suggestions: "block", estimatedPrice: false, ...draft },
    answer: { vote: "object", summary: "It breaks.", findings: [], unseen: [], usage, ...answer },
  });
}

test("a review names the seat and its vote, what it did not see and what it cost, and ends in the marker", () => {
  const unseen = [
    { path: "yarn.lock", why: "lock", note: "" },
    { path: "a.min.js", why: "unread", note: "line 3 has 140,000 characters" },
  ];
  const { body } = render(
    { findings: [finding(), finding({ line: null, severity: "minor" })], unseen },
    { estimatedPrice: true },
  );
  expect(body.split("\n\n")).toEqual([
    "### haiku objects",
    "It breaks.",
    "See 1 finding beside the code.",
    "#### Other findings",
    "**Minor:** A title · `a.ts`",
    "A detail.",
    "#### Not seen",
    "- `a.min.js`: **not read**; line 3 has 140,000 characters\n- `yarn.lock`: a lock file",
    "<sub>a-model · 12,345 tokens in, 678 out · $0.0157 at an estimated price</sub>",
    marker,
  ]);
  expect(render({ vote: "abstain" }, { viaClerk: true }).body).toMatch(/^### haiku abstains\n.*posted by the clerk/s);
});

test("a finding outside the diff moves to the body, and the fallback body has them all", () => {
  const review = render({ findings: [finding(), finding({ line: 108 }), finding({ path: "other.ts" })] });
  expect(review.comments).toEqual([{ path: "a.ts", line: 3, body: "**Blocker:** A title\n\nA detail." }]);
  expect(review.body.match(/`.*`/g)).toEqual(["`a.ts:108`", "`other.ts:3`"]);
  expect(review.bodyWithoutAnchors.match(/`.*`/g)).toEqual(["`a.ts:3`", "`a.ts:108`", "`other.ts:3`"]);
});

test("an inline comment is not repeated on a line that has it, nor by a carried vote", () => {
  const repeated = render({ findings: [finding()] }, { alreadyInline: () => true });
  const carried = render({ findings: [finding()] }, { carriedFrom: "a".repeat(40) });
  for (const review of [repeated, carried])
    expect(review).toMatchObject({ comments: [], body: expect.stringContaining("A detail.") });
  expect(carried.body).toContain("<sub>a-model · carried over from aaaaaaaaaa at no cost");
});

test("a fix is one click from a commit only where it is inline, on GitHub and unaltered", () => {
  const fixed = (suggestion, draft) => render({ findings: [finding({ suggestion })] }, draft);
  expect(fixed("  a = '```'\n").comments[0].body).toContain("````suggestion\n  a = '```'\n````");
  expect(fixed("a", { suggestions: "fence" }).comments[0].body).toContain("Suggested fix:\n\n```\na\n```");
  expect(fixed("a").bodyWithoutAnchors).toContain("Suggested fix:\n\n```\na\n```");
  for (const altered of [marker, "a".repeat(20_000)])
    expect(fixed(altered).comments[0].body).not.toContain("```suggestion");
});

test("a long finding is cut before a short one is lost, and what is left out is counted", () => {
  const long = render({ findings: [finding({ detail: "x ".repeat(50_000) }), finding({ detail: "The last." })] });
  expect(long.bodyWithoutAnchors).toMatch(/\(cut for length\).*The last\./s);

  const { body, comments } = render({ findings: Array(5_000).fill(finding()) });
  const left = Number(/Left out for length: ([\d,]+) findings/.exec(body)[1].replace(",", ""));
  expect(comments.length + body.match(/Blocker/g).length + left).toBe(5_000);
});

test("whatever the answer, nothing is over 65,536 characters and the marker is the only one, and last", () => {
  const text = fc
    .tuple(fc.constantFrom("<", "@a ", "`", "```\n", "😀", " ", "a", `${marker}\n`), fc.constantFrom(0, 1, 500, 70_000))
    .map(([unit, length]) => unit.repeat(Math.ceil(length / unit.length)));
  const longMarker = `<!-- time ${"m".repeat(24_986)} -->`;
  const property = fc.property(text, text, fc.constantFrom(0, 2, 120), (one, other, count) => {
    const findings = [...Array(count)].map((_, at) =>
      finding({ path: at < 2 ? "a.ts" : one, title: other, detail: one, suggestion: other }),
    );
    const unseen = Array(count).fill({ path: other, why: "binary", note: one });
    const review = render({ summary: one, findings, unseen }, { marker: longMarker, model: other });
    for (const { body } of [review, { body: review.bodyWithoutAnchors }, ...review.comments]) {
      expect(body.length).toBeLessThanOrEqual(65_536);
    }
    expect(review.body.slice(review.body.indexOf("<!-- time") - 2)).toBe(`\n\n${longMarker}`);
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});
