import {
  ACCOUNTS,
  bareReview,
  councilOf,
  ELSEWHERE,
  HERE,
  NOW,
  seatReview,
  seenRecord,
  snapshotOf,
} from "@council/testkit/snapshots";
import { describe, expect, test } from "vitest";
import { decide, isGreen } from "./decide.ts";

const { maintainer, stranger, haiku } = ACCOUNTS;
const APPROVALS = ["haiku", "opus", "terra"].map((seat) => seatReview(seat, "approve"));

/** Why an approved pull request is held, and whether its status is green. */
function held({ reviews = [], council = {}, ...more }) {
  const decision = decide(
    snapshotOf([...APPROVALS, ...reviews], more),
    councilOf(["haiku", "opus", "terra"], null, council),
  );
  return { do: decision.step.do, ...decision.step.why, green: isGreen(decision) };
}

const MERGES = { do: "merge", green: true };
const checks = (states) => Object.entries(states).map(([name, state]) => ({ name, state }));
const requiring = (...requiredChecks) => ({ tip: "", requiredChecks, requiresMergeQueue: false });
const touching = (...paths) => ({ paths, baseRewritten: false });
const young = [seenRecord({ createdAt: NOW - 5_000 })];

describe("gate 1: seats do not outvote a maintainer", () => {
  test.each([HERE, ELSEWHERE])("an objection on $head waits", ({ head }) => {
    const reviews = [bareReview(maintainer, "object", { commit: head })];
    expect(held({ reviews })).toEqual({ do: "wait", for: "objection", logins: ["maintainer"], green: false });
  });

  test("a withdrawn, dismissed or stranger's objection does not", () => {
    expect(held({ reviews: [bareReview(maintainer, "object"), bareReview(maintainer, "approve")] })).toEqual(MERGES);
    expect(held({ reviews: [bareReview(maintainer, "dismissed"), bareReview(stranger, "object")] })).toEqual(MERGES);
  });
});

describe("gate 2: checks", () => {
  test.each(["on", "off", ["ci"]])("a red or pending one blocks with TIME_REQUIRE_CHECKS=%s", (requireChecks) => {
    const council = { requireChecks };
    expect(held({ council, checks: checks({ ci: "green", lint: "red" }) })).toEqual({
      do: "wait",
      for: "red-checks",
      names: ["lint"],
      green: true,
    });
    expect(held({ council, checks: checks({ ci: "green", lint: "pending" }) }).for).toBe("pending-checks");
  });

  test("named ones must be present, and then there is no delay", () => {
    expect(held({ council: { requireChecks: ["ci", "e2e"] } })).toMatchObject({
      for: "missing-checks",
      names: ["e2e"],
    });
    expect(held({ council: { requireChecks: "off" }, branch: requiring("e2e") }).for).toBe("missing-checks");
    expect(held({ branch: requiring("ci", "council"), records: young })).toEqual(MERGES);
  });

  test("a pattern matches as on the forge", () => {
    const found = checks({ "CI / test (pull_request)": "green" });
    expect(
      held({ checks: found, branch: requiring("CI / test (pull_request)", "CI / *", "CI / {test,lint} (*)") }),
    ).toEqual(MERGES);
    expect(held({ checks: found, branch: requiring("CI / t.st*") }).for).toBe("missing-checks");
  });

  test.each([[[]], [["council"]], [["*"]]])(
    "where %j is required, one must exist and the revision must be 30 s old",
    (names) => {
      const branch = requiring(...names);
      expect(held({ branch, checks: [] }).for).toBe("any-check");
      expect(held({ branch, records: young })).toMatchObject({ for: "late-checks", inMs: 25_000 });
      expect(held({ branch, records: [] }).for).toBe("late-checks");
      expect(held({ branch })).toEqual(MERGES);
    },
  );

  test("off needs none", () => {
    expect(held({ council: { requireChecks: "off" }, checks: [], records: young })).toEqual(MERGES);
  });
});

describe("gate 3: a person's approval", () => {
  const approval = bareReview(maintainer, "approve");

  test("a stranger's pull request needs one, of this revision", () => {
    const theirs = { pull: { author: stranger }, records: [seenRecord({ asked: 0 })] };
    expect(held(theirs)).toEqual({ do: "hand-over", cause: "stranger", green: false });
    expect(held({ ...theirs, reviews: [{ ...approval, commit: ELSEWHERE.head }] }).cause).toBe("stranger");
    expect(held({ ...theirs, reviews: [approval] })).toEqual(MERGES);
  });

  test.each([
    ".github/workflows/ci.yml",
    ".gitea/workflows/deep/ci.yaml",
    ".forgejo/workflows/line\nbreak.yml",
    ".gitea/workflows",
    ".github/actions/setup/action.yml",
    ".woodpecker.yaml",
    "CODEOWNERS",
    "docs/CODEOWNERS",
    ".council.yml",
    "AGENTS.md",
    "claude.md",
    "web/.hidden/REVIEW.md",
    ".gitattributes",
  ])("%j is always protected", (path) => {
    const change = touching("src/a.ts", path);
    expect(held({ change })).toEqual({ do: "hand-over", cause: "protected", paths: [path], green: false });
    expect(held({ change, reviews: [approval] })).toEqual(MERGES);
  });

  test.each(["infra/**", "infra/", "/infra", "./infra/*", "infra", "*.tf", "**/*.{tf,sql}"])(
    "the pattern %s protects infra/db/main.tf",
    (pattern) => {
      expect(
        held({ change: touching("infra/db/main.tf", "src/a.ts"), council: { protectedPaths: [pattern] } }).paths,
      ).toEqual(["infra/db/main.tf"]);
    },
  );

  test.each([
    "app/(admin)",
    "app/(.)photo",
    "app/[id]",
    "app/[user-id]",
    "app/[[...slug]]",
    "old (2019)",
    "a|b",
    "c++",
  ])("the folder %s is protected by its own name", (folder) => {
    const change = touching(`${folder}/page.ts`, "app/admin/page.ts");
    for (const pattern of [folder, `/${folder}/**`, `${folder}/*.{ts,js}`]) {
      expect(held({ change, council: { protectedPaths: [pattern] } }).paths, pattern).toEqual([`${folder}/page.ts`]);
    }
  });

  test.each(["(db)/v[0-9].sql", "\\(db\\)/*.@(sql|ts)"])("the pattern %s protects (db)/v1.sql", (pattern) => {
    expect(held({ change: touching("(db)/v1.sql"), council: { protectedPaths: [pattern] } }).cause).toBe("protected");
  });

  test("a seat's account never passes for a person, with or without its marker", () => {
    expect(held({ change: touching("CODEOWNERS"), reviews: [bareReview(haiku, "approve")] }).cause).toBe("protected");
  });

  test("nothing merges before the change is read, or after the base lost commits", () => {
    expect(held({ change: null })).toMatchObject({ do: "wait", green: false });
    expect(held({ change: { paths: [], baseRewritten: true }, reviews: [approval] })).toMatchObject({
      cause: "base-rewritten",
      green: false,
    });
  });
});

describe("gate 4: where and when it may merge", () => {
  test.each([
    ["on", "main", "merge"],
    ["on", "release/1", "wait"],
    ["off", "main", "wait"],
    [["release/*"], "release/1", "merge"],
    [["release/*"], "main", "wait"],
  ])("TIME_AUTOMERGE=%s into %s: %s", (automerge, base, expected) => {
    const reviews = ["haiku", "opus", "terra"].map((seat) => seatReview(seat, "approve", { ...HERE, base }));
    expect(held({ reviews, pull: { base }, council: { automerge } })).toMatchObject({ do: expected, green: true });
  });

  test("a hold label waits", () => {
    expect(held({ pull: { labels: ["bug", "Hold"] } })).toEqual({ do: "wait", for: "hold", green: true });
  });
});

test("gate 5: a branch with a merge queue is handed over, with a green status", () => {
  expect(held({ branch: { ...requiring(), requiresMergeQueue: true } })).toEqual({
    do: "hand-over",
    cause: "merge-queue",
    green: true,
  });
});
