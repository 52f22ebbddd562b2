import { openRecords, WAKE_QUEUE } from "@council/records";
import { describeWith } from "@council/testkit/availability";
import { startFaultProxy } from "@council/testkit/fault-proxy";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, openQueue, serveIn, stateOf, untilMerged, untilStatus, useWorld } from "./world.ts";

async function approvedPulls(world, count) {
  const pulls = [];
  while (pulls.length < count) pulls.push(await world.openPull({ check: null }));
  for (const pull of pulls) await untilStatus(pull, "approved 1–0");
  return pulls;
}

async function turnGreen(world, pulls) {
  for (const pull of pulls) await world.repo.setCheck((await pull.view()).head, "ci", "success");
}

describeWith(["gitea", "redis"], "a Gitea that is slow to check for conflicts", () => {
  const world = useWorld("gitea", { seats: ["haiku"], serve: false });
  const unchecked = new Set();
  const reads = [];
  let proxy = null;

  beforeAll(async () => {
    proxy = await startFaultProxy(world.lab.url, async ({ method, path }, forward) => {
      const answer = await forward();
      if (method === "GET") reads.push(path);
      if (answer.status !== 200 || !/\/pulls(\/\d+|\?.*)$/.test(path)) return answer;
      const body = JSON.parse(answer.body);
      for (const row of [body].flat()) row.mergeable &&= !unchecked.has(row.number);
      const { "content-length": _, ...headers } = answer.headers;
      return { status: 200, headers, body: JSON.stringify(body) };
    });
    await serveIn(world, { TIME_FORGE_URL: proxy.url });
  });
  afterAll(() => proxy.stop());

  test("is not read afresh for each try, and one that it has checked goes ahead of one that it has not", async () => {
    const [slow, quick] = await approvedPulls(world, 2);
    unchecked.add(slow.number);
    await turnGreen(world, [slow]);
    await eventually(() => world.service.log.map(({ msg }) => msg)).toContain("the forge did not merge");

    await turnGreen(world, [quick]);
    await untilMerged(quick);
    reads.length = 0;
    await eventually(() => reads.filter((path) => path.includes("base_branch=main")).length).toBeGreaterThan(1);

    expect(reads.filter((path) => path.includes(`/pulls/${slow.number}`))).toEqual([]);
    expect(await stateOf(slow)).toBe("open");
    unchecked.clear();
    await untilMerged(slow);
    expect(await slow.comments()).toEqual([]);
  });

  test("is not waited for by a dry run, whose merges give it nothing to check", async () => {
    const repo = await world.createRepo({ webhook: null });
    for (let count = 0; count < 4; count++) unchecked.add((await world.openPull({ repo })).number);

    const dry = world.start(["serve", "--once", "--dry-run"], { TIME_FORGE_URL: proxy.url, TIME_REPOS: repo.name });

    expect(await dry.ended).toMatchObject({ code: 0 });
    expect(dry.log.filter(({ msg }) => msg === "dry run: would merge")).toHaveLength(4);
    expect(reads.filter((path) => path.includes(`${repo.name}/pulls?`) && path.includes("base_branch"))).toEqual([]);
  });
});

describeWith(["redis"], "a turn to merge whose holder has died", () => {
  const world = useWorld("github", { seats: ["haiku"] });

  test("is watched by one job however long the line, and then goes down the line", async () => {
    const pulls = await approvedPulls(world, 3);
    const queue = await openQueue(world);
    const { locks, line } = openRecords(queue.store);
    const base = `${world.repo.name}|main`;
    await eventually(async () => (await queue.counts(WAKE_QUEUE)).delayed).toBe(0);
    await locks.put(base, "a dead job", 600_000);

    await turnGreen(world, pulls);

    await eventually(async () => (await line(base).list()).size).toBe(3);
    await eventually(async () => (await queue.counts(WAKE_QUEUE)).delayed).toBe(1);
    expect(await Promise.all(pulls.map(stateOf))).toEqual(["open", "open", "open"]);
    await locks.remove(base);
    for (const pull of pulls) await untilMerged(pull);
    await queue.close();
  });
});
