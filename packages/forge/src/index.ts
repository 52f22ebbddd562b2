import type { Forge, ForgeKind, ForgeOptions } from "./forge.ts";

export * from "./forge.ts";

/** Loads only the adapter that is asked for. It makes no call. */
export async function openForge(kind: ForgeKind, options: ForgeOptions): Promise<Forge> {
  return kind === "gitea"
    ? (await import("./gitea/index.ts")).giteaForge(options)
    : (await import("./github/index.ts")).githubForge(options);
}
