import { describe, inject, test } from "vitest";
import type { GiteaAccess } from "./gitea.ts";

export type Need = "gitea" | "redis";

declare module "vitest" {
  interface ProvidedContext {
    /** Why Redis cannot be had, or null when it can. */
    redisUnavailable: string | null;
    gitea: GiteaAccess | { unavailable: string } | undefined;
    /** The folder of the built product, for stories. */
    dist: string;
  }
}

/** A suite that needs real servers. Without one of them it is skipped by name, or fails where `CI=true`. */
export function describeWith(needs: Need[], name: string, suite: () => void): void {
  const reasons = needs.flatMap((need) => whyUnavailable(need) ?? []).join("; ");
  if (reasons === "") {
    describe(name, suite);
    return;
  }
  test(name, (context) => {
    if (process.env.CI === "true") throw new Error(`CI may not skip "${name}": ${reasons}`);
    process.stderr.write(`Skipped "${name}": ${reasons}\n`);
    context.skip(reasons);
  });
}

/** The run's one Gitea. Tests keep apart by giving their accounts and organisations a `uniqueName`. */
export function sharedGitea(): GiteaAccess {
  const gitea = providedGitea();
  if ("unavailable" in gitea) throw new Error(gitea.unavailable);
  return gitea;
}

export function uniqueName(stem: string): string {
  return `${stem}-${crypto.randomUUID().slice(0, 8)}`;
}

function whyUnavailable(need: Need): string | null {
  if (need === "redis") return inject("redisUnavailable");
  const gitea = providedGitea();
  return "unavailable" in gitea ? gitea.unavailable : null;
}

function providedGitea(): GiteaAccess | { unavailable: string } {
  const gitea = inject("gitea");
  if (gitea === undefined) throw new Error("A test that needs Gitea belongs in stories/, or is named *.gitea.test.ts");
  return gitea;
}
