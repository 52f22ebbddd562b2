import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import {
  commentsWith,
  eventually,
  held,
  onEachForge,
  reviewsBy,
  settled,
  stateOf,
  statusOf,
  untilMerged,
  untilStatus,
  useWorld,
} from "./world.ts";

const SPLIT = "the council is split 1–2; over to a human";

onEachForge("two standing seats and a tie-break", (forge) => {
  const world = useWorld(forge, { settings: { TIME_SWEEP_SECONDS: "2" } });

  test("two approvals merge, each from its own account, with no tie-break and no comment", async () => {
    const pull = await world.openPull();

    await untilMerged(pull);

    const reviews = (await pull.reviews()).map(({ login, state }) => [login, state]);
    expect(reviews.toSorted()).toEqual([
      [world.seats.haiku.login, "approve"],
      [world.seats.opus.login, "approve"],
    ]);
    expect(["haiku", "opus", "kimi"].map((seat) => pull.calls(seat).length)).toEqual([1, 1, 0]);
    expect(await pull.comments()).toEqual([]);
    expect(await statusOf(pull)).toMatchObject({ state: "success" });
  });

  test("two objections give one objected beat and no tie-break, and a later one edits it", async () => {
    const pull = await world.openPull({ answers: { haiku: "object", opus: "object" } });
    await untilStatus(pull, "the council objects 0–2");
    const [first] = await commentsWith(pull, '"beat":"objected"');

    const head = await pull.push({ "src/more.ts": "export const more = 1;\n" });
    await untilStatus(pull, "the council objects 0–2");
    await eventually(async () => (await pull.comments())[0].body).toContain(head);

    expect(await pull.comments()).toMatchObject([{ id: first.id }]);
    expect(await statusOf(pull)).toMatchObject({ state: "failure" });
    expect(pull.calls("kimi")).toEqual([]);
    expect(await stateOf(pull)).toBe("open");
  });

  test("a tie calls the tie-break seat once, with unnamed claims, and its approval merges", async () => {
    const pull = await world.openPull({ answers: { opus: "object" } });

    await untilMerged(pull);

    expect(pull.calls("kimi")).toHaveLength(1);
    expect(pull.calls("kimi")[0].prompt).toContain("Scripted defect");
    expect(pull.calls("kimi")[0].prompt).not.toMatch(/opus|haiku/);
    expect(await reviewsBy(pull, world.seats.kimi)).toMatchObject([{ state: "approve" }]);
  });

  test("a tie-break's objection splits once, whatever follows, and a person's approval then merges", async () => {
    const pull = await world.openPull({ answers: { opus: "object", kimi: "object" } });
    await untilStatus(pull, SPLIT);

    await Promise.all(Array.from({ length: 10 }, () => world.deliver(pull)));
    await sleep(2_500);
    await settled(world, pull);

    const comments = await pull.comments();
    expect(comments).toMatchObject([{ login: world.users.clerk.login, body: expect.stringContaining(SPLIT) }]);
    expect(comments[0].body).toMatch(/\n<!-- time \{"beat":"needs-human",.*\} -->$/);
    expect(comments[0].body).toContain("Scripted defect");
    expect(await pull.view()).toMatchObject({ state: "open", labels: ["needs-human"] });
    expect(pull.calls("kimi")).toHaveLength(1);
    expect(await pull.reviews()).toHaveLength(3);

    await pull.review(world.users.maintainer, "approve");
    await untilMerged(pull);
    await eventually(async () => (await pull.view()).labels).toEqual([]);
  });

  test("a quick approval never outruns a slow objection, and seats never see each other", async () => {
    const opus = held("object");
    const pull = await world.openPull({ answers: { opus, kimi: "object" } });
    await untilStatus(pull, "waiting for opus");
    expect(await stateOf(pull)).toBe("open");
    expect(pull.calls("kimi")).toEqual([]);

    opus.release();
    await untilStatus(pull, SPLIT);
    await pull.push({ "src/next.ts": "export const next = 1;\n" });
    await eventually(() => pull.calls("haiku")).toHaveLength(2);

    expect(pull.calls("haiku")[1].prompt).not.toContain("Scripted defect");
  });

  test("a seat that objected approves the fix, and the label comes off", async () => {
    const pull = await world.openPull({ answers: { opus: "object", kimi: "object" }, check: null });
    await untilStatus(pull, SPLIT);

    pull.answers.opus = "approve";
    const head = await pull.push({ "src/fix.ts": "export const fixed = true;\n" });
    await untilStatus(pull, "approved 2–0; waiting for required checks");
    expect((await pull.view()).labels).toEqual([]);
    await pull.repo.setCheck(head, "ci", "success");

    await untilMerged(pull);
    expect(pull.calls("kimi")).toHaveLength(1);
  });

  test("an abstention is handed over with its cause, and /council review asks only that seat again", async () => {
    const pull = await world.openPull({ answers: { opus: "refusal" } });
    await untilStatus(pull, "no vote from opus");
    expect(await commentsWith(pull, '"cause":"abstained"')).toHaveLength(1);
    expect(await reviewsBy(pull, world.seats.opus)).toMatchObject([{ state: "comment" }]);

    pull.answers.opus = "approve";
    const command = await pull.comment(world.users.maintainer, "/council review");

    await untilMerged(pull);
    expect(["haiku", "opus", "kimi"].map((seat) => pull.calls(seat).length)).toEqual([1, 2, 0]);
    expect(await pull.reactions(command)).toEqual([world.users.clerk.login]);
  });

  test("a seat that wrote the pull request is recused", async () => {
    const pull = await world.openPull({ by: world.seats.opus });

    await untilMerged(pull);

    expect(pull.calls("opus")).toEqual([]);
  });

  test("logs carry repository, pull request, revision and seat, and never a secret", async () => {
    const pull = await world.openPull();
    const { head } = await pull.view();
    await untilMerged(pull);

    expect(world.service.log).toContainEqual(
      expect.objectContaining({
        repo: pull.repo.name,
        pull: pull.number,
        revision: `${head}:main`,
        seat: "opus",
        vote: "approve",
      }),
    );
    const secrets = Object.entries(world.settings).filter(([name]) => /TOKEN|SEAT_|KEY|SECRET|PASSWORD/.test(name));
    for (const [, value] of secrets) expect(JSON.stringify(world.service.log)).not.toContain(value);
  });
});

onEachForge("two standing seats and no tie-break", (forge) => {
  const world = useWorld(forge, { seats: ["haiku", "opus"] });

  test("a seat that objected and later approves the same revision: its latest vote counts", async () => {
    const pull = await world.openPull({ answers: { opus: "object" } });
    await untilStatus(pull, "the council is split 1–1; over to a human");

    await pull.review(world.seats.opus, "approve");

    await untilMerged(pull);
  });
});

onEachForge("one standing seat", (forge) => {
  const world = useWorld(forge, { seats: ["haiku"] });

  test("its approval merges", async () => {
    const pull = await world.openPull();
    await untilMerged(pull);
    expect(await pull.comments()).toEqual([]);
  });

  test("its objection does not, and there is no split", async () => {
    const pull = await world.openPull({ answers: { haiku: "object" } });
    await untilStatus(pull, "the council objects 0–1");
    await settled(world, pull);

    expect(await pull.view()).toMatchObject({ state: "open", labels: [] });
    expect(await commentsWith(pull, "split")).toEqual([]);
    expect(await pull.reviews()).toHaveLength(1);
  });
});

onEachForge("a quorum of 2, and two seats without tokens", (forge) => {
  const world = useWorld(forge, { seats: [], settings: { TIME_REVIEW: "haiku, opus", TIME_REVIEW_QUORUM: "2" } });

  test("start-up only warns that the seats cannot reach it", () => {
    expect(world.service.log).toContainEqual(
      expect.objectContaining({ level: "warn", msg: expect.stringContaining("TIME_REVIEW_QUORUM is 2") }),
    );
  });

  test("both approvals are one vote, so it waits: a stranger's approval does nothing, a maintainer's merges", async () => {
    const pull = await world.openPull();
    await untilStatus(pull, "waiting for 1 more approval");
    const reviews = await reviewsBy(pull, world.users.clerk);
    expect(reviews.map(({ state, body }) => [state, /"seat":"(\w+)"/.exec(body)[1]]).toSorted()).toEqual([
      ["comment", "haiku"],
      ["comment", "opus"],
    ]);

    await pull.review(world.users.stranger, "approve");
    await settled(world, pull);
    expect(await stateOf(pull)).toBe("open");

    await pull.review(world.users.maintainer, "approve");
    await untilMerged(pull);
  });
});

onEachForge("a quorum of 2, one seat and no tie-break", (forge) => {
  const world = useWorld(forge, { seats: ["haiku"], settings: { TIME_REVIEW_QUORUM: "2" } });

  test("one approval waits, and a maintainer's approval then merges", async () => {
    const pull = await world.openPull();
    await untilStatus(pull, "waiting for 1 more approval");
    await settled(world, pull);
    expect(await pull.view()).toMatchObject({ state: "open", labels: [] });

    await pull.review(world.users.maintainer, "approve");

    await untilMerged(pull);
  });
});
