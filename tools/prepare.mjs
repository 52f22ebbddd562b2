// npm runs this after `npm ci`, before `npm pack`, and in its own clone when it installs from a git URL.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const options = { cwd: root, stdio: ["ignore", process.stderr, process.stderr] };

// A global install from git hands `--global` on to the clone's own install, which then fetches no build tools.
if (!existsSync(new URL("../node_modules/esbuild", import.meta.url))) {
  const local = ["--global=false", "--prefix", root, "--install-links=false", "--dry-run=false"];
  const install = ["ci", ...local, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync(process.execPath, [process.env.npm_execpath, ...install], options);
}
execFileSync(process.execPath, ["tools/build.mjs"], options);
