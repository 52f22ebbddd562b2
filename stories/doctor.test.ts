import { readFile } from "node:fs/promises";
import { freePort } from "@council/testkit";
import { describeWith, sharedGitea, uniqueName } from "@council/testkit/availability";
import { createToken } from "@council/testkit/gitea-api";
import { expect, test } from "vitest";
import { adminApi, linesAt } from "./operator.ts";
import { useWorld } from "./world.ts";

const saying = (...words) =>
  words.map((each) => (each instanceof RegExp ? expect.stringMatching(each) : expect.stringContaining(each)));

describeWith(["gitea", "redis"], "council doctor on Gitea", () => {
  const world = useWorld("gitea", {
    serve: false,
    settings: { TIME_REVIEW: "haiku, kimi", TIME_REVIEW_TIEBREAK: "opus" },
    before: async ({ repo }) => repo.setCheck(await repo.tip("main"), "ci", "success"),
  });

  function doctor(settings = {}, ...args) {
    const { password } = sharedGitea().admin;
    return world.run(["doctor", ...args], {
      TIME_REPOS: world.repo.name,
      COUNCIL_ADMIN_PASSWORD: password,
      ...settings,
    });
  }
  const asAdmin = (settings) => doctor(settings, "--admin", sharedGitea().admin.login);

  test("a sound set-up passes at no cost, and what the clerk may not see is not passed", async () => {
    const [own, admins] = await Promise.all([doctor(), asAdmin()]);

    expect([own.code, linesAt("fault", own), linesAt("warning", own)]).toEqual([0, [], []]);
    expect(linesAt("unchecked", own)).toEqual(saying("which only an admin may see"));
    expect(linesAt("ok", admins)).toEqual(
      expect.arrayContaining(saying("is on, with the right events", "git can read")),
    );
    expect(linesAt("unchecked", admins)).toEqual(
      saying("TIME_WEBHOOK_SECRET", "ALLOWED_HOST_LIST = external, loopback"),
    );
    expect(world.models.calls).toEqual([]);
  });

  test("it goes on past each fault, and names every setting", async () => {
    const gitea = sharedGitea();
    const narrow = await createToken(gitea.url, gitea.admin, world.seats.haiku.login, ["read:repository", "read:user"]);

    const result = await doctor({
      TIME_AUTOMERG: "off",
      TIME_DAILY_USD: "ten",
      TIME_REVIEW_OPTIONAL: "terra",
      TIME_SEAT_HAIKU: narrow,
      TIME_SEAT_KIMI: "revoked-token-0001",
      TIME_REPOS: `${world.repo.name}, ${world.owner}/gone`,
      ANTHROPIC_API_KEY: "wrong-key-0002",
      VENICE_API_KEY: "",
      REDIS_URL: `redis://127.0.0.1:${await freePort()}`,
      PATH: world.folder,
    });

    expect(result.code).toBe(1);
    expect(linesAt("fault", result)).toEqual(
      expect.arrayContaining(
        saying(
          "Did you mean TIME_AUTOMERGE?",
          "TIME_DAILY_USD is not valid",
          /^TIME_SEAT_HAIKU .* lacks write:repository/,
          "TIME_SEAT_KIMI was refused",
          /cannot see .*\/gone.*TIME_REPOS/,
          /^Seat haiku: The key was refused.*ANTHROPIC_API_KEY/,
          "VENICE_API_KEY is not set",
          /^Seat terra: codex is not installed.*npm install/,
          "Install git 2.38",
          "correct REDIS_URL",
        ),
      ),
    );
    expect(result.stdout + result.stderr).not.toMatch(/revoked-token|wrong-key|\n +at /);
  });

  test("seats that share an account, a quorum out of reach and one family are reported", async () => {
    const result = await doctor({
      TIME_REVIEW: "haiku, sonnet, fable",
      TIME_SEAT_OPUS: world.seats.haiku.token,
      TIME_REVIEW_QUORUM: "3",
    });

    expect(linesAt("fault", result)).toEqual(saying("Set TIME_SEAT_OPUS to the token", "can give only 2 votes"));
    expect(linesAt("warning", result)).toEqual(saying("one family (anthropic)", "sonnet and fable all post as"));
  });

  test("each repository's own troubles are found", async () => {
    const admin = adminApi(sharedGitea());
    const [broken, guarded] = await Promise.all([
      world.createRepo({ files: { ".council.yml": "qourum: 2\n" }, webhook: null }),
      world.createRepo({ files: { ".council.yaml": "quorum: 2\n" } }),
    ]);
    await guarded.protect("main", { blockOnObjection: true, requiredApprovals: 4 });
    await broken.grant(world.users.clerk, "read");
    const units_map = { "repo.code": "read", "repo.issues": "write", "repo.pulls": "read" };
    const team = await admin("POST", `/orgs/${world.owner}/teams`, {
      name: uniqueName("triage"),
      permission: "read",
      units_map,
    });
    await admin("PUT", `/teams/${team.id}/repos/${guarded.name}`);
    const settings = { TIME_REPOS: `${broken.name}, ${guarded.name}` };

    const [own, admins] = await Promise.all([doctor(settings), asAdmin(settings)]);

    expect(linesAt("fault", admins)).toEqual(
      expect.arrayContaining(
        saying(
          `may only read ${broken.name}`,
          'Did you mean "quorum"?',
          `No webhook of ${broken.name}`,
          `.council.yaml in ${guarded.name} is not read`,
        ),
      ),
    );
    expect(linesAt("warning", admins)).toEqual(
      expect.arrayContaining(
        saying(
          /No CI check was seen on \S+, \S+, .*TIME_REQUIRE_CHECKS=off/,
          `cannot tell whether ${world.users.author.login}`,
          "requires 4 approval",
          "lets an outvoted objection block the merge",
        ),
      ),
    );
    expect(linesAt("unchecked", own)).toContainEqual(...saying("outvoted objection"));
  });

  test("a forge that is down is one fault, and the rest is still checked", async () => {
    const result = await doctor({ TIME_FORGE_URL: `http://127.0.0.1:${await freePort()}` });

    expect(linesAt("fault", result)).toEqual(saying("(TIME_FORGE_URL) does not answer"));
    expect(linesAt("ok", result)).toContainEqual(...saying("Redis"));
  });
});

describeWith(["redis"], "council doctor on the GitHub stand-in", () => {
  const world = useWorld("github", { serve: false });

  test("it only reads, warnings alone exit 0, and hidden scopes are not passed", async () => {
    const result = await world.run(["doctor"]);

    expect([result.code, linesAt("fault", result)]).toEqual([0, []]);
    expect(linesAt("warning", result)).toEqual(saying("one family", "No CI check"));
    expect(linesAt("unchecked", result)).toContainEqual(...saying(/^TIME_TOKEN .* does not show/));
    expect(new Set(world.github.requests().map(({ method }) => method))).toEqual(new Set(["GET"]));
  });

  test("whatever setting stops serve is a fault, in the same words", async () => {
    const page = await readFile(new URL("../docs/settings.md", import.meta.url), "utf8");
    const names = page.match(/\b(TIME_[A-Z_]+|REDIS_URL)(?=`)/g);
    const wrong = Object.fromEntries(names.map((name) => [name, "! ?"]));

    const [served, checked] = await Promise.all([world.run(["serve"], wrong), world.run(["doctor"], wrong)]);

    const refusals = served.stderr.match(/(?<=^ {2}- ).*/gm);
    expect(refusals).toContainEqual(...saying("TIME_DRAIN_SECONDS"));
    expect(linesAt("fault", checked)).toEqual(expect.arrayContaining(refusals));
  });

  test("a token that cannot read check runs is a fault", async () => {
    world.github.failNext({
      route: /check-runs/,
      status: 403,
      message: "Resource not accessible by personal access token",
    });

    expect(linesAt("fault", await world.run(["doctor"]))).toEqual(saying("TIME_TOKEN cannot read the check runs"));
  });

  test("an App is held to its part's permissions", async () => {
    const app = await world.github.createApp("clerk", "clerk", [world.repo.name], { statuses: "read" });

    const result = await world.run(["doctor"], {
      TIME_TOKEN: "",
      TIME_APP_ID: app.appId,
      TIME_APP_KEY: app.privateKey,
    });

    expect(linesAt("fault", result)).toEqual(saying("TIME_APP_KEY signs in as clerk[bot], but lacks statuses: write."));
  });
});
