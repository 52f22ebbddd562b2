import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { giteaApi } from "@council/testkit/gitea-api";
import { SYSTEM_PATH } from "@council/testkit/programs-lifetime";
import { parse } from "dotenv";
import { execa } from "execa";
import { inject, onTestFinished } from "vitest";

/** An empty folder for one test, and `council` run in it with an environment built from nothing. */
export function operator(bin = join(inject("dist"), "council.js")) {
  const folder = mkdtempSync(join(tmpdir(), "council-operator-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const file = join(folder, ".env");
  const base = { PATH: `${dirname(process.execPath)}:${SYSTEM_PATH}`, HOME: folder };
  return {
    folder,
    file,
    saved: () => parse(readFileSync(file)),
    run: (args, { env = {}, input = "" } = {}) =>
      execa(bin, args, { cwd: folder, env: { ...base, ...env }, extendEnv: false, input, reject: false, all: true }),
  };
}

export function adminApi(gitea) {
  return giteaApi(gitea.url, `token ${gitea.admin.token}`);
}

/** What `council doctor` printed at one level. */
export function linesAt(level, { stdout }) {
  return stdout
    .split("\n")
    .filter((line) => line.startsWith(`${level} `))
    .map((line) => line.slice(level.length).trim());
}
