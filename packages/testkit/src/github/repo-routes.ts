import { createHash } from "node:crypto";
import { basename } from "node:path";
import { addStatus } from "./checks.ts";
import { ok, paged, type RepoCall, type Route, repoRoute } from "./route.ts";
import {
  all,
  checkRunJson,
  checkSuiteJson,
  commitJson,
  type Json,
  repoApi,
  repoJson,
  statusJson,
  userJson,
} from "./shapes.ts";
import { canWrite, found, Refusal, type Ruleset, roleOf, userNamed } from "./state.ts";

const LARGEST_CONTENT_BYTES = 1024 * 1024;

const MERGE_QUEUE = {
  check_response_timeout_minutes: 60,
  grouping_strategy: "ALLGREEN",
  max_entries_to_build: 5,
  max_entries_to_merge: 5,
  merge_method: "MERGE",
  min_entries_to_merge: 1,
  min_entries_to_merge_wait_minutes: 5,
};

function rulesJson(rules: Ruleset): Json[] {
  const checks = {
    required_status_checks: rules.requiredChecks?.map((context) => ({ context })) ?? [],
    strict_required_status_checks_policy: rules.upToDate ?? false,
  };
  const reviews = {
    allowed_merge_methods: rules.mergeMethods,
    required_approving_review_count: rules.requiredApprovals ?? 0,
    dismiss_stale_reviews_on_push: false,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  };
  const needsReviews = rules.requiredApprovals || rules.blockOnObjection || rules.mergeMethods;
  return [
    ...(rules.requiredChecks || rules.upToDate ? [{ type: "required_status_checks", parameters: checks }] : []),
    ...(needsReviews ? [{ type: "pull_request", parameters: reviews }] : []),
    ...(rules.mergeQueue ? [{ type: "merge_queue", parameters: MERGE_QUEUE }] : []),
    ...(rules.linearHistory ? [{ type: "required_linear_history" }] : []),
  ];
}

function branchJson({ world, repo, params: { branch = "" } }: RepoCall): Json {
  const protection = repo.protections.get(branch);
  const contexts = protection?.requiredChecks ?? [];
  const url = `${repoApi(world, repo)}/branches/${encodeURIComponent(branch)}`;
  return {
    name: branch,
    commit: commitJson(world, repo, found(repo.git.tip(branch))),
    _links: { html: url, self: url },
    protected: Boolean(protection) || repo.rulesets.has(branch),
    protection_url: `${url}/protection`,
    // All of classic protection that anyone but an administrator can read.
    protection: {
      enabled: Boolean(protection),
      required_status_checks: {
        enforcement_level: contexts.length > 0 ? "non_admins" : "off",
        contexts,
        checks: contexts.map((context) => ({ context, app_id: null })),
      },
    },
  };
}

async function fileJson({ world, repo, url, params: { path = "" } }: RepoCall): Promise<Json> {
  const bytes = found(await repo.git.file(url.searchParams.get("ref") ?? "main", path));
  const self = `${repoApi(world, repo)}/contents/${encodeURIComponent(path)}`;
  const fits = bytes.length <= LARGEST_CONTENT_BYTES;
  return {
    ...all("url git_url html_url download_url", self),
    _links: all("self git html", self),
    type: "file",
    name: basename(path),
    path,
    sha: createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex"),
    size: bytes.length,
    encoding: fits ? "base64" : "none",
    content: fits ? bytes.toString("base64").replaceAll(/.{1,60}/g, "$&\n") : "",
  };
}

export const REPO_ROUTES: Route[] = [
  repoRoute("GET /", "metadata:read", ({ world, repo, token }) =>
    ok({
      ...repoJson(world, repo),
      permissions: { admin: roleOf(repo, token.user) === "admin", push: canWrite(repo, token.user), pull: true },
      ...(canWrite(repo, token.user) && {
        allow_merge_commit: repo.mergeMethods.includes("merge"),
        allow_squash_merge: repo.mergeMethods.includes("squash"),
        allow_rebase_merge: repo.mergeMethods.includes("rebase"),
      }),
    }),
  ),
  repoRoute("GET /contents/{path}", "contents:read", async (call) => ok(await fileJson(call))),
  repoRoute("GET /branches/{branch}", "contents:read", (call) => ok(branchJson(call))),
  repoRoute("GET /rules/branches/{branch}", "metadata:read", (call) =>
    paged(call, rulesJson(call.repo.rulesets.get(call.params.branch ?? "") ?? {}), (rule) => rule),
  ),
  repoRoute("GET /collaborators/{username}/permission", "metadata:read", ({ world, repo, token, params }) => {
    if (!token.owner && !canWrite(repo, token.user)) {
      throw new Refusal(403, "Must have push access to view collaborator permission.");
    }
    const user = userNamed(world, params.username ?? "");
    const role = user.type === "Bot" ? "none" : roleOf(repo, user);
    return ok({ permission: role, role_name: role, user: userJson(world, user) });
  }),
  repoRoute("GET /commits/{ref}/statuses", "statuses:read", (call) => {
    const newestFirst = call.repo.statuses.get(call.params.ref ?? "")?.toReversed() ?? [];
    return paged(call, newestFirst, (status) => statusJson(call.world, call.repo, status));
  }),
  repoRoute("GET /commits/{ref}/check-runs", "checks:read", (call) => {
    const head = call.params.ref ?? "";
    const newestFirst = call.repo.checkRuns.get(head)?.toReversed() ?? [];
    return paged(call, newestFirst, (run) => checkRunJson(call.world, call.repo, head, run), "check_runs");
  }),
  repoRoute("GET /commits/{ref}/check-suites", "checks:read", (call) => {
    const head = call.params.ref ?? "";
    const suites = call.repo.checkSuites.get(head) ?? [];
    return paged(call, suites, (suite) => checkSuiteJson(call.world, call.repo, head, suite), "check_suites");
  }),
  repoRoute("POST /statuses/{sha}", "statuses:write", ({ world, repo, token, params, body }) => {
    if (!token.owner && !canWrite(repo, token.user)) throw new Refusal(404, "Not Found");
    const posted = body as { state: string; context?: string; description?: string; target_url?: string };
    const { state, context = "default", description = null, target_url: url = null } = posted;
    const status = addStatus(world, repo, params.sha ?? "", { user: token.user, state, context, description, url });
    return ok(statusJson(world, repo, status), 201);
  }),
];
