import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { execa } from "execa";
import type { TestProject } from "vitest/node";

const BUILD_DEADLINE_MS = 120_000;

/** Builds the product once for the whole run, unless `COUNCIL_DIST` names a build to use instead. */
export async function setup(project: TestProject): Promise<void> {
  const root = project.vitest.getRootProject();
  if (root.getProvidedContext().dist !== undefined) return;
  const named = process.env.COUNCIL_DIST;
  const dist = resolve(root.config.root, named || "dist");
  if (!named) await execa(process.execPath, ["tools/build.mjs"], { cwd: root.config.root, timeout: BUILD_DEADLINE_MS });
  // Building instead would test something other than what was asked for.
  else if (!existsSync(dist)) throw new Error(`COUNCIL_DIST names ${dist}, which does not exist`);
  root.provide("dist", dist);
}
