import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { scratchFolder } from "@council/testkit/programs-lifetime";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { linesAt, operator } from "./operator.ts";

test("the last commit installs from a git URL, and finds its seats and its embedded store", async () => {
  const folder = await scratchFolder(tmpdir(), "git-install");
  onTestFinished(folder.remove);
  const source = `git+${pathToFileURL(join(import.meta.dirname, ".."))}`;
  const flags = ["--global", "--install-links", "--prefix", folder.path, "--prefer-offline", "--no-audit", "--no-fund"];

  await execa("npm", ["install", ...flags, source], { cwd: folder.path });

  const me = operator(join(folder.path, "bin", "council"));
  expect((await me.run(["seats"])).stdout).toContain("haiku");
  expect(linesAt("ok", await me.run(["doctor"]))).toContainEqual(expect.stringMatching(/^The embedded store .* opens/));
}, 300_000);
