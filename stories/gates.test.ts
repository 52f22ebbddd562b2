import { expect, test } from "vitest";
import {
  commentsWith,
  eventually,
  held,
  onEachForge,
  settled,
  stateOf,
  statusOf,
  untilMerged,
  untilStatus,
  useWorld,
} from "./world.ts";

onEachForge("the gates", (forge) => {
  const world = useWorld(forge, { seats: ["haiku"] });

  test("seats do not outvote a maintainer, even after a push", async () => {
    const pull = await world.openPull({ check: null });
    const objection = await pull.review(world.users.maintainer, "object", "Not like this.");
    await pull.repo.setCheck(await pull.push({ "src/again.ts": "export {};\n" }), "ci", "success");
    await untilStatus(pull, `approved 1–0; waiting while an objection by ${world.users.maintainer.login} stands`);
    expect(await statusOf(pull)).toMatchObject({ state: "pending" });

    await pull.dismiss(objection);
    await world.deliver(pull);

    await untilMerged(pull);
  });

  test("a protected path among 120 files needs a person, also when renamed away and after Redis is emptied", async () => {
    const workflow = "on: push\njobs: {}\n";
    await world.repo.commit("main", { ".gitea/workflows/ci.yml": workflow });
    const files = Object.fromEntries(
      Array.from({ length: 119 }, (_, n) => [`.a/file-${n}.ts`, `export const n${n} = 1;\n`]),
    );
    const pull = await world.openPull({ files: { ...files, ".gitea/workflows/ci.yml": null, "zz/old.yml": workflow } });
    await untilStatus(pull, "protected paths: .gitea/workflows/ci.yml");
    const prompts = pull.calls("haiku").map(({ prompt }) => prompt);
    for (let n = 0; n < 119; n++) expect(prompts.join()).toContain(`export const n${n} = 1;`);

    await pull.review(world.seats.haiku, "approve");
    await world.redis.flush();
    await settled(world, pull);
    await untilStatus(pull, "protected paths");
    expect(await pull.view()).toMatchObject({ state: "open", labels: ["needs-human"] });
    expect(await pull.comments()).toHaveLength(1);

    await pull.review(world.users.maintainer, "approve");
    await untilMerged(pull);
  });

  test("a stranger's pull request costs nothing until a person asks, for each revision, and needs their approval", async () => {
    const { stranger, maintainer } = world.users;
    const pull = await world.openPull({ by: stranger });
    const ignored = await pull.comment(stranger, "/council review");
    await untilStatus(pull, "/council review");
    await settled(world, pull);
    expect([pull.calls("haiku"), await pull.reactions(ignored)]).toEqual([[], []]);

    await pull.comment(maintainer, "/council review");
    await untilStatus(pull, "a person must approve");
    await pull.push({ "src/more.ts": "export {};\n" });
    await untilStatus(pull, "/council review");
    expect(pull.calls("haiku")).toHaveLength(1);

    await pull.comment(maintainer, "/council review");
    await untilStatus(pull, "a person must approve");
    await pull.review(maintainer, "approve");
    await untilMerged(pull);
  });

  test("/council hold stops a merge until /council resume, which a seat cannot give", async () => {
    const pull = await world.openPull({ check: "pending" });
    const hold = await pull.comment(world.users.maintainer, "/council hold");
    await pull.repo.setCheck((await pull.view()).head, "ci", "success");
    await untilStatus(pull, "on hold");
    await pull.review(world.seats.haiku, "comment", "/council resume");
    await settled(world, pull);
    expect(await pull.view()).toMatchObject({ state: "open", labels: ["hold"] });
    expect(await pull.reactions(hold)).toEqual([world.users.clerk.login]);

    await pull.comment(world.users.author, "/council resume");

    await untilMerged(pull);
  });

  test("where two pull requests share a head, its status is not green while one of them is objected to", async () => {
    await world.repo.commit("next", {});
    const pull = await world.openPull({ check: null });
    await pull.review(world.users.maintainer, "object", "Not on main.");
    await untilStatus(pull, "an objection by");

    const twin = await world.repo.openPull(world.users.author, { branch: pull.branch, base: "next" });

    await untilStatus(twin, `pull request ${pull.number} has the same head`);
    expect((await pull.statuses()).at(-1).state).toBe("pending");
  });

  test("a command in a seat's review or in the council's own comment does nothing", async () => {
    const pull = await world.openPull({ answers: { haiku: { text: "/council review" } } });
    await untilStatus(pull, "no vote from haiku");
    const [beat] = await commentsWith(pull, "/council review");
    await pull.review(world.seats.haiku, "comment", "/council review");
    await settled(world, pull);

    expect(pull.calls("haiku")).toHaveLength(2);
    expect(await pull.reactions(beat.id)).toEqual([]);
  });

  test("a draft is left alone until it is ready", async () => {
    const haiku = held("approve");
    const pull = await world.openPull({ answers: { haiku } });
    await eventually(() => pull.calls("haiku")).toHaveLength(1);
    await pull.edit({ draft: true });
    await eventually(() => pull.calls("haiku")[0].signal.aborted).toBe(true);
    haiku.release();
    await settled(world, pull);
    expect(await pull.reviews()).toEqual([]);
    expect((await statusOf(pull)).description).toContain("draft");

    await pull.edit({ draft: false });

    await untilMerged(pull);
  });

  test("votes for another base merge nothing: after a retarget, seats and people vote again", async () => {
    await world.repo.commit("release", { VERSION: "1\n" });
    const pull = await world.openPull({ base: "release", files: { CODEOWNERS: "* @maintainers\n" } });
    await pull.review(world.users.maintainer, "approve");
    await untilStatus(pull, "approved");
    await settled(world, pull);
    expect(await stateOf(pull)).toBe("open");

    await pull.edit({ base: "main" });

    await eventually(() => pull.calls("haiku")).toHaveLength(2);
    await untilStatus(pull, "approved 1–0; a person must approve");
    expect(pull.calls("haiku")[1].prompt).toContain("VERSION");
  });
});

onEachForge("a repository's own council", (forge) => {
  const world = useWorld(forge, {
    seats: ["haiku", "opus"],
    settings: { TIME_REVIEW: "haiku", TIME_REVIEW_OPTIONAL: "opus", TIME_SWEEP_SECONDS: "1" },
  });

  test("a broken file is reported and merges nothing, and the sweep finds its repair", async () => {
    await world.repo.commit("main", { ".council.yml": "seats: [fable]\ncommand: rm\n" });
    const pull = await world.openPull({ files: { "src/a.ts": "export {};\n", "docs/long.md": "Skipped words.\n" } });
    await untilStatus(pull, "the settings are broken");
    expect(await commentsWith(pull, "command")).toHaveLength(1);
    expect(world.models.calls).toEqual([]);

    const settings = "seats: opus\nprotected: [infra/]\nignored: [docs/]\ninstructions: Mind the money.\n";
    await world.repo.commit("main", { ".council.yml": settings });

    await untilMerged(pull);
    expect(pull.calls("haiku")).toEqual([]);
    expect(pull.calls("opus")[0].prompt).toContain("Mind the money.");
    expect(pull.calls("opus")[0].prompt).not.toContain("Skipped words.");
    expect((await pull.reviews())[0].body).toContain("docs/long.md");
  });

  test("the pull request's own copy steers nothing", async () => {
    const files = { ".council.yml": "seats: haiku\nignored: ['**']\n", "infra/main.tf": "resource\n" };
    const pull = await world.openPull({ files });

    await untilStatus(pull, "protected paths: .council.yml, infra/main.tf");
    expect(pull.calls("opus")[0].prompt).toContain("resource");
  });
});
