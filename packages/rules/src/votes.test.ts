import {
  ACCOUNTS,
  bareReview,
  councilOf,
  ELSEWHERE,
  FIRST_SEEN,
  HERE,
  NOW,
  seatReview,
  seenRecord,
  snapshotOf,
} from "@council/testkit/snapshots";
import { describe, expect, test } from "vitest";
import { decide } from "./decide.ts";
import { pastVotes, readBallot, reviewsOfSeat } from "./votes.ts";

const { clerk, author, maintainer, stranger, haiku } = ACCOUNTS;
const ONE = councilOf(["haiku"]);
const stance = (reviews, more, council = ONE) => readBallot(snapshotOf(reviews, more), council).standing[0].is;
const others = (reviews, more, council = ONE) =>
  readBallot(snapshotOf(reviews, more), council).others.map(({ account, vote }) => `${account.login} ${vote}`);

describe("a seat's vote", () => {
  test("is its latest, and a comment or an abstention does not replace it", () => {
    const later = [bareReview(haiku, "comment"), seatReview("haiku", "abstain")];
    expect(stance([seatReview("haiku", "approve"), seatReview("haiku", "object"), ...later])).toBe("object");
  });

  test("belongs to the revision in its marker, wherever the forge says it is", () => {
    expect(stance([seatReview("haiku", "approve", ELSEWHERE, { commit: HERE.head })])).toBe("unanswered");
    expect(stance([seatReview("haiku", "approve", { ...HERE, base: "release" })])).toBe("unanswered");
  });

  test("is gone once it has voted on another revision, even if the old head came back", () => {
    expect(stance([seatReview("haiku", "approve"), seatReview("haiku", "object", ELSEWHERE)])).toBe("unanswered");
    expect(stance([seatReview("haiku", "abstain"), seatReview("haiku", "object", ELSEWHERE)])).toBe("unanswered");
  });

  test("counts as an abstention when dismissed, and an earlier one does not revive", () => {
    expect(stance([seatReview("haiku", "approve"), seatReview("haiku", "object", HERE, { state: "dismissed" })])).toBe(
      "abstain",
    );
  });

  test("is never an approval when its marker was edited", () => {
    const edited = seatReview("haiku", "approve", HERE, { state: "object" });
    expect(stance([edited])).toBe("abstain");
    expect(stance([seatReview("haiku", "approve", HERE, { state: "comment" })])).toBe("abstain");
    expect(pastVotes(reviewsOfSeat("haiku", haiku, false, [edited]), "main")).toEqual([]);
  });

  test("is believed only from the seat's account, and such a review is never a person's", () => {
    const forged = [seatReview("haiku", "approve", HERE, { author: maintainer })];
    expect([stance(forged), others(forged)]).toEqual(["unanswered", []]);
  });

  test("counts for nothing once the seat is no longer configured, nor in a format from a later release", () => {
    expect(others([seatReview("opus", "approve")])).toEqual([]);
    expect(others([bareReview(maintainer, "approve", { body: '<!-- time {"seat":"haiku","v":2} -->' })])).toEqual([]);
  });

  test("is not asked for or counted on its own pull request", () => {
    expect(stance([seatReview("haiku", "approve")], { pull: { author: haiku } })).toBe("recused");
  });

  test("is not drawn again on request, but an abstention is, once", () => {
    const abstention = seatReview("haiku", "abstain");
    expect(stance([seatReview("haiku", "object")], { request: "review" })).toBe("object");
    expect(stance([abstention], { request: "review" })).toBe("unanswered");
    expect(stance([abstention, abstention], { records: [seenRecord({ asked: 1 })] })).toBe("abstain");
  });
});

describe("seats that post through the clerk", () => {
  const council = councilOf(["haiku", "opus"], null, {
    accounts: new Map(["haiku", "opus"].map((seat) => [seat, clerk])),
  });
  const through = (seat, vote) => seatReview(seat, vote, HERE, { author: clerk, state: "comment" });

  test("are one identity, which objects if any of them does", () => {
    const { tally } = decide(snapshotOf([through("haiku", "object"), through("opus", "approve")]), council);
    expect(tally).toEqual({ approvals: 0, objections: 1, verdict: "object" });
  });

  test("vote on a pull request that the clerk opened", () => {
    const snapshot = snapshotOf([through("haiku", "approve"), through("opus", "approve")], { pull: { author: clerk } });
    expect(decide(snapshot, council).step.do).toBe("merge");
  });

  test("do not settle it while one of them abstains", () => {
    const snapshot = snapshotOf([through("haiku", "approve"), through("opus", "abstain")]);
    expect(decide(snapshot, council).step.why.cause).toBe("abstained");
  });

  test("leave the clerk's unmarked reviews to the person who lent the token", () => {
    const ballot = readBallot(snapshotOf([bareReview(clerk, "approve")]), council);
    expect(ballot).toMatchObject({
      standing: [{ is: "unanswered" }, { is: "unanswered" }],
      others: [{ person: true }],
    });
  });
});

describe("anybody else's vote", () => {
  test.each([stranger, author, ACCOUNTS.app, null])("does not count from %j", (by) => {
    expect(readBallot(snapshotOf([bareReview(by, "object")]), ONE)).toMatchObject({ others: [], objectors: [] });
  });

  test("counts from a login in TIME_TRUSTED, which is still not a person", () => {
    const { others } = readBallot(snapshotOf([bareReview(stranger, "approve")]), {
      ...ONE,
      trustedLogins: ["stranger"],
    });
    expect(others).toMatchObject([{ vote: "approve", person: false }]);
  });

  test("counts once, as the latest, and not when that was dismissed", () => {
    const votes = [
      bareReview(maintainer, "object"),
      bareReview(maintainer, "approve"),
      bareReview(maintainer, "comment"),
    ];
    expect(others(votes)).toEqual(["maintainer approve"]);
    expect(others([...votes, bareReview(maintainer, "dismissed")])).toEqual([]);
  });

  test("counts when it quotes a seat's review", () => {
    const body = `${seatReview("haiku", "approve").body.replace(/^/gm, "> ")}`;
    expect(others([bareReview(maintainer, "object", { body })])).toEqual(["maintainer object"]);
  });

  test("counts only as an objection from an account whose rights the forge will not confirm", () => {
    const more = { possibleWriters: [stranger.id] };
    expect(others([bareReview(stranger, "object")], more)).toEqual(["stranger object"]);
    expect(others([bareReview(stranger, "approve")], more)).toEqual([]);
  });

  test("counts only for this head, after the base last changed", () => {
    const approval = bareReview(maintainer, "approve");
    const [review, retarget] = [{ kind: "review", id: 1 }, { kind: "retarget" }];
    expect(others([{ ...approval, commit: ELSEWHERE.head }])).toEqual([]);
    expect(others([approval], { timeline: [review, retarget] })).toEqual([]);
    expect(others([approval], { timeline: [retarget, review] })).toHaveLength(1);
  });

  test.each([
    ["before the revision was first seen", FIRST_SEEN - 1_000, {}, 0],
    ["in that second, before the status", FIRST_SEEN, { records: [seenRecord({ after: 1 })] }, 0],
    ["in that second, after the status", FIRST_SEEN, {}, 1],
    ["on a revision that has no status yet", NOW, { records: [] }, 0],
    ["before a force push", NOW, { timeline: [{ kind: "review", id: 1 }, { kind: "push" }] }, 0],
    ["after all of these", NOW, { timeline: [{ kind: "push" }, { kind: "review", id: 1 }] }, 1],
  ])("where commits can move, an approval given %s", (_, submittedAt, more, counted) => {
    expect(
      others([bareReview(maintainer, "approve", { submittedAt })], { reviewsCanMove: true, ...more }),
    ).toHaveLength(counted);
  });

  test("carries over the council's own update of the branch", () => {
    const more = {
      reviewsCanMove: true,
      records: [],
      earlierHeads: [{ head: ELSEWHERE.head, records: [seenRecord()] }],
    };
    expect(others([bareReview(maintainer, "approve", { commit: ELSEWHERE.head })], more)).toHaveLength(1);
  });
});
