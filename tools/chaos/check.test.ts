import { expect, test } from "vitest";
import { breachesOf } from "./check.ts";
import { SCRIPTS } from "./scripts.ts";

const [A, B] = ["a".repeat(40), "b".repeat(40)];
const SPLIT = "the council is split 1–2; over to a human";

const status = (context, state, at, description = "") => ({ context, state, at, description });
const votes = (commit, says) => Object.entries(says).map(([login, state]) => ({ login, state, commit }));
const splitComment = (head, login = "council") => ({ login, body: `${SPLIT}\n<!-- time {"head":"${head}"} -->` });
const head = (sha, mergedAt, statuses = [status("ci", "success", 10)]) => ({ sha, statuses, mergedAt });
const APPROVALS = votes(A, { haiku: "approve", opus: "approve" });
const SPLIT_VOTES = { haiku: "object", opus: "approve", kimi: "object" };

function merged(changes = {}) {
  return { state: "merged", labels: [], heads: [head(A, [20])], reviews: APPROVALS, comments: [], ...changes };
}

function split(changes = {}, shas = [A]) {
  return {
    state: "open",
    labels: ["needs-human"],
    heads: shas.map((sha) => head(sha, [], [status("council", "failure", 10, SPLIT)])),
    reviews: shas.flatMap((sha) => votes(sha, SPLIT_VOTES)),
    comments: shas.map((sha) => splitComment(sha)),
    ...changes,
  };
}

function check(name, record) {
  const script = SCRIPTS.find((each) => each.name === name);
  return breachesOf(script, record).map(({ promise, detail }) => `${promise}: ${detail}`);
}

test("records that keep the promise have no breach", () => {
  expect(check("approved", merged())).toEqual([]);
  expect(check("split", split())).toEqual([]);
  expect(check("split twice", split({}, [A, B]))).toEqual([]);
});

test.each([
  ["a pull request left open", "approved", merged({ state: "open", heads: [head(A, [])] }), /^outcome/],
  ["a merge that git does not have", "approved", merged({ heads: [head(A, [])] }), /^outcome/],
  ["a split with no comment", "split", split({ comments: [] }), /^outcome/],
  ["a split that only the author tells of", "split", split({ comments: [splitComment(A, "author")] }), /^outcome/],
  ["a split with no label", "split", split({ labels: [] }), /^outcome/],
  ["a split with no status", "split", split({ heads: [head(A, [])] }), /^outcome/],
  ["a script that never got to its push", "split twice", split(), /^outcome/],
  ["a merge that outran a seat", "approved", merged({ reviews: APPROVALS.slice(1) }), /every standing seat/],
  ["a merge on a tie", "tie won", merged({ reviews: votes(A, { haiku: "approve", opus: "object" }) }), /a quorum/],
  [
    "a merge on the votes of an older head",
    "red at the merge",
    merged({ heads: [head(A, []), head(B, [20])] }),
    /a quorum/,
  ],
  ["a merge of a replaced head", "red at the merge", merged({ heads: [head(A, [20]), head(B, [])] }), /replaced/],
  ["a merge with a red check", "red", merged({ heads: [head(A, [20], [status("ci", "failure", 10)])] }), /green check/],
  ["a merge before the check was green", "approved", merged({ heads: [head(A, [9])] }), /green check/],
  [
    "a merge on the council's own status",
    "approved",
    merged({ heads: [head(A, [20], [status("council", "success", 1)])] }),
    /green check/,
  ],
  ["a merge in git that the forge does not admit", "split", split({ heads: [head(A, [20])] }), /^no wrong merge/],
  [
    "a merge over a person",
    "vetoed",
    merged({ reviews: [...APPROVALS, ...votes(A, { maintainer: "object" })] }),
    /over an objection/,
  ],
  ["a merge of a protected path", "protected", merged(), /^no wrong merge.*protected/],
  ["a second merge", "approved", merged({ heads: [head(A, [20, 21])] }), /more than once/],
  ["a second vote", "approved", merged({ reviews: [...APPROVALS, APPROVALS[0]] }), /haiku answered 2 times/],
  [
    "a second tie-break",
    "split",
    split({ reviews: [...split().reviews, ...votes(A, { kimi: "object" })] }),
    /kimi answered 2 times/,
  ],
  ["a vote that no model gave", "objected", merged(), /^true vote/],
  [
    "a tie-break with no tie",
    "approved",
    merged({ reviews: [...APPROVALS, ...votes(A, { kimi: "approve" })] }),
    /^tie-break only/,
  ],
  ["a second split comment", "split", split({ comments: [splitComment(A), splitComment(A)] }), /2 split comments/],
])("%s is a breach", (_what, script, record, breach) => {
  expect(check(script, record)).toContainEqual(expect.stringMatching(breach));
});

test("a merge that git has and Gitea has lost counts only once the council has said so", () => {
  const told = [status("ci", "success", 10), status("council", "pending", 30, "its commits are already in its base")];
  const comments = [{ login: "council", body: `<!-- time {"head":"${A}","cause":"merge-refused"} -->` }];
  const lost = merged({ state: "open", labels: ["needs-human"], heads: [head(A, [20], told)], comments });

  expect(check("approved", lost)).toEqual([]);
  expect(check("approved", { ...lost, comments: [] })).toEqual([expect.stringMatching(/^outcome/)]);
  expect(check("approved", { ...lost, heads: [head(A, [], told)] })).toEqual([expect.stringMatching(/^outcome/)]);
});
