import { writeFile } from "node:fs/promises";
import { seatQueue, tableName, VERDICT_QUEUE } from "@council/records";
import { describeWith } from "@council/testkit/availability";
import { startCouncil } from "@council/testkit/council-process";
import { BOARD_PASSWORD } from "@council/testkit/world";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, held, openQueue, stateOf, untilMerged, untilStatus, useWorld } from "./world.ts";

const FORGE = ["TIME_FORGE", "TIME_FORGE_URL"];
const CLERK = [...FORGE, "TIME_TOKEN", "TIME_REPOS"];
const ANTHROPIC = [...FORGE, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"];

/** All that each role is given, besides Redis and the seats file. */
const SETTINGS = {
  producer: [...CLERK, "TIME_WEBHOOK_SECRET", "TIME_SWEEP_SECONDS", "TIME_PORT"],
  verdict: [...CLERK, "TIME_REVIEW", "TIME_REVIEW_TIEBREAK", "TIME_REQUIRE_CHECKS"],
  board: ["TIME_BOARD_PASSWORD"],
  "seat:haiku": [...ANTHROPIC, "TIME_SEAT_HAIKU"],
  "seat:opus": [...ANTHROPIC, "TIME_SEAT_OPUS"],
  "seat:kimi": [...FORGE, "VENICE_API_KEY", "VENICE_BASE_URL", "TIME_SEAT_KIMI"],
};

/** More than one verdict worker takes at once. */
const BACKLOG = 12;

describeWith(["redis"], "roles as separate processes (GitHub stand-in)", () => {
  const world = useWorld("github", {
    serve: false,
    seatFields: {
      haiku: { concurrency: 3, workerConcurrency: 2 },
      kimi: { concurrency: 1, requestsPerMinute: 100_000 },
    },
  });
  const running = [];
  const roles = {};

  async function start(role, more = {}) {
    const names = ["REDIS_URL", "TIME_SEATS_FILE", ...SETTINGS[role]];
    const own = Object.fromEntries(names.map((name) => [name, world.settings[name]]));
    const process = startCouncil({ ...world, settings: { TIME_PORT: "0", ...own, ...more } }, ["serve", role]);
    running.push(process);
    roles[role] = { ...process, url: await process.ready };
    return roles[role];
  }

  function repoOf(seat) {
    return world.createRepo({ files: { ".council.yml": `seats: [${seat}]\ntiebreak: none\n` } });
  }

  async function openMany(count, plan) {
    const pulls = [];
    while (pulls.length < count) pulls.push(await world.openPull(plan));
    return pulls;
  }

  beforeAll(async () => {
    world.queue = await openQueue(world);
    await Promise.all(["producer", "verdict", "board", "seat:haiku", "seat:opus"].map((role) => start(role)));
  });
  afterAll(async () => {
    await world.queue?.close();
    await Promise.all(running.map((each) => each.stop("SIGKILL")));
  });

  test("nothing merges while a seat's account is unknown, even on a person's approval", async () => {
    const pull = await world.openPull();
    await pull.review(world.users.maintainer, "approve");

    await untilStatus(pull, "waiting for the worker of kimi");
    expect(await stateOf(pull)).toBe("open");
    await start("seat:kimi");

    await untilMerged(pull);
    const logins = (await pull.reviews()).map(({ login }) => login);
    expect(logins.toSorted()).toEqual(
      [world.seats.haiku, world.users.maintainer, world.seats.opus].map((u) => u.login),
    );
  });

  test("every role answers for its health, and serves only its own routes", async () => {
    const headers = { authorization: `Basic ${btoa(`admin:${BOARD_PASSWORD}`)}` };
    const statuses = async ({ url }) => [
      (await fetch(`${url}/readyz`)).status,
      (await fetch(`${url}/webhook`, { method: "POST" })).status,
      (await fetch(`${url}/metrics`, { headers })).status,
    ];

    expect(await statuses(roles.producer)).toEqual([200, 401, 404]);
    expect(await statuses(roles.board)).toEqual([200, 404, 200]);
    expect(await statuses(roles.verdict)).toEqual([200, 404, 404]);
    expect(await statuses(roles["seat:kimi"])).toEqual([200, 404, 404]);
  });

  test("a seat's concurrency holds across its workers", async () => {
    const [repo] = await Promise.all([repoOf("haiku"), start("seat:haiku")]);
    const answer = held("object");

    const pulls = await openMany(5, { repo, answers: { haiku: answer } });

    const calls = () => pulls.flatMap((pull) => pull.calls("haiku")).length;
    // Three is more than one worker takes, and less than the two would.
    await eventually(async () => ({ calls: calls(), ...(await world.queue.counts(seatQueue("haiku"))) })).toMatchObject(
      {
        calls: 3,
        active: 3,
        waiting: 2,
      },
    );
    answer.release();
    for (const pull of pulls) await untilStatus(pull, "the council objects");
    expect(calls()).toBe(5);
  });

  test("a tie-break goes first, then a quiet repository, and only then a busy one's backlog", async () => {
    const [busy, quiet] = [await repoOf("kimi"), await repoOf("kimi")];
    const order = [];
    const noting = (name, answer) => ({
      kimi: () => {
        order.push(name);
        return answer?.() ?? "object";
      },
    });
    const first = held("object");
    await world.openPull({ repo: busy, answers: noting("first", first) });
    await eventually(() => order).toEqual(["first"]);
    const waiting = async () => (await world.queue.counts(seatQueue("kimi"))).waiting;
    await openMany(3, { repo: busy, answers: noting("busy") });
    await eventually(waiting).toBe(3);
    await world.openPull({ repo: quiet, answers: noting("quiet") });
    await eventually(waiting).toBe(4);
    await world.openPull({ answers: { opus: "object", ...noting("tie-break") } });
    await eventually(waiting).toBe(5);

    first.release();

    await eventually(() => order).toHaveLength(6);
    expect(order).toEqual(["first", "tie-break", "quiet", "busy", "busy", "busy"]);
  });

  test("a pull request whose check turns green is looked at before a backlog of new ones", async () => {
    const ready = await world.openPull({ check: "pending" });
    await untilStatus(ready, "waiting for checks to finish");
    await eventually(() => world.queue.counts(VERDICT_QUEUE)).toMatchObject({ waiting: 0, active: 0 });
    await roles.verdict.stop();
    const waiting = async () => (await world.queue.counts(VERDICT_QUEUE)).waiting;
    const before = await waiting();
    const backlog = await openMany(BACKLOG, { by: world.users.stranger, check: null });
    await eventually(waiting).toBeGreaterThanOrEqual(before + BACKLOG);
    await ready.repo.setCheck((await ready.view()).head, "ci", "success");
    await eventually(async () => (await world.queue.counts(VERDICT_QUEUE)).waiting).toBeGreaterThan(BACKLOG);
    const from = world.github.requests().length;

    await start("verdict");

    await untilMerged(ready);
    await untilStatus(backlog.at(-1), "/council review");
    const paths = world.github.requests().slice(from);
    const turnOf = ({ number }) =>
      paths.findIndex(({ login, path }) => login === world.users.clerk.login && path.endsWith(`/pulls/${number}`));
    expect(turnOf(ready)).toBeGreaterThanOrEqual(0);
    expect(turnOf(ready)).toBeLessThan(turnOf(backlog.at(-1)));
  });

  test("a seat's requests a minute hold across its workers", async () => {
    await roles["seat:opus"].stop();
    const seatsFile = `${world.folder}/paced.json`;
    await writeFile(seatsFile, JSON.stringify({ seats: { opus: { requestsPerMinute: 3, workerConcurrency: 1 } } }));
    const [repo] = await Promise.all([
      repoOf("opus"),
      ...[1, 2].map(() => start("seat:opus", { TIME_SEATS_FILE: seatsFile })),
    ]);

    const pulls = await openMany(5, { repo, answers: { opus: "object" } });

    // All five have asked for a turn, so each worker now holds one that is waiting for the next minute.
    await eventually(() => world.queue.store.get(tableName("pacing"), ["opus"])).toEqual(["5"]);
    await eventually(() => world.queue.counts(seatQueue("opus"))).toMatchObject({ active: 2, waiting: 0 });
    expect(pulls.flatMap((pull) => pull.calls("opus"))).toHaveLength(3);
  });
});
