import { ACCOUNTS, councilOf, ELSEWHERE, HERE, seatReview, snapshotOf } from "@council/testkit/snapshots";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decide } from "./decide.ts";

const RUNS = { seed: 20270104, numRuns: 1_000 };
const STANDING = ["haiku", "opus", "terra"];
const answer = fc.constantFrom("approve", "object", "abstain");

const councils = fc
  .record({
    standing: fc.subarray(STANDING, { minLength: 1 }),
    tokenless: fc.subarray(STANDING),
    tieBreak: fc.constantFrom("kimi", null),
    quorum: fc.integer({ min: 1, max: 3 }),
  })
  .map(({ standing, tokenless, tieBreak, quorum }) => {
    const council = councilOf(standing, tieBreak, { quorum });
    for (const seat of standing) if (tokenless.includes(seat)) council.accounts.set(seat, ACCOUNTS.clerk);
    return council;
  });

function posted(council, seat, vote, on = HERE) {
  const throughClerk = council.accounts.get(seat) === ACCOUNTS.clerk;
  return seatReview(seat, vote, on, throughClerk ? { author: ACCOUNTS.clerk, state: "comment" } : {});
}

/** Every step that the council takes as the answers arrive in this order, but for asking the standing seats. */
function play(council, answers, order) {
  const reviews = [];
  const steps = [];
  for (const seat of order.filter((name) => council.standing.includes(name))) {
    reviews.push(posted(council, seat, answers[seat]));
    steps.push(decide(snapshotOf(reviews), council).step);
  }
  if (steps.at(-1).do === "ask")
    steps.push(decide(snapshotOf([...reviews, posted(council, "kimi", answers.kimi)]), council).step);
  return steps.filter((step) => step.as !== "standing");
}

test("the order of the standing seats' answers never changes the outcome", () => {
  const answers = fc.record({ haiku: answer, opus: answer, terra: answer, kimi: answer });
  fc.assert(
    fc.property(councils, answers, fc.shuffledSubarray(STANDING, { minLength: 3 }), (council, given, order) => {
      const steps = play(council, given, order);
      expect(steps).toEqual(play(council, given, STANDING));
      expect(steps.at(-1).do).not.toBe("ask");
    }),
    RUNS,
  );
});

test("seats never merge below the quorum, or on a vote from another revision", () => {
  const revision = fc.constantFrom(HERE, HERE, HERE, ELSEWHERE, { ...HERE, base: "release" });
  const vote = fc.oneof(fc.constant("approve"), answer);
  const histories = fc.array(fc.record({ seat: fc.constantFrom(...STANDING, "kimi"), vote, on: revision }), {
    maxLength: 12,
    size: "max",
  });
  let merges = 0;
  fc.assert(
    fc.property(councils, histories, (council, history) => {
      const reviews = history.map(({ seat, vote, on }) => posted(council, seat, vote, on));
      if (decide(snapshotOf(reviews), council).step.do !== "merge") return;
      merges++;

      const byAccount = new Map();
      for (const [seat, account] of council.accounts) {
        const latest = history.findLast((each) => each.seat === seat && each.vote !== "abstain");
        if (latest?.on === HERE)
          byAccount.set(account, Math.min(byAccount.get(account) ?? 1, latest.vote === "approve" ? 1 : -1));
      }
      expect([...byAccount.values()].reduce((sum, one) => sum + one, 0)).toBeGreaterThanOrEqual(council.quorum);
      for (const seat of council.standing)
        expect(history.some((each) => each.seat === seat && each.on === HERE)).toBe(true);
    }),
    { ...RUNS, numRuns: 3_000 },
  );
  expect(merges).toBeGreaterThan(100);
});
