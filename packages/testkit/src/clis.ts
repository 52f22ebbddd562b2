import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { lock } from "proper-lockfile";

const VERSIONS = { "@openai/codex": "0.177.4", "@anthropic-ai/claude-code": "2.1.358" };

const FOLDER = fileURLToPath(new URL(`../../../.cache/clis-${Object.values(VERSIONS).join("-")}`, import.meta.url));

/** The two are 700 MB unpacked. */
const INSTALL_TIMEOUT_MS = 10 * 60 * 1000;

/**
 * Installs the pinned Codex and Claude Code CLIs into the cache folder, once, and gives the folder to put on PATH.
 * `codex` is a Node script, so the path also needs Node's own folder.
 */
export async function installClis(): Promise<string> {
  const done = join(FOLDER, "installed");
  await mkdir(FOLDER, { recursive: true });
  const release = await lock(FOLDER, {
    stale: 60_000,
    retries: { retries: INSTALL_TIMEOUT_MS / 500, factor: 1, minTimeout: 500 },
  });
  try {
    if (!existsSync(done)) {
      await writeFile(join(FOLDER, "package.json"), JSON.stringify({ private: true, dependencies: VERSIONS }));
      const options = { cwd: FOLDER, timeout: INSTALL_TIMEOUT_MS };
      await execa("npm", ["install", "--prefix", FOLDER, "--ignore-scripts", "--no-audit", "--no-fund"], options);
      // Its install script, which puts this platform's binary in place of a stub.
      await execa(process.execPath, ["node_modules/@anthropic-ai/claude-code/install.cjs"], options);
      await writeFile(done, "");
    }
  } finally {
    await release();
  }
  return join(FOLDER, "node_modules", ".bin");
}
