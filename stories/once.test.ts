import { openLedger, VERDICT_QUEUE } from "@council/records";
import { describeWith } from "@council/testkit/availability";
import { expect, test } from "vitest";
import { eventually, held, openQueue, serveIn, stateOf, untilMerged, useWorld } from "./world.ts";

const ONCE = ["serve", "--once"];
const CLEAN = { code: 0, stderr: "" };

describeWith([], "the embedded store, with no webhook (GitHub stand-in)", () => {
  const world = useWorld("github", { store: "embedded", serve: false, webhook: null });

  test("one run takes each pull request to its outcome, and a second does nothing twice", async () => {
    const agreed = await world.openPull();
    const split = await world.openPull({ answers: { opus: "object", kimi: "object" } });
    const unchecked = await world.openPull({ check: "pending" });

    expect(await world.run(ONCE)).toMatchObject(CLEAN);
    expect(await Promise.all([agreed, split, unchecked].map(stateOf))).toEqual(["merged", "open", "open"]);
    await world.repo.setCheck((await unchecked.view()).head, "ci", "success");
    expect(await world.run(ONCE)).toMatchObject(CLEAN);

    expect(await stateOf(unchecked)).toBe("merged");
    expect(world.models.calls).toHaveLength(7);
    expect(await split.reviews()).toHaveLength(3);
    expect(await split.comments()).toMatchObject([{ body: expect.stringContaining("the council is split 1–2") }]);
  });

  test("a run that overlaps another takes over when that one ends", async () => {
    const slow = held("approve");
    const pull = await world.openPull({ answers: { opus: slow } });
    const first = world.start(ONCE);
    await eventually(() => pull.calls("opus")).toHaveLength(1);
    const second = world.start(ONCE);
    await eventually(() => second.log.map(({ msg }) => msg).join()).toContain("a service is running");

    const stopped = first.stop();
    slow.release();
    await stopped;

    expect(await second.ended).toMatchObject(CLEAN);
    expect(await stateOf(pull)).toBe("merged");
    expect(pull.calls("opus")).toHaveLength(1);
  });

  test("beside a running service, --once, enqueue and explain go through it, and a second service is refused", async () => {
    await serveIn(world);
    const swept = await world.openPull();
    expect(await world.run(ONCE)).toMatchObject(CLEAN);
    expect(await stateOf(swept)).toBe("merged");

    const asked = await world.openPull();
    expect((await world.run(["enqueue", asked.url, "--again"])).stdout).toBe(`Queued ${asked.name}.\n`);
    await untilMerged(asked);
    const [explained, second] = await Promise.all([
      world.run(["explain", asked.url]),
      world.run(["serve"], { TIME_PORT: "0" }),
    ]);

    expect(explained).toMatchObject({ ...CLEAN, stdout: expect.stringContaining("Next: nothing") });
    expect(second.code).toBe(1);
    expect(second.stderr).toMatch(/^council: Another council process .* Stop it, or set REDIS_URL to run several\.\n$/);
  });
});

describeWith(["redis"], "single runs on Redis (GitHub stand-in)", () => {
  const world = useWorld("github", { serve: false, webhook: null });

  test("a dry run writes nothing and takes no job, and the real run posts what it paid for", async () => {
    const merging = await world.openPull({ answers: { opus: "object" } });
    const objected = await world.openPull({ answers: { haiku: "object", opus: "object" } });
    await objected.comment(world.users.maintainer, "/council hold");
    await world.run(["enqueue", merging.name]);
    const queue = await openQueue(world);
    const from = world.github.requests().length;

    const dry = world.start([...ONCE, "--dry-run"]);

    expect(await dry.ended).toMatchObject(CLEAN);
    const methods = world.github.requests().map(({ method }) => method);
    expect(new Set(methods.slice(from))).toEqual(new Set(["GET"]));
    expect(dry.log.filter(({ dryRun }) => !dryRun)).toEqual([]);
    const would = ({ number }) => dry.log.filter(({ pull }) => pull === number).map(({ msg }) => msg);
    expect(would(merging)).toContain("dry run: would merge");
    expect(would(objected)).toEqual(
      expect.arrayContaining(["dry run: would comment", "dry run: would put the label hold on"]),
    );
    expect(await queue.counts(VERDICT_QUEUE)).toMatchObject({ waiting: 1 });
    expect((await openLedger(queue.store).totals()).monthUsd).toBeGreaterThan(0);
    await queue.close();

    expect(await world.run(ONCE)).toMatchObject(CLEAN);
    expect(await stateOf(merging)).toBe("merged");
    expect(world.models.calls).toHaveLength(5);
  });

  test("a short rate limit is waited out", async () => {
    const answers = [{ status: 429, headers: { "retry-after": "1" } }, "approve"];
    const pull = await world.openPull({ answers: { opus: () => answers.shift() } });

    expect(await world.run(ONCE)).toMatchObject(CLEAN);

    expect(await stateOf(pull)).toBe("merged");
  });

  test("a run that finds no repository does not pass for a quiet one", async () => {
    const ended = await world.run(ONCE, { TIME_REPOS: "misspelt/*" });

    expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining("TIME_REPOS matches no repository") });
  });

  test("a paused seat, a spent budget and a repository that cannot be read each give exit 1, with the cause", async () => {
    const pull = await world.openPull({ answers: { haiku: { status: 401 } } });

    // This covers a call to haiku, and none to opus.
    const { code, stderr } = await world.run(ONCE, {
      TIME_REPOS: `${world.repo.name}, ${world.owner}/gone`,
      TIME_DAILY_USD: "0.2",
    });

    expect(stderr).toMatch(/^council: 3 things need fixing:/);
    expect(stderr).toContain(`Cannot sweep ${world.owner}/gone`);
    expect(stderr).toMatch(new RegExp(`The seat haiku has not answered on ${pull.name}: .*key`));
    expect(stderr).toMatch(new RegExp(`The seat opus has not answered on ${pull.name}: .*TIME_DAILY_USD`));
    expect(code).toBe(1);
  });
});
