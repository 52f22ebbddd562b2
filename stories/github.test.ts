import { describeWith } from "@council/testkit/availability";
import { expect, test } from "vitest";
import { eventually, held, settled, statusOf, untilMerged, untilStatus, useWorld } from "./world.ts";

describeWith(["redis"], "GitHub's own ways, with an App for the clerk and for the seat", () => {
  const apps = {};
  const world = useWorld("github", {
    seats: [],
    async before({ github, repo, settings }) {
      apps.clerk = await github.createApp("council", "clerk", [repo.name]);
      apps.haiku = await github.createApp("haiku", "seat", [repo.name]);
      Object.assign(settings, {
        TIME_TOKEN: "",
        TIME_REVIEW: "haiku",
        TIME_APP_ID: apps.clerk.appId,
        TIME_APP_KEY: apps.clerk.privateKey,
        TIME_SEAT_HAIKU_APP_ID: apps.haiku.appId,
        TIME_SEAT_HAIKU_APP_KEY: apps.haiku.privateKey,
      });
    },
  });

  test("a repository with check runs only merges when its run passes", async () => {
    const pull = await world.openPull({ check: null });
    const { head } = await pull.view();
    world.github.setCheckRun(world.repo.name, head, "ci", "in_progress");
    await untilStatus(pull, "waiting for checks to finish: ci");

    world.github.setCheckRun(world.repo.name, head, "ci", "success");

    await untilMerged(pull);
    expect(await pull.reviews()).toMatchObject([{ login: "haiku[bot]", state: "approve" }]);
  });

  test("a workflow that has no runs yet is awaited, and another App's empty suite is not", async () => {
    const pull = await world.openPull({ check: null });
    const { head } = await pull.view();
    world.github.setCheckSuite(world.repo.name, head, "some-app", "queued");
    world.github.setCheckSuite(world.repo.name, head, "github-actions", "action_required");
    await world.repo.setCheck(head, "ci", "success");
    await untilStatus(pull, "waiting for checks to finish: a GitHub Actions workflow");

    world.github.setCheckSuite(world.repo.name, head, "github-actions", "success");
    await world.deliver(pull);

    await untilMerged(pull);
  });

  test("approvals that GitHub moved to a new head merge nothing", async () => {
    const pull = await world.openPull({ files: { CODEOWNERS: "* @maintainers\n" }, check: "pending" });
    await untilStatus(pull, "protected paths");
    await pull.review(world.users.maintainer, "approve");
    await untilStatus(pull, "approved 2–0");
    const haiku = held("approve");
    pull.answers.haiku = haiku;

    const head = await pull.push({ CODEOWNERS: "* @others\n" });
    world.github.moveApprovals(world.repo.name, pull.number);
    await world.repo.setCheck(head, "ci", "success");

    await untilStatus(pull, "waiting for haiku");
    haiku.release();
    await untilStatus(pull, "approved 1–0; a person must approve");
    expect((await pull.reviews()).map(({ commit }) => commit)).toEqual([head, head, head]);
  });

  test("installation tokens that expire during a review cost neither the vote nor a second call", async () => {
    const haiku = held("approve");
    const pull = await world.openPull({ answers: { haiku } });
    await untilStatus(pull, "waiting for haiku");
    await eventually(() => pull.calls("haiku")).toHaveLength(1);

    for (const app of Object.values(apps)) world.github.expireTokens(app);
    haiku.release();

    await untilMerged(pull);
    expect([pull.calls("haiku").length, (await pull.reviews()).length]).toEqual([1, 1]);
  });

  test.each(["haiku[bot]", "council[bot]"])(
    "a secondary rate limit on %s is waited out, and fails no job",
    async (login) => {
      const haiku = held("approve");
      const pull = await world.openPull({ answers: { haiku } });
      await untilStatus(pull, "waiting for haiku");
      await eventually(() => pull.calls("haiku")).toHaveLength(1);
      const before = world.github.requests().length;

      world.github.rateLimit({ kind: "secondary", seconds: 2, login });
      haiku.release();

      await untilMerged(pull);
      expect(
        world.github
          .requests()
          .slice(before)
          .some(({ status }) => status === 403 || status === 429),
      ).toBe(true);
      expect((await pull.statuses()).map(({ state }) => state)).not.toContain("error");
      expect(pull.calls("haiku")).toHaveLength(1);
    },
  );

  test("a resume whose reaction was lost does not lift a later hold once the store is emptied", async () => {
    const pull = await world.openPull({ check: "pending" });
    await untilStatus(pull, "approved 1–0");
    world.github.failNext({
      route: /^POST .*reactions$/,
      status: 502,
      message: "Bad gateway",
    });
    const resume = await pull.comment(world.users.maintainer, "/council resume");
    await settled(world, pull);
    await pull.comment(world.users.maintainer, "/council hold");
    await untilStatus(pull, "on hold");
    expect(await pull.reactions(resume)).toEqual([]);

    await world.redis.flush();
    await settled(world, pull);
    await pull.repo.setCheck((await pull.view()).head, "ci", "success");
    await untilStatus(pull, "on hold");
    await settled(world, pull);

    expect(await pull.view()).toMatchObject({ state: "open", labels: ["hold"] });
  });

  test("a change of more than 300 files is read whole", async () => {
    const files = Object.fromEntries(
      Array.from({ length: 320 }, (_, n) => [`wide/${n}.ts`, `export const n${n} = 1;\n`]),
    );
    const pull = await world.openPull({ files });

    await untilMerged(pull);

    const read = pull
      .calls("haiku")
      .map(({ prompt }) => prompt)
      .join();
    expect(Object.values(files).filter((text) => !read.includes(text))).toEqual([]);
  });

  test("a refused anchor never costs the vote", async () => {
    world.github.refuseAnchors(world.repo.name);
    const pull = await world.openPull({ answers: { haiku: "object" } });

    await untilStatus(pull, "the council objects");
    expect(await pull.inlineComments()).toEqual([]);
    expect((await pull.reviews())[0].body.split("<!-- time")[0]).toContain("The script told this seat to object.");
  });

  test("a branch that requires a merge queue is handed over with a green status", async () => {
    world.github.setRuleset(world.repo.name, "main", { mergeQueue: true });
    const pull = await world.openPull();

    await untilStatus(pull, "merge queue");
    expect(await statusOf(pull)).toMatchObject({ state: "success" });
    expect(await pull.view()).toMatchObject({ state: "open", labels: ["needs-human"] });
  });
});
