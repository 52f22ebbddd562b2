import { setTimeout as sleep } from "node:timers/promises";
import { describeWith } from "@council/testkit/availability";
import { expect, test } from "vitest";
import { useFaultyWorld } from "./faulty-world.ts";
import {
  eventually,
  onEachForge,
  reviewsBy,
  settled,
  stateOf,
  statusOf,
  untilMerged,
  untilStatus,
  useWorld,
} from "./world.ts";

onEachForge("merging under branch protection", (forge) => {
  const world = useWorld(forge);

  test("an outvoted objection that blocks the merge is dismissed by a clerk that may, and named by one that may not", async () => {
    await world.repo.protect("main", { requiredApprovals: 1, blockOnObjection: true, requiredChecks: ["council"] });
    world.github?.restrictDismissals(world.repo.name, []);
    const pull = await world.openPull({ answers: { opus: "object" } });
    await untilStatus(pull, "the clerk may not dismiss reviews");
    await settled(world, pull);
    expect(await pull.comments()).toMatchObject([{ body: expect.stringContaining('"cause":"merge-refused"') }]);

    await world.repo.grant(world.users.clerk, "admin");
    await world.deliver(pull);

    await untilMerged(pull);
    expect(await reviewsBy(pull, world.seats.opus)).toMatchObject([{ dismissed: true }]);
  });

  test("a branch that must be up to date is updated: votes and a person's approval carry over, and checks run again", async () => {
    const repo = await world.createRepo();
    await repo.protect("main", { upToDate: true, requiredChecks: ["ci"] });
    const pull = await world.openPull({ repo, files: { CODEOWNERS: "* @maintainers\n" } });
    const { head } = await pull.view();
    await untilStatus(pull, "protected paths");
    await repo.commit("main", { "NEWS.md": "News.\n" });
    await sleep(1_000);

    await pull.review(world.users.maintainer, "approve");

    await untilStatus(pull, "approved 3–0; waiting for required checks");
    const updated = (await pull.view()).head;
    expect(updated).not.toBe(head);
    await repo.setCheck(updated, "ci", "success");
    await untilMerged(pull);
    expect(pull.calls("haiku")).toHaveLength(1);
  });

  test("merges into one base do not trip over each other", async () => {
    const repo = await world.createRepo();
    const pulls = await Promise.all([1, 2, 3, 4].map(() => world.openPull({ repo, check: null })));
    for (const pull of pulls) await untilStatus(pull, "approved 2–0");

    await Promise.all(pulls.map(async (pull) => repo.setCheck((await pull.view()).head, "ci", "success")));

    for (const pull of pulls) await untilMerged(pull);
    for (const pull of pulls) expect(await pull.comments()).toEqual([]);
  });
});

onEachForge("while an outvoted objection is being dismissed", (forge) => {
  const world = useFaultyWorld(forge, { seats: ["haiku", "opus", "kimi"] });

  test("a hold still stops the merge", async () => {
    await world.repo.protect("main", { requiredApprovals: 1, blockOnObjection: true });
    await world.repo.grant(world.users.clerk, "admin");
    const pull = await world.openPull({ answers: { opus: "object" }, check: null });
    void world.interceptOnce(pull, "POST|PUT reviews/\\d+/dismissals", async (_call, forward) => {
      await pull.label("hold", "on");
      return forward();
    });

    await world.repo.setCheck((await pull.view()).head, "ci", "success");

    await eventually(() => reviewsBy(pull, world.seats.opus)).toMatchObject([{ dismissed: true }]);
    await settled(world, pull);
    expect(await stateOf(pull)).toBe("open");
    await pull.label("hold", "off");
    await untilMerged(pull);
  });
});

describeWith(["redis"], "a forge that is busy for a while", () => {
  const world = useWorld("github", { seats: ["haiku"] });

  test("is tried again with no comment, and the next in line follows", async () => {
    const pull = await world.openPull({ check: null });
    await untilStatus(pull, "approved 1–0");
    const route = /^PUT .*merge$/;
    for (let n = 0; n < 6; n++) world.github.failNext({ route, status: 405, message: "Base branch was modified." });

    await world.repo.setCheck((await pull.view()).head, "ci", "success");
    const next = await world.openPull();

    await untilMerged(pull);
    await untilMerged(next);
    expect(await pull.comments()).toEqual([]);
  });
});

describeWith(["redis"], "several branches that must be up to date", () => {
  const world = useWorld("github", { seats: ["haiku"] });

  test("are updated one at a time, so that each costs one more CI run", async () => {
    await world.repo.protect("main", { upToDate: true, requiredChecks: ["ci"] });
    const pulls = await Promise.all([1, 2, 3].map(() => world.openPull({ check: null })));
    for (const pull of pulls) await untilStatus(pull, "approved 1–0");
    await world.repo.commit("main", { "NEWS.md": "News.\n" });
    const tested = new Set();

    await eventually(async () => {
      const views = await Promise.all(pulls.map((pull) => pull.view()));
      for (const { head } of views.filter(({ head }) => !tested.has(head))) {
        tested.add(head);
        await world.repo.setCheck(head, "ci", "success");
      }
      return views.map(({ state }) => state);
    }).toEqual(["merged", "merged", "merged"]);

    expect(tested.size).toBe(6);
  });
});

// These wait out the product's own delays, so they run side by side.
describeWith(["gitea", "redis"], "merges that must not happen yet", () => {
  const world = useWorld("gitea", { seats: ["haiku"], settings: { TIME_REQUIRE_CHECKS: "" } });

  test.concurrent("a quick green check does not pass for a CI that registers later and fails", async ({ expect }) => {
    const repo = await world.createRepo();
    await repo.protect("main", { requiredChecks: ["council"] });
    const [failing, passing] = [await world.openPull({ repo }), await world.openPull({ repo })];
    await untilStatus(failing, "waiting 30 s for more checks", expect);

    await repo.setCheck((await failing.view()).head, "tests", "failure");

    await untilMerged(passing, expect);
    expect([await stateOf(failing), (await statusOf(failing)).description]).toEqual([
      "open",
      expect.stringContaining("failed checks"),
    ]);
  });

  test.concurrent("a merge that is in the base, but that Gitea has not recorded, is named as that", async ({
    expect,
  }) => {
    const repo = await world.createRepo();
    const pull = await world.openPull({ repo, check: null });
    await untilStatus(pull, "approved 1–0", expect);
    const { head } = await pull.view();
    await repo.reset("main", head);
    await repo.protect("main", { requiredChecks: ["ci"] });
    // Until it has checked the pull request again, Gitea would make an empty merge.
    await sleep(5_000);

    await repo.setCheck(head, "ci", "success");

    await untilStatus(pull, "already in its base", expect);
    expect(await pull.comments()).toHaveLength(1);
    expect(await repo.tip("main")).toBe(head);
  });

  test.concurrent("a real conflict is retried for a while, and then said once", async ({ expect }) => {
    const repo = await world.createRepo();
    await repo.protect("main", { requiredChecks: ["ci"] });
    const pull = await world.openPull({ repo, files: { "README.md": "Ours.\n" }, check: null });
    await repo.commit("main", { "README.md": "Theirs.\n" });
    await untilStatus(pull, "approved 1–0", expect);

    await repo.setCheck((await pull.view()).head, "ci", "success");

    await untilStatus(pull, "conflicts with its base", expect);
    await settled(world, pull);
    expect(await pull.comments()).toHaveLength(1);
    expect(await pull.view()).toMatchObject({ state: "open", labels: ["needs-human"] });
  });
});
