import { setTimeout as sleep } from "node:timers/promises";
import { seatKey } from "@council/records";
import { freePort } from "@council/testkit";
import { describeWith } from "@council/testkit/availability";
import { describe, test } from "vitest";
import { inOrder, useFaultyWorld } from "./faulty-world.ts";
import { eventually, held, serveIn, untilMerged, untilStatus } from "./world.ts";

/** Each story has a service and a Redis of its own to break. They mostly wait for locks, so they run side by side. */
function story(name, run, options) {
  describeWith(["redis"], "with a service of its own", () => {
    const world = useFaultyWorld("github", options);
    test(name, ({ expect }) => run(world, expect), 120_000);
  });
}

function statusAt(world, path) {
  return fetch(world.url + path).then(
    ({ status }) => status,
    () => null,
  );
}

describe.concurrent("crashes", () => {
  story("a killed worker's job runs again, also after a second kill", async (world, expect) => {
    const pull = await world.openPull({ answers: { haiku: inOrder(held(), held(), "approve") } });

    for (const calls of [1, 2]) {
      await eventually(() => pull.calls("haiku"), expect).toHaveLength(calls);
      await world.service.stop("SIGKILL");
      await serveIn(world);
    }

    await untilMerged(pull, expect);
    expect(pull.calls("haiku")).toHaveLength(3);
    expect(await pull.reviews()).toHaveLength(1);
  });

  story(
    "a worker frozen past its lock does not write, and its saved answer is not paid for again",
    async (world, expect) => {
      const answer = held("object");
      const pull = await world.openPull({ answers: { haiku: answer } });
      await eventually(() => pull.calls("haiku"), expect).toHaveLength(1);
      const frozen = world.service;
      await new Promise((resolve) => {
        // It wakes to the forge's word that it has not answered yet, so only the lost lock can stop it.
        const end = world.intercept(pull, "GET reviews", async ({ headers }, forward) => {
          const reviews = await forward();
          if (!headers.authorization.includes(world.seats.haiku.token)) return reviews;
          frozen.signal("SIGSTOP");
          resolve(end());
          return reviews;
        });
        answer.release();
      });
      await serveIn(world, { TIME_PORT: String(await freePort()) });
      await untilStatus(pull, "the council objects", expect);

      frozen.signal("SIGCONT");

      await eventually(() => statusAt(world, "/readyz"), expect).toBe(200);
      expect(await frozen.stop()).toMatchObject({ code: 0 });
      expect(await pull.reviews()).toHaveLength(1);
      expect(pull.calls("haiku")).toHaveLength(1);
    },
  );

  story(
    "a worker that dies after the webhook's 2xx does not lose the review",
    async (world, expect) => {
      // The sweep is over before the pull request exists, so the webhook is all that tells of it.
      await world.start(["serve", "producer"]).ready;
      await eventually(() => world.records.repos.get(world.repo.name), expect).not.toBeNull();
      const pull = await world.openPull();
      expect((await world.deliver(pull)).status).toBe(202);
      const reading = world.interceptOnce(pull, "GET reviews", held());
      const doomed = world.start(["serve", "verdict"]);
      await reading;

      await doomed.stop("SIGKILL");
      world.service = world.start(["serve", "verdict", "seats"]);

      await untilMerged(pull, expect);
    },
    { serve: false, webhook: null },
  );

  story("an emptied Redis is rebuilt from the forge, with nothing posted twice", async (world, expect) => {
    const done = await world.openPull({ answers: { haiku: "refusal" } });
    await untilStatus(done, "no vote from haiku", expect);
    const answer = inOrder(held(), "approve");
    const underReview = await world.openPull({ answers: { haiku: answer } });
    await eventually(() => answer.times, expect).toHaveLength(1);
    const before = [await done.reviews(), await done.comments()];

    const emptiedAt = Date.now();
    await world.redis.flush();

    await untilMerged(underReview, expect);
    await untilStatus(done, "no vote from haiku", expect);
    expect([await done.reviews(), await done.comments()]).toEqual(before);
    expect(done.calls("haiku")).toHaveLength(1);
    expect(await underReview.reviews()).toHaveLength(1);
    // Writes that were on their way get time to land before a seat is asked again.
    expect(answer.times[1] - emptiedAt).toBeGreaterThanOrEqual(5_000);
  });

  story("SIGTERM lets a review finish, and hands back one that will not", async (world, expect) => {
    const quickAnswer = held("approve");
    const quick = await world.openPull({ answers: { haiku: quickAnswer } });
    const slow = await world.openPull({ answers: { haiku: inOrder(held(), "approve") } });
    await eventually(() => world.models.calls, expect).toHaveLength(2);

    const ended = world.service.stop("SIGTERM");
    await eventually(() => statusAt(world, "/readyz"), expect).not.toBe(200);
    quickAnswer.release();

    expect(await ended).toMatchObject({ code: 0 });
    expect(await quick.reviews()).toHaveLength(1);
    expect(await world.queue.counts("seat-haiku")).toMatchObject({ waiting: 1, active: 0, failed: 0 });
    await serveIn(world);
    await Promise.all([untilMerged(quick, expect), untilMerged(slow, expect)]);
    expect([quick.calls("haiku").length, slow.calls("haiku").length]).toEqual([1, 2]);
  });

  story(
    "with Redis down webhooks get 503 and /readyz fails; work resumes unaided, and no answer is lost",
    async (world, expect) => {
      const answer = held("approve");
      const pull = await world.openPull({ answers: { haiku: answer } });
      await eventually(() => pull.calls("haiku"), expect).toHaveLength(1);

      await world.redis.pause();
      answer.release();

      expect((await world.deliver(pull)).status).toBe(503);
      expect([await statusAt(world, "/healthz"), await statusAt(world, "/readyz")]).toEqual([200, 503]);
      const meanwhile = await world.openPull();
      await sleep(1_000);
      await world.redis.resume();
      await Promise.all([untilMerged(pull, expect), untilMerged(meanwhile, expect)]);
      expect(await statusAt(world, "/readyz")).toBe(200);
      expect(pull.calls("haiku")).toHaveLength(1);
    },
    { settings: { TIME_SWEEP_SECONDS: "2" } },
  );

  story(
    "the sweep asks again a seat whose order was lost",
    async (world, expect) => {
      const answer = held("approve");
      const pull = await world.openPull({ answers: { haiku: answer } });
      const summary = () => world.records.summaries(pull.repo.name).get(`${pull.number}`);
      await eventually(async () => (await summary())?.recheckAt > Date.now() + 60_000, expect).toBe(true);
      await eventually(() => pull.calls("haiku"), expect).toHaveLength(1);

      const key = seatKey("haiku", { repo: pull.repo.name, number: pull.number });
      await world.records.orders.remove(key);

      await eventually(() => world.records.orders.get(key), expect).not.toBeNull();
      answer.release();
      await untilMerged(pull, expect);
    },
    { settings: { TIME_SWEEP_SECONDS: "2" } },
  );
});
