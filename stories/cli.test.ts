import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { freePort } from "@council/testkit";
import { describeWith } from "@council/testkit/availability";
import { startCouncil } from "@council/testkit/council-process";
import { describe, expect, test } from "vitest";
import { eventually, reviewsBy, stateOf, untilMerged, untilStatus, useWorld } from "./world.ts";

const COMMANDS = ["init", "doctor", "serve", "explain", "enqueue", "review", "seats"];

function expectRefusal({ code, stderr }, ...words) {
  for (const word of words) expect(stderr).toContain(word);
  expect(stderr).toMatch(/^council: /);
  expect(stderr).not.toMatch(/^\s+at |node:internal/m);
  expect(code).toBe(1);
}

describeWith(["redis"], "the commands, on Redis (GitHub stand-in)", () => {
  const world = useWorld("github", { webhook: null });
  const bare = (args, settings = {}) => startCouncil({ ...world, settings }, args).ended;

  describe("usage", () => {
    test("the help lists these commands, and each one's help has an example of it", async () => {
      const { stdout } = await bare(["--help"]);
      const listed = [
        ...stdout
          .split("Commands:")[1]
          .split("\n\n")[0]
          .matchAll(/^ {2}(\w+)/gm),
      ].map(([, name]) => name);
      expect(listed).toEqual([...COMMANDS, "help"]);

      for (const [index, help] of (await Promise.all(COMMANDS.map((name) => bare([name, "--help"])))).entries()) {
        expect(help.stdout).toContain(`Examples:\n  council ${COMMANDS[index]}`);
        expect(help.code).toBe(0);
      }
    });

    test.for([
      [[], "Usage: council"],
      [["serv"], "Did you mean serve?"],
      [["serve", "--onec"], "Did you mean --once?"],
      [["explain"], "missing required argument 'pull'"],
    ])("%j is not understood, and exits with 2", async ([args, words]) => {
      expect(await bare(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(words) });
    });

    test("a reader that hangs up early is no fault", async () => {
      const child = spawn(process.execPath, [join(world.dist, "council.js"), "seats"], { cwd: world.folder, env: {} });
      child.stdout.destroy();

      expect(await Promise.all([text(child.stderr), once(child, "close")])).toEqual(["", [0, null]]);
    });
  });

  describe("a mistake gets one plain message", () => {
    test("with nothing set, every required setting is named with its fix", async () => {
      const required = ["TIME_FORGE_URL", "TIME_TOKEN", "TIME_REPOS", "TIME_REVIEW"];

      expectRefusal(await bare(["serve"]), "4 things", ...required.map((name) => `- ${name} is not set. Set it to`));
    });

    test("wrong settings are all named at once", async () => {
      const ended = await world.run(["serve"], {
        TIME_REVIEW: "haiku, opsu",
        TIME_PORT: "eighty",
        TIME_AUTOMERG: "off",
        VENICE_API_KEY: "",
      });

      expectRefusal(ended, "4 things", 'Did you mean "opus"?', "TIME_PORT", "TIME_AUTOMERGE?", "VENICE_API_KEY");
    });

    test.for([
      ["an unknown role", ["serve", "verdikt"], {}, "Did you mean verdict?"],
      ["a role alone with no Redis", ["serve", "verdict"], { REDIS_URL: "" }, "REDIS_URL is not set"],
      ["a role with --once", ["serve", "producer", "--once"], {}, "Name no role"],
      ["a seat with no token", ["serve", "seat:opus"], { TIME_TOKEN: "", TIME_SEAT_OPUS: "" }, "TIME_SEAT_OPUS is not"],
      ["a tie-break with no account", ["serve"], { TIME_SEAT_KIMI: "", TIME_SEAT_OPUS: "" }, "Set TIME_SEAT_KIMI"],
      ["a port in use", ["serve"], {}, "(it is in use). Set TIME_PORT"],
      ["something that is no pull request", ["explain", "12"], {}, "Give owner/name#12"],
      ["a repository that is not served", ["enqueue", "other/shop#1"], {}, "not in TIME_REPOS"],
    ])("%s", async ([, args, settings, words]) => {
      expectRefusal(await world.run(args, settings), words);
    });

    test("each refused token is named, and not shown", async () => {
      const ended = await world.run(["serve"], { TIME_PORT: "0", TIME_TOKEN: "stale-1", TIME_SEAT_OPUS: "stale-2" });

      expectRefusal(ended, "TIME_TOKEN was refused", "TIME_SEAT_OPUS was refused");
      expect(ended.stdout + ended.stderr).not.toContain("stale-");
    });

    test("a forge that is down fails a command, while the service waits for it and is not ready", async () => {
      const down = { TIME_FORGE_URL: `http://127.0.0.1:${await freePort()}`, TIME_PORT: String(await freePort()) };
      const service = world.start(["serve"], down);

      expectRefusal(await world.run(["serve", "--once"], down), "(TIME_FORGE_URL) does not answer");
      await eventually(() => service.log.map(({ msg }) => msg)).toContain("waiting for the forge");
      await eventually(async () => (await fetch(`http://127.0.0.1:${down.TIME_PORT}/readyz`)).status).toBe(503);
      expect(await service.stop()).toMatchObject({ code: 0, stderr: "" });
    });

    test("a Redis that is down is named, without its password", async () => {
      const REDIS_URL = `redis://:dummy-redis-password@127.0.0.1:${await freePort()}`;

      const ended = await world.run(["explain", `${world.repo.name}#1`], { REDIS_URL });

      expectRefusal(ended, "REDIS_URL");
      expect(ended.stderr).not.toContain("dummy-redis-password");
    });

    test.for(["Redis", "the embedded store"])("a data folder that cannot be written to, on %s", async (store) => {
      // Root may write anywhere, but not under a file.
      await writeFile(join(world.folder, "file"), "");
      const settings = { TIME_PORT: "0", TIME_DATA_DIR: "file/data", ...(store !== "Redis" && { REDIS_URL: "" }) };

      expectRefusal(await world.run(["serve"], settings), "Cannot use the data folder", "TIME_DATA_DIR");
    });

    test("a pull request that does not exist", async () => {
      expectRefusal(await world.run(["enqueue", `${world.repo.name}#999`]), "#999 is not a pull request");
    });
  });

  describe("seats", () => {
    test("it needs no setting, and marks the seats in use when there are some", async () => {
      const [plain, json] = await Promise.all([bare(["seats"]), world.run(["seats", "--json"])]);

      expect(plain.stdout).toMatch(/^codex:terra \* +codex +gpt-\S+ +500k +10 \/ 50 \(estimate\)$/m);
      const inUse = JSON.parse(json.stdout).flatMap(({ name, place }) => (place ? [`${name} ${place}`] : []));
      expect(inUse).toEqual(["haiku standing", "opus standing", "kimi tie-break"]);
    });

    test("a misspelt seat does not hide the list", async () => {
      const ended = await bare(["seats"], { TIME_REVIEW: "hiaku" });

      expectRefusal(ended, 'Did you mean "haiku"?');
      expect(ended.stdout).toContain("claude:haiku");
    });
  });

  describe("explain and enqueue", () => {
    test("explain asks nobody and writes nothing; after enqueue it shows the votes and the shut gate", async () => {
      const title = "Tidy \u001b[2J\u009b2J up";
      const pull = await world.openPull({ title, answers: { opus: "object" }, check: "pending" });
      expect((await world.run(["explain", pull.name])).stdout).toContain("Next: ask\nWhy:  waiting for haiku, opus");
      expect([await pull.statuses(), pull.calls("haiku")]).toEqual([[], []]);

      expect(await world.run(["enqueue", pull.url])).toMatchObject({ code: 0, stdout: `Queued ${pull.name}.\n` });
      const reason = "approved 2–1; waiting for checks to finish: ci";
      await untilStatus(pull, reason);
      const [words, json] = await Promise.all([
        world.run(["explain", `${pull.url}/files?diff=split#top`]),
        world.run(["explain", pull.url, "--json"]),
      ]);

      expect(words.stdout).toMatch(/haiku +seat +approve\n +opus +seat +object\n +kimi +tie-break +approve\n/);
      expect(words.stdout).toMatch(/2 checks are green +shut +waiting for checks to finish: ci\n/);
      expect(words.stdout).toContain(`Why:  ${reason}\n`);
      expect(JSON.parse(json.stdout)).toMatchObject({
        pull: pull.name,
        title,
        verdict: "approve",
        approvals: 2,
        objections: 1,
        next: { do: "wait", why: { for: "pending-checks", names: ["ci"] } },
        reason,
      });
      expect(words.stdout + json.stdout).not.toMatch(/(?!\n)\p{Cc}/u);
    });

    test("only --again asks a seat that abstained, and never one that voted", async () => {
      const pull = await world.openPull({ answers: { opus: "refusal" } });
      await world.run(["enqueue", pull.name]);
      await untilStatus(pull, "no vote from opus");
      pull.answers.opus = "approve";
      await world.run(["enqueue", pull.name]);
      expect(JSON.parse((await world.run(["explain", pull.name, "--json"])).stdout).next.do).toBe("hand-over");
      expect(await stateOf(pull)).toBe("open");

      await world.run(["enqueue", pull.url, "--again"]);

      await untilMerged(pull);
      expect([pull.calls("haiku").length, pull.calls("opus").length]).toEqual([1, 2]);
      expect(await reviewsBy(pull, world.seats.haiku)).toHaveLength(1);
      expect(await world.run(["enqueue", pull.name])).toMatchObject({
        code: 0,
        stdout: `${pull.name} is merged, so there is nothing to do.\n`,
      });
    });
  });
});
