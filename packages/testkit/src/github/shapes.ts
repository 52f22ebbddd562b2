/** Accounts, repositories and checks as GitHub's API spells them, with every field that its description requires. */
import type { Sha } from "@council/rules";
import type { App, CheckRun, CheckSuite, Label, Repo, Status, User, World } from "./state.ts";

export type Json = Record<string, unknown>;

export const API_PATH = "/api/v3";

/** The date of whatever has no date of its own. */
const FOUNDED = "2020-01-01T00:00:00Z";

const USER_LINKS = "avatar events followers following gists organizations received_events repos starred subscriptions";
const REPO_LINKS =
  "archive assignees blobs branches collaborators comments commits compare contents contributors deployments " +
  "downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels " +
  "languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags " +
  "teams trees git ssh svn";
const REPO_COUNTS =
  "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count network_count " +
  "subscribers_count";
const REPO_FLAGS = "fork disabled has_downloads has_projects has_wiki has_pages has_discussions";

/** GitHub's times stop at the second. */
export function time(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+Z$/, "Z");
}

export function all(names: string, value: unknown): Json {
  return Object.fromEntries(names.split(" ").map((name) => [name, value]));
}

export function links(url: string, names: string): Json {
  return Object.fromEntries(names.split(" ").map((name) => [`${name}_url`, `${url}/${name}`]));
}

export function node(id: number): Json {
  return { id, node_id: `node-${id}` };
}

export function repoApi(world: World, repo: Repo): string {
  return `${world.url}${API_PATH}/repos/${repo.fullName}`;
}

export function userJson(world: World, user: User): Json {
  const path = encodeURIComponent(user.login);
  const url = `${world.url}${API_PATH}/users/${path}`;
  return {
    ...node(user.id),
    ...links(url, USER_LINKS),
    login: user.login,
    type: user.type,
    url,
    html_url: `${world.url}/${path}`,
    gravatar_id: "",
    site_admin: false,
  };
}

export function profileJson(world: World, user: User): Json {
  return {
    ...userJson(world, user),
    ...all("bio blog company email hireable location name", null),
    ...all("followers following public_gists public_repos", 0),
    ...all("created_at updated_at", FOUNDED),
  };
}

export function appJson(world: World, app: Pick<App, "id" | "slug" | "permissions">): Json {
  return {
    ...node(app.id),
    ...all("slug name", app.slug),
    ...all("external_url html_url", `${world.url}/github-apps/${app.slug}`),
    ...all("created_at updated_at", FOUNDED),
    owner: userJson(world, world.admin),
    description: null,
    permissions: app.permissions,
    events: [],
  };
}

export function installationJson(world: World, app: App, id: number, owner: User): Json {
  const dates = all("created_at updated_at", FOUNDED);
  return {
    ...dates,
    ...links(`${world.url}${API_PATH}/app/installations/${id}`, "access_tokens html repositories"),
    ...all("single_file_name suspended_by suspended_at", null),
    id,
    app_id: app.id,
    app_slug: app.slug,
    target_id: owner.id,
    target_type: owner.type,
    repository_selection: "selected",
    // The description wants the account to be a user and an enterprise at once.
    account: { ...userJson(world, owner), ...dates, ...all("slug name", owner.login) },
    permissions: app.permissions,
    events: [],
  };
}

export function repoJson(world: World, repo: Repo): Json {
  const url = repoApi(world, repo);
  return {
    ...node(repo.id),
    ...links(url, REPO_LINKS),
    ...all(REPO_COUNTS, 0),
    ...all(REPO_FLAGS, false),
    ...all("description homepage language mirror_url license", null),
    ...all("created_at updated_at pushed_at", FOUNDED),
    name: repo.fullName.split("/")[1],
    full_name: repo.fullName,
    owner: userJson(world, repo.owner),
    private: !repo.public,
    archived: repo.archived,
    has_issues: true,
    default_branch: "main",
    url,
    html_url: `${world.url}/${repo.fullName}`,
    clone_url: `${world.url}/${repo.fullName}.git`,
  };
}

export function labelJson(world: World, repo: Repo, label: Label): Json {
  return {
    ...node(label.id),
    ...all("archived_at archived_by", null),
    url: `${repoApi(world, repo)}/labels/${encodeURIComponent(label.name)}`,
    name: label.name,
    description: "",
    color: "ededed",
    default: false,
  };
}

export function commitJson(world: World, repo: Repo, sha: Sha): Json {
  const url = `${repoApi(world, repo)}/commits/${sha}`;
  const people = all("author committer", null);
  return {
    ...people,
    ...links(url, "html comments"),
    sha,
    node_id: sha,
    url,
    parents: [],
    commit: { ...people, comment_count: 0, message: "", tree: { sha, url }, url },
  };
}

export function statusJson(world: World, repo: Repo, status: Status): Json {
  return {
    ...node(status.id),
    ...all("created_at updated_at", time(status.createdAt)),
    url: `${repoApi(world, repo)}/statuses/${status.id}`,
    avatar_url: null,
    context: status.context,
    state: status.state,
    description: status.description,
    target_url: status.url,
    creator: userJson(world, status.user),
  };
}

function progress(state: CheckSuite["state"]): Json {
  const running = ["queued", "in_progress", "waiting"].includes(state);
  return { status: running ? state : "completed", conclusion: running ? null : state };
}

export function checkSuiteJson(world: World, repo: Repo, head: Sha, suite: CheckSuite): Json {
  return {
    ...node(suite.id),
    ...all("head_branch url before after created_at updated_at pull_requests", null),
    ...progress(suite.state),
    head_sha: head,
    head_commit: { id: head, tree_id: head, message: "", timestamp: time(0), author: null, committer: null },
    app: appJson(world, { id: 1, slug: suite.app, permissions: {} }),
    repository: repoJson(world, repo),
    latest_check_runs_count: 0,
    check_runs_url: `${repoApi(world, repo)}/check-suites/${suite.id}/check-runs`,
  };
}

export function checkRunJson(world: World, repo: Repo, head: Sha, run: CheckRun): Json {
  const url = `${repoApi(world, repo)}/check-runs/${run.id}`;
  return {
    ...node(run.id),
    ...all("html_url details_url started_at completed_at external_id", null),
    url,
    name: run.name,
    head_sha: head,
    ...progress(run.state),
    check_suite: { id: run.suite },
    output: { ...all("title summary text", null), annotations_count: 0, ...links(url, "annotations") },
    app: appJson(world, { id: 1, slug: "github-actions", permissions: {} }),
    pull_requests: [],
  };
}
