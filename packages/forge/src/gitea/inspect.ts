import { z } from "zod";
import { onRefusal } from "../client.ts";
import { ForgeError } from "../forge.ts";
import {
  GITEA_SCOPES,
  type Inspector,
  type Protection,
  type RepoFacts,
  reaches,
  roleOf,
  type Webhook,
} from "../inspect.ts";
import { escaped, type GiteaApi, repoPath } from "./api.ts";
import { wholeList } from "./lists.ts";

/** What subscribing to `pull_request` and `status` comes to, less the events that change no decision. */
const NEEDED_EVENTS = [
  "pull_request",
  "pull_request_sync",
  "pull_request_label",
  "pull_request_comment",
  "pull_request_review",
  "status",
];

/** No call shows a token its own scopes, but the refusal of one that it has no scope for lists them. */
const CALLS_OUT_OF_SCOPE = ["/notifications/new", "/admin/cron"];

const repositoryRow = z
  .object({
    default_branch: z.string(),
    archived: z.boolean(),
    empty: z.boolean(),
    mirror: z.boolean(),
    has_pull_requests: z.boolean(),
    permissions: z.object({ admin: z.boolean(), push: z.boolean() }),
  })
  .transform((row): RepoFacts => {
    const obstacles = {
      "is archived": row.archived,
      "is a mirror": row.mirror,
      "has pull requests switched off": !row.has_pull_requests,
      "is empty": row.empty,
    };
    const obstacle = Object.entries(obstacles).find(([, holds]) => holds)?.[0] ?? null;
    return { role: roleOf(row.permissions), defaultBranch: row.default_branch, obstacle };
  });

const branchRow = z.object({
  protected: z.boolean(),
  required_approvals: z.number(),
  user_can_merge: z.boolean(),
  effective_branch_protection_name: z.string(),
});

const ruleRow = z.object({ rule_name: z.string(), block_on_rejected_reviews: z.boolean() });

const hookRow = z
  .object({
    id: z.number(),
    active: z.boolean(),
    events: z.string().array().nullable(),
    config: z.object({ url: z.string() }),
  })
  .transform(
    ({ id, active, events, config }): Webhook => ({
      id,
      active,
      url: config.url,
      missingEvents: NEEDED_EVENTS.filter((event) => !events?.includes(event)),
    }),
  );

/** `holder` is `owner/name` for a repository, or an organisation's name. */
export function hooksPath(holder: string): string {
  return `${holder.includes("/") ? repoPath(holder) : `/orgs/${escaped(holder)}`}/hooks`;
}

export function readHooks(api: GiteaApi, holder: string): Promise<Webhook[]> {
  return wholeList(api, hooksPath(holder), hookRow);
}

async function readScopes(api: GiteaApi): Promise<string[] | null> {
  for (const path of CALLS_OUT_OF_SCOPE) {
    const refusal = await api.get(path, z.unknown()).catch((error: unknown) => error);
    const scopes = refusal instanceof ForgeError ? /token scope=([\w:,-]+)/.exec(refusal.message)?.[1] : undefined;
    if (scopes !== undefined) return scopes.split(",");
  }
  return null;
}

export function giteaInspector(api: GiteaApi): Inspector {
  return {
    async missingRights(part): Promise<string[] | null> {
      const held = (await readScopes(api))?.map((scope) => scope.split(":"));
      if (held === undefined) return null;
      return GITEA_SCOPES[part].filter((scope) => {
        const [level, category] = scope.split(":") as ["read" | "write", string];
        return !held.some(([heldLevel, heldCategory]) => heldCategory === category && reaches(heldLevel, level));
      });
    },
    repository: (repo): Promise<RepoFacts | null> =>
      api.get(repoPath(repo), repositoryRow).catch(onRefusal([404], null)),
    async protection(repo, branch): Promise<Protection | null> {
      const row = await api.get(`${repoPath(repo)}/branches/${escaped(branch)}`, branchRow);
      if (!row.protected) return null;
      const rules = await api.get(`${repoPath(repo)}/branch_protections`, ruleRow.array()).catch(onRefusal([403], []));
      const rule = rules.find(({ rule_name }) => rule_name === row.effective_branch_protection_name);
      return {
        requiredApprovals: row.required_approvals,
        mayMerge: row.user_can_merge,
        blocksOnObjection: rule?.block_on_rejected_reviews ?? null,
      };
    },
    async webhooks(repo): ReturnType<Inspector["webhooks"]> {
      const lists = await Promise.all(
        [repo, repo.slice(0, repo.indexOf("/"))].map((holder) =>
          readHooks(api, holder)
            .catch(onRefusal<Webhook[]>([404], []))
            .catch(onRefusal([403], null)),
        ),
      );
      return { hooks: lists.flatMap((list) => list ?? []), whole: !lists.includes(null) };
    },
  };
}
