import { cp, readFile, realpath, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { freePort, giteaLab, startGitea, type TestGitea } from "@council/testkit";
import { describeWith } from "@council/testkit/availability";
import { startCouncil } from "@council/testkit/council-process";
import { type Models, startModels } from "@council/testkit/models";
import { scratchFolder } from "@council/testkit/programs-lifetime";
import { execa } from "execa";
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { linesAt, operator } from "./operator.ts";
import { untilMerged } from "./world.ts";

/** Packs a copy that has no `prepare`, which would rebuild the dist/ that other stories are running. */
async function installPacked(folder) {
  const copy = join(folder, "package");
  for (const path of manifest.files) {
    const source = path === "dist" ? inject("dist") : join(import.meta.dirname, "..", path);
    await cp(source, join(copy, path), { recursive: true }).catch((error) => {
      // npm, too, passes over a listed file that is not there.
      if (error.code !== "ENOENT") throw error;
    });
  }
  await writeFile(join(copy, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  const { stdout: tarball } = await execa("npm", ["pack", "--silent"], { cwd: copy });
  const flags = ["--global", "--prefix", folder, "--prefer-offline", "--no-audit", "--no-fund"];
  await execa("npm", ["install", ...flags, join(copy, tarball)], { cwd: folder });
  return join(folder, "bin", "council");
}

describeWith(["gitea"], "the packed install", () => {
  let folder: Awaited<ReturnType<typeof scratchFolder>>;
  let gitea: TestGitea;
  let models: Models;
  let bin: string;
  let dist: string;
  beforeAll(async () => {
    folder = await scratchFolder(tmpdir(), "packed");
    [gitea, models, bin] = await Promise.all([startGitea(), startModels(), installPacked(folder.path)]);
    dist = dirname(await realpath(bin));
  });
  afterAll(async () => {
    await Promise.all([gitea?.stop(), models?.stop(), folder?.remove()]);
  });

  test("goes from an empty Gitea to a merged pull request with council init and council serve", async () => {
    const me = operator(bin);
    const lab = giteaLab(gitea);
    const repo = await lab.createRepo("acme/shop", { files: { ".council.yml": "quorum: 2\n" } });
    const author = await lab.createUser("author", "person");
    await repo.grant(author, "write");
    // With so slow a sweep, only the webhook that init made can bring the pull request.
    const env = { ...models.environment, TIME_PORT: String(await freePort()), TIME_SWEEP_SECONDS: "3600" };
    const flags = ["--repos", "acme/*", "--review", "claude:haiku, venice", "--require-checks", "off", "--yes"];

    const init = await me.run(["init", "--forge-url", gitea.url, "--admin", gitea.admin.login, ...flags], {
      env: { ...env, COUNCIL_ADMIN_PASSWORD: gitea.admin.password },
    });
    expect(init.exitCode, init.all).toBe(0);
    const service = startCouncil({ dist, folder: me.folder, settings: env }, ["serve"]);
    onTestFinished(() => service.stop());
    const address = await service.ready;
    const doctor = await me.run(["doctor"], { env });
    await repo.commit("sum", { "src/sum.ts": "export const sum = (a, b) => a + b;\n" });
    const pull = await repo.openPull(author, { branch: "sum" });

    await untilMerged(pull);
    const votes = (await pull.reviews()).map(({ login, state }) => `${login} ${state}`);
    expect(votes.toSorted()).toEqual(["council-haiku approve", "council-kimi approve"]);
    expect([doctor.exitCode, linesAt("warning", doctor)], doctor.all).toEqual([0, []]);
    expect(doctor.stdout).toContain("through the running service");

    const headers = { authorization: `Basic ${btoa(`admin:${me.saved().TIME_BOARD_PASSWORD}`)}` };
    const get = (path) => fetch(new URL(path, `${address}/board/queues/`), { headers });
    const board = await get("/board");
    expect([board.status, await board.text()]).toEqual([200, expect.stringContaining("Council")]);
    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await get("/board/queues")).text());
    const asset = await get(script);
    expect([asset.status, asset.headers.get("content-type")]).toEqual([200, expect.stringContaining("javascript")]);
    expect(await asset.text()).toContain("function");
  }, 120_000);

  test("carries the notices of the libraries that it bundles", async () => {
    const notices = await readFile(join(dist, "THIRD-PARTY-NOTICES.txt"), "utf8");

    for (const name of ["bullmq", "fastify", "openai", "@octokit/core", "zod"]) {
      expect(notices).toMatch(new RegExp(`^${name} \\d.*\\n\\n(?!The package holds no)`, "m"));
    }
  });

  test("gives every command's help with an example", async () => {
    const me = operator(bin);
    const commands = [...(await me.run(["--help"])).stdout.matchAll(/^ {2}(?!help|council)([a-z]+) /gm)].map(
      ([, name]) => name,
    );

    expect(commands).toEqual(expect.arrayContaining(["init", "doctor", "serve"]));
    for (const command of commands) {
      const { exitCode, stdout } = await me.run([command, "--help"]);
      expect([exitCode, stdout]).toEqual([0, expect.stringContaining(`Examples:\n  council ${command}`)]);
    }
  });
});
