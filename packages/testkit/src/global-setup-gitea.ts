import type { TestProject } from "vitest/node";
import { startGitea } from "./gitea.ts";
import { unavailableReason } from "./programs.ts";

/** Starts one Gitea for the whole run. The root project holds it, so that later projects find it there. */
export async function setup(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  const root = project.vitest.getRootProject();
  if (root.getProvidedContext().gitea !== undefined) return undefined;
  try {
    const { url, admin, stop } = await startGitea();
    root.provide("gitea", { url, admin });
    return stop;
  } catch (error) {
    root.provide("gitea", { unavailable: unavailableReason(error) });
    return undefined;
  }
}
