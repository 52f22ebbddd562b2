import type { RepoName } from "@council/rules";
import type { ForgeKind, ForgeOptions } from "./forge.ts";

export type Part = "clerk" | "seat";
export type Role = "read" | "write" | "admin";

export const LEAST_ROLE = { clerk: "write", seat: "read" } as const satisfies Record<Part, Role>;

export const GITEA_SCOPES: Record<Part, string[]> = {
  clerk: ["write:repository", "write:issue", "read:user", "read:organization"],
  seat: ["write:repository", "read:user"],
};

export const GITHUB_PERMISSIONS: Record<Part, Record<string, "read" | "write">> = {
  clerk: { contents: "write", pull_requests: "write", issues: "write", statuses: "write", checks: "read" },
  seat: { contents: "read", pull_requests: "write" },
};

export interface RepoFacts {
  /** Null for a GitHub App or workflow, which has permissions instead. */
  role: Role | null;
  defaultBranch: string;
  /** Why it can have no pull request to merge, as a predicate such as `is archived`. */
  obstacle: string | null;
}

/** Each field is null where the forge does not show it to this identity. */
export interface Protection {
  requiredApprovals: number | null;
  mayMerge: boolean | null;
  blocksOnObjection: boolean | null;
}

export interface Webhook {
  id: number;
  url: string;
  active: boolean;
  /** The events that the council needs and this webhook does not send. */
  missingEvents: string[];
}

/** What an identity can learn of its own set-up by reading alone. */
export interface Inspector {
  /** The scopes or permissions that its part needs and it lacks. Null where the forge does not tell. */
  missingRights(part: Part, owners: string[]): Promise<string[] | null>;
  /** Null when there is no such repository, or this identity cannot see it. */
  repository(repo: RepoName): Promise<RepoFacts | null>;
  /** Null for a branch with none. */
  protection(repo: RepoName, branch: string): Promise<Protection | null>;
  /** Those of the repository and of its organisation. `whole` is false when some are hidden from this identity. */
  webhooks(repo: RepoName): Promise<{ hooks: Webhook[]; whole: boolean }>;
}

/** Whether a role, scope or permission at the level `held` allows what `needed` does. */
export function reaches(held: string | undefined, needed: Role): boolean {
  const levels = ["read", "write", "admin", "owner"];
  return levels.indexOf(held ?? "") >= levels.indexOf(needed);
}

export function roleOf(permissions: { admin: boolean; push: boolean }): Role {
  if (permissions.admin) return "admin";
  return permissions.push ? "write" : "read";
}

export async function openInspector(kind: ForgeKind, options: ForgeOptions): Promise<Inspector> {
  if (kind === "github") return (await import("./github/inspect.ts")).githubInspector(options);
  const [{ giteaInspector }, { giteaApi }] = await Promise.all([
    import("./gitea/inspect.ts"),
    import("./gitea/api.ts"),
  ]);
  return giteaInspector(giteaApi(options));
}
