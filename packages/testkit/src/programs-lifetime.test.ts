import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { freePort } from "./ports.ts";

/** Starts a server that answers with its environment, prints the server's folder, and waits for its input to end. */
const parentScript = (port) => `
  import { tmpdir } from "node:os";
  import { scratchFolder, startProcess } from ${JSON.stringify(new URL("./programs-lifetime.ts", import.meta.url))};
  const folder = await scratchFolder(tmpdir(), "lifetime");
  await startProcess({
    program: process.execPath,
    args: ["-e", "http.createServer((_, r) => r.end(JSON.stringify(process.env))).listen(${port}, '127.0.0.1')"],
    folder,
    options: { env: {} },
    answers: () => fetch("http://127.0.0.1:${port}").then(() => true, () => false),
  });
  process.stdout.write(folder.path);
  process.stdin.resume();`;

test.concurrent.each(["exit", "SIGINT", "SIGTERM", "SIGKILL"])(
  "a server inherits nothing, and goes with its folder on the parent's %s",
  async (ending) => {
    const port = await freePort();
    const parent = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", parentScript(port)], {
      env: { PRIVATE: "the parent's own" },
      stdio: ["pipe", "pipe", "inherit"],
    });
    const folder = String((await once(parent.stdout, "data"))[0]);
    expect(await (await fetch(`http://127.0.0.1:${port}`)).json()).not.toHaveProperty("PRIVATE");
    expect(existsSync(folder)).toBe(true);

    if (ending === "exit") parent.stdin.end();
    else parent.kill(ending);

    await vi.waitUntil(() => !existsSync(folder), { timeout: 30_000 });
    await expect(fetch(`http://127.0.0.1:${port}`)).rejects.toThrow();
  },
);
