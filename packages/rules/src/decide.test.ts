import {
  ACCOUNTS,
  bareReview,
  councilOf,
  ELSEWHERE,
  HERE,
  handOverBeat,
  NOW,
  seatReview,
  seenRecord,
  snapshotOf,
} from "@council/testkit/snapshots";
import { describe, expect, test } from "vitest";
import { decide, IDLE_MS } from "./decide.ts";
import { SILENCE_MS } from "./silence.ts";

const { clerk, maintainer, stranger, haiku } = ACCOUNTS;
const MERGE = { do: "merge", head: HERE.head };
const split = (approvals, objections) => ({ do: "hand-over", why: { cause: "split", approvals, objections } });
const ASK_TIE_BREAK = { do: "ask", seats: ["kimi"], as: "tie-break" };
const TIE = [seatReview("haiku", "approve"), seatReview("opus", "object")];
const FULL = councilOf(["haiku", "opus"], "kimi");

function step(reviews, council = FULL, more = {}) {
  return decide(snapshotOf(reviews, more), council).step;
}

describe("the table of results", () => {
  const ABSTAINED = { do: "hand-over", why: { cause: "abstained", seats: [{ seat: "opus", why: "The cause." }] } };
  test.each([
    [1, ["approve"], "not set", MERGE],
    [1, ["object"], "not set", { do: "object" }],
    [1, ["approve", "approve"], "not asked", MERGE],
    [1, ["object", "object"], "not asked", { do: "object" }],
    [1, ["approve", "thinking"], "not asked", { do: "ask", seats: ["opus"], as: "standing" }],
    [1, ["approve", "object"], "not asked", ASK_TIE_BREAK],
    [1, ["approve", "object"], "approve", MERGE],
    [1, ["approve", "object"], "object", split(1, 2)],
    [1, ["approve", "object"], "abstain", split(1, 1)],
    [1, ["approve", "object"], "not set", split(1, 1)],
    [1, ["approve", "abstain"], "not asked", ABSTAINED],
    [1, ["object", "abstain"], "not asked", ABSTAINED],
    [1, ["approve", "approve", "abstain"], "not asked", MERGE],
    [1, ["object", "object", "abstain"], "not asked", { do: "object" }],
    [2, ["approve"], "not set", { do: "wait", why: { for: "quorum", short: 1 } }],
    [2, ["approve"], "not asked", ASK_TIE_BREAK],
    [2, ["approve"], "approve", MERGE],
    [2, ["approve", "object"], "approve", split(2, 1)],
  ])("quorum %i, standing %j, tie-break %s", (quorum, votes, tieBreak, expected) => {
    const standing = ["haiku", "opus", "terra"].slice(0, votes.length);
    const reviews = votes.flatMap((vote, index) => (vote === "thinking" ? [] : [seatReview(standing[index], vote)]));
    if (!tieBreak.startsWith("not")) reviews.push(seatReview("kimi", tieBreak));

    expect(step(reviews, councilOf(standing, tieBreak === "not set" ? null : "kimi", { quorum }))).toEqual(expected);
  });

  test("after a split, a person's approval merges", () => {
    const reviews = [...TIE, seatReview("kimi", "object"), bareReview(maintainer, "approve")];
    expect(step(reviews, FULL, { comments: [handOverBeat("split", 3)] })).toEqual(MERGE);
  });

  test("an objection that later approves merges", () => {
    expect(step([...TIE, seatReview("opus", "approve")], councilOf(["haiku", "opus"]))).toEqual(MERGE);
  });

  test("with quorum 2, two approving seats without tokens are one vote", () => {
    const accounts = new Map(["haiku", "opus"].map((seat) => [seat, clerk]));
    const reviews = ["haiku", "opus"].map((seat) =>
      seatReview(seat, "approve", HERE, { author: clerk, state: "comment" }),
    );

    expect(step(reviews, councilOf(["haiku", "opus"], null, { quorum: 2, accounts }))).toEqual({
      do: "wait",
      why: { for: "quorum", short: 1 },
    });
  });
});

describe("what happens next", () => {
  test.each([
    [{ state: "closed" }, "closed"],
    [{ state: "merged" }, "merged"],
    [{ draft: true }, "draft"],
  ])("%j: nothing", (pull, why) => {
    expect(step([], FULL, { pull })).toEqual({ do: "nothing", why });
  });

  test("one never seen and idle for 7 days is left alone until asked for", () => {
    const idle = { pull: { updatedAt: NOW - IDLE_MS - 1 }, records: [] };
    expect(step([], FULL, idle)).toEqual({ do: "nothing", why: "idle" });
    expect(step([], FULL, { ...idle, request: "look" }).do).toBe("ask");
    expect(step([], FULL, { ...idle, records: [seenRecord()] }).do).toBe("ask");
  });

  test.each([stranger, ACCOUNTS.app, null])("nothing is spent on %j until a person asks for a review", (author) => {
    const pull = { author };
    expect(step([], FULL, { pull, request: "look" })).toEqual({ do: "wait", why: { for: "stranger" } });
    expect(step([], FULL, { pull, request: "review" }).do).toBe("ask");
    expect(step([], FULL, { pull, records: [seenRecord({ asked: 0 }), seenRecord()] }).do).toBe("ask");
  });

  test("a login in TIME_TRUSTED has its pull requests reviewed", () => {
    const council = { ...FULL, trustedLogins: ["updater[bot]"] };
    expect(step([], council, { pull: { author: ACCOUNTS.app } }).do).toBe("ask");
  });

  test.each([
    ["before the hand-over", maintainer, handOverBeat("split", 4)],
    ["after a hand-over of another revision", maintainer, handOverBeat("split", 3, ELSEWHERE)],
    ["after a hand-over that was not undecided", maintainer, handOverBeat("protected", 3)],
    ["after a beat that the clerk did not write", maintainer, handOverBeat("split", 3, HERE, ACCOUNTS.author)],
    ["by a trusted login that is not a person", ACCOUNTS.app, handOverBeat("split", 3)],
  ])("an approval %s does not settle a split", (_, by, beat) => {
    const reviews = [...TIE, seatReview("kimi", "object"), bareReview(by, "approve")];
    expect(step(reviews, { ...FULL, trustedLogins: ["updater[bot]"] }, { comments: [beat] })).toEqual(split(2, 2));
  });

  test("a person's approval goes on without a seat that was handed over as silent", () => {
    expect(step([bareReview(maintainer, "approve")], FULL, { comments: [handOverBeat("silent-seat", 0)] })).toEqual(
      MERGE,
    );
  });

  test("an approval that was drafted before the split and submitted after it settles it", () => {
    const reviews = [bareReview(maintainer, "approve"), ...TIE, seatReview("kimi", "object")];
    const timeline = [
      { kind: "comment", id: 100 },
      { kind: "review", id: 1 },
    ];
    expect(step(reviews, FULL, { comments: [handOverBeat("split", 4)], timeline })).toEqual(MERGE);
  });

  test("once the missing seat has objected too, one person no longer outvotes the council", () => {
    const reviews = [seatReview("haiku", "object"), seatReview("opus", "object"), bareReview(maintainer, "approve")];
    expect(step(reviews, FULL, { comments: [handOverBeat("silent-seat", 1)] })).toEqual({ do: "object" });
  });

  test("people's approvals do not outrun a seat that has not answered", () => {
    expect(step([bareReview(maintainer, "approve"), bareReview(ACCOUNTS.owner, "approve")]).do).toBe("ask");
  });

  test("when no standing seat has a vote it is handed over, and the tie-break is no stand-in", () => {
    const reviews = [
      seatReview("opus", "abstain"),
      bareReview(maintainer, "approve"),
      bareReview(ACCOUNTS.owner, "approve"),
    ];
    expect(step(reviews, FULL, { pull: { author: haiku } }).why).toEqual({
      cause: "abstained",
      seats: [
        { seat: "haiku", why: "It wrote this pull request." },
        { seat: "opus", why: "The cause." },
      ],
    });
  });

  test("nothing is spent on a tie-break while a person's objection stands", () => {
    const objection = bareReview(maintainer, "object", { commit: ELSEWHERE.head });
    expect(step([...TIE, objection])).toEqual({ do: "wait", why: { for: "objection", logins: ["maintainer"] } });
  });

  test("the tie-break is not asked about a tie that people made", () => {
    const reviews = [seatReview("haiku", "object"), bareReview(maintainer, "approve")];
    expect(step(reviews, councilOf(["haiku"], "kimi"))).toEqual(split(1, 1));
  });

  test("a tie-break that wrote the pull request is not asked", () => {
    expect(step(TIE, FULL, { pull: { author: ACCOUNTS.kimi } })).toEqual(split(1, 1));
  });

  test("an outvoted objection that the clerk dismissed still lets it merge", () => {
    const reviews = [TIE[0], { ...TIE[1], state: "dismissed" }, seatReview("kimi", "approve")];
    expect(step(reviews)).toEqual(MERGE);
  });

  test("nothing merges while any enabled seat's account is unknown, but known seats are asked", () => {
    const council = { ...FULL, accounts: new Map([...FULL.accounts, ["terra", null]]) };
    const waiting = { do: "wait", why: { for: "accounts", seats: ["terra"] } };
    expect(step([], council).do).toBe("ask");
    expect(step([seatReview("haiku", "approve"), seatReview("opus", "approve")], council)).toEqual(waiting);
    expect(step([bareReview(ACCOUNTS.terra, "approve")], council, { comments: [handOverBeat("split", 0)] })).toEqual(
      waiting,
    );
  });

  test("broken settings, or a tie-break on a standing seat's account, merge nothing", () => {
    const approvals = [seatReview("haiku", "approve"), seatReview("opus", "approve")];
    const shared = { ...FULL, accounts: new Map([...FULL.accounts, ["kimi", haiku]]) };
    expect(step(approvals, FULL, { settingsFault: "Bad." }).why).toEqual({ cause: "settings", fault: "Bad." });
    expect(step(approvals, shared).why.fault).toContain("needs an account of its own");
  });
});

describe("silence", () => {
  const ago = (ms, more) => seenRecord({ createdAt: NOW - ms, ...more });
  const overdue = (reviews, records, more) => decide(snapshotOf(reviews, { records, ...more }), FULL).overdue;

  test("a seat that is silent for an hour is handed over, and still asked", () => {
    const decision = decide(
      snapshotOf([TIE[0]], { records: [ago(SILENCE_MS, { awaits: "seats" }), ago(1, { awaits: "seats" })] }),
      FULL,
    );
    expect(decision).toMatchObject({ step: { do: "ask" }, overdue: { cause: "silent-seat", seats: ["opus"] } });
    expect(overdue([TIE[0]], [ago(SILENCE_MS - 1, { awaits: "seats" })])).toBeNull();
  });

  test("the hour starts when that wait did", () => {
    const old = ago(2 * SILENCE_MS, { awaits: "seats" });
    expect(overdue(TIE, [old])).toBeNull();
    expect(overdue([], [old, ago(SILENCE_MS), ago(1, { awaits: "seats" })])).toBeNull();
    expect(overdue([], [old, ago(1, { awaits: "seats", asked: 0 })])).toBeNull();
  });

  test("a needed check that is silent for an hour is handed over, and a red one is not", () => {
    const approvals = [seatReview("haiku", "approve"), seatReview("opus", "approve")];
    const records = [ago(SILENCE_MS, { awaits: "checks" })];
    expect(overdue(approvals, records, { checks: [{ name: "ci", state: "pending" }] })).toEqual({
      cause: "silent-check",
      names: ["ci"],
    });
    expect(overdue(approvals, records, { checks: [] })).toEqual({ cause: "silent-check", names: [] });
    expect(overdue(approvals, records, { checks: [{ name: "ci", state: "red" }] })).toBeNull();
  });
});
