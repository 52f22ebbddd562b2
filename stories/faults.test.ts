import { setTimeout as sleep } from "node:timers/promises";
import { HOUR_MS, seatKey, seatQueue, VERDICT_QUEUE } from "@council/records";
import { describeWith } from "@council/testkit/availability";
import { describe, test } from "vitest";
import { inOrder, useFaultyWorld } from "./faulty-world.ts";
import { commentsWith, eventually, held, onEachForge, reviewsBy, stateOf, untilMerged, untilStatus } from "./world.ts";

const vendorError = (status, message, headers) => ({ status, headers, body: { type: "error", error: { message } } });
const refusal = async () => ({
  status: 403,
  headers: { "content-type": "application/json" },
  body: '{"message":"No."}',
});
const landsUnheard = (_call, forward) => forward().then(() => "lost");

/** The stories mostly wait out back-offs and pauses, so they run side by side. */
describe.concurrent("faults", () => {
  describeWith(["redis"], "of one seat", () => {
    const world = useFaultyWorld("github", { seats: ["haiku", "sonnet", "opus", "fable"] });

    test.for([
      ["a rate limit", "haiku", vendorError(429, "Slow down", { "retry-after": "6" }), "rate limit is reached", 6_000],
      ["a bad key", "sonnet", vendorError(401, "invalid x-api-key"), "The key was refused", 30_000],
      ["no credit", "opus", vendorError(400, "Your credit balance is too low"), "No credit", 30_000],
    ])(
      "%s pauses only that seat, the status says why, and it resumes by itself",
      { timeout: 120_000 },
      async ([, seat, fault, why, pauseMs], { expect }) => {
        const repo = await world.createRepo({ files: { ".council.yml": `seats: [${seat}, fable]\n` } });
        const [answer, nextAnswer] = [inOrder(fault, "approve"), inOrder("approve")];
        const pull = await world.openPull({ repo, answers: { [seat]: answer } });
        await eventually(async () => JSON.stringify(await pull.statuses()), expect).toContain(why);

        const next = await world.openPull({ repo, answers: { [seat]: nextAnswer } });
        await eventually(() => reviewsBy(next, world.seats.fable), expect).toHaveLength(1);
        await sleep(answer.times[0] + pauseMs - Date.now());

        await Promise.all([untilMerged(pull, expect), untilMerged(next, expect)]);
        expect(Math.min(answer.times[1], nextAnswer.times[0]) - answer.times[0]).toBeGreaterThanOrEqual(pauseMs);
        expect([pull.calls(seat).length, next.calls(seat).length]).toEqual([2, 1]);
      },
    );
  });

  describeWith(["redis"], "of one pull request", () => {
    const world = useFaultyWorld("github", { settings: { TIME_SWEEP_SECONDS: "2" } });

    /** Its seat answers only once `lay` has laid the faults. */
    async function openWith(outcome, lay) {
      const answer = held(outcome);
      const pull = await world.openPull({ answers: { haiku: answer } });
      const laid = lay(pull);
      answer.release();
      return [pull, laid];
    }

    test("a job that failed for good shows on the pull request and in its summary, and blocks nothing", async ({
      expect,
    }) => {
      const [bySeat, mendSeat] = await openWith("approve", (pull) => world.intercept(pull, "POST reviews", refusal));
      const [byVerdict, mendVerdict] = await openWith("approve", (pull) =>
        world.intercept(pull, "GET comments", refusal),
      );
      const summaryOf = ({ repo, number }) => world.records.summaries(repo.name).get(`${number}`);

      await untilStatus(bySeat, "haiku (its job failed, and will run again", expect);
      await untilStatus(byVerdict, "the verdict job failed", expect);
      await eventually(async () => (await summaryOf(bySeat)).seats[0].note, expect).toContain("403");
      expect(await summaryOf(byVerdict)).toMatchObject({ state: "error", reason: expect.stringContaining("403") });
      for (const queue of [seatQueue("haiku"), VERDICT_QUEUE]) {
        await eventually(async () => (await world.queue.counts(queue)).failed, expect).toBeGreaterThan(0);
      }

      mendSeat();
      mendVerdict();
      await Promise.all([untilMerged(bySeat, expect), untilMerged(byVerdict, expect)]);
      // The saved answer served every attempt.
      expect(bySeat.calls("haiku")).toHaveLength(1);
    }, 120_000);

    test.for(["review", "comment"])(
      "a %s that lands after its connection broke is not posted again",
      async (kind, { expect }) => {
        const posts = [];
        const [pull] = await openWith("object", (pull) =>
          world.intercept(pull, `POST ${kind}s`, async (call, forward) => {
            if (posts.push(call) > 1) return forward();
            void sleep(4_000).then(forward);
            return "lost";
          }),
        );

        await untilStatus(pull, "the council objects", expect);

        expect(posts).toHaveLength(1);
      },
    );

    test("a seat abstains after five calls that never finished", async ({ expect }) => {
      const pull = await world.openPull({ answers: { haiku: "drop" } });

      await untilStatus(pull, "no vote from haiku (5 calls to the model never finished)", expect);

      expect(pull.calls("haiku")).toHaveLength(5);
      expect(await pull.view()).toMatchObject({ state: "open", labels: ["needs-human"] });
    });

    test("a 5xx is retried no sooner than the vendor asks, and the status says why", async ({ expect }) => {
      const cure = held("approve");
      const answer = inOrder(vendorError(529, "Overloaded", { "retry-after": "3" }), cure);
      const pull = await world.openPull({ answers: { haiku: answer } });
      await untilStatus(pull, "haiku (The vendor is failing: 529", expect);

      cure.release();

      await untilMerged(pull, expect);
      expect(answer.times).toHaveLength(2);
      expect(answer.times[1] - answer.times[0]).toBeGreaterThanOrEqual(3_000);
    });

    test.for([
      ["still fails, the seat abstains", vendorError(500, "Down"), "could not be reached for an hour"],
      ["is back, the seat votes", "object", "the council objects"],
    ])("when after an hour of 5xx the vendor %s", async ([, outcome, status], { expect }) => {
      const key = () => seatKey("haiku", { repo: pull.repo.name, number: pull.number });
      const answer = inOrder(vendorError(500, "Down", { "retry-after": "3600" }), outcome);
      const pull = await world.openPull({ answers: { haiku: answer } });
      await untilStatus(pull, "The vendor is failing", expect);

      const trouble = await world.records.troubles.get(key());
      await world.records.troubles.put(key(), {
        ...trouble,
        since: trouble.since - HOUR_MS,
        until: trouble.until - HOUR_MS,
      });

      await untilStatus(pull, status, expect);
      expect(pull.calls("haiku")).toHaveLength(2);
    });

    test("a review whose answer was lost is not posted again", async ({ expect }) => {
      // While the verdict job can read nothing, the order stands, and only the marker can stop a second review.
      const [pull, mend] = await openWith("object", (pull) => {
        const ends = [];
        void world.interceptOnce(pull, "POST reviews", (call, forward) => {
          ends.push(world.intercept(pull, "GET comments", async () => "lost"));
          return landsUnheard(call, forward);
        });
        return () => ends.pop()();
      });
      await eventually(() => pull.reviews(), expect).not.toEqual([]);
      const key = seatKey("haiku", { repo: pull.repo.name, number: pull.number });
      await eventually(() => world.records.orders.get(key), expect).toBeNull();

      mend();

      await untilStatus(pull, "the council objects", expect);
      expect(await pull.reviews()).toHaveLength(1);
      expect(pull.calls("haiku")).toHaveLength(1);
    });

    test.for([
      ["hand-over", "refusal", "no vote from haiku"],
      ["objected", "object", "the council objects"],
    ])("the %s comment whose answer was lost is not posted again", async ([, outcome, status], { expect }) => {
      const [pull] = await openWith(outcome, (pull) => world.interceptOnce(pull, "POST comments", landsUnheard));

      await untilStatus(pull, status, expect);

      expect(await commentsWith(pull, "<!-- time")).toHaveLength(1);
    });

    test("nudges that meet a running verdict job start no second one beside it", async ({ expect }) => {
      const posting = held();
      const [pull, arrived] = await openWith("refusal", (pull) =>
        world.interceptOnce(pull, "POST comments", (_call, forward) => posting().then(forward)),
      );
      await arrived;
      const reads = [];
      world.intercept(pull, "GET comments", (call, forward) => {
        reads.push(call.path);
        return forward();
      });

      for (let nudges = 0; nudges < 3; nudges++) await world.deliver(pull).then(() => sleep(500));

      expect(reads).toEqual([]);
      posting.release();
      // They are not lost: another run follows.
      await eventually(() => reads, expect).not.toEqual([]);
      await untilStatus(pull, "no vote from haiku", expect);
      expect(await commentsWith(pull, "<!-- time")).toHaveLength(1);
    });
  });

  describeWith(["redis"], "of the sweep", () => {
    const world = useFaultyWorld("github", { serve: false });

    test("an owner that cannot be listed is on record until it can", async ({ expect }) => {
      for (let tries = 0; tries < 3; tries++)
        world.github.failNext({ route: /repos$/, status: 500, message: "Broken" });
      const swept = async () => Object.fromEntries(await world.records.repos.list());

      world.start(["serve", "producer"]);

      await eventually(async () => (await swept())[`${world.owner}/*`]?.error, expect).toContain("Broken");
      await eventually(async () => Object.keys(await swept()), expect).toEqual([world.repo.name]);
    });
  });

  onEachForge("between the decision and the merge call", (forge) => {
    const world = useFaultyWorld(forge);

    test("a head that moves is not merged, and is reviewed", async ({ expect }) => {
      const pull = await world.openPull({ answers: { haiku: inOrder("approve", "object") }, check: null });
      void world.interceptOnce(pull, "POST|PUT merge", async (_call, forward) => {
        await pull.push({ "src/unread.ts": "export const unread = 1;\n" });
        return forward();
      });
      const base = await pull.repo.tip("main");

      await pull.repo.setCheck((await pull.view()).head, "ci", "success");

      await eventually(
        async () => (await stateOf(pull)) === "merged" || (await pull.comments()).length > 0,
        expect,
      ).toBe(true);
      expect(await pull.repo.tip("main")).toBe(base);
      await untilStatus(pull, "the council objects", expect);
    });
  });
});
