import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { startGitHub } from "@council/testkit/github";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { githubForge } from "./index.ts";

const github = await startGitHub();
afterAll(() => github.stop());
afterEach(() => {
  vi.useRealTimers();
  expect(github.violations()).toEqual([]);
});

const MERGE = /^PUT .*\/merge$/;
const TEN_LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n";
let made = 0;

function forgeOf({ token }, options = {}) {
  return githubForge({ url: github.lab.url, credential: { kind: "token", token }, ...options });
}

function appForge({ appId, privateKey }, options = {}) {
  return githubForge({ url: github.lab.url, credential: { kind: "app", appId, privateKey }, ...options });
}

function vote(head, state, more = {}) {
  return { head, state, body: "Body.", comments: [], bodyWithoutAnchors: "Body, with the findings.", ...more };
}

/** A repository with one open pull request, and writers in each part. */
async function scene(files = { "a.txt": TEN_LINES }) {
  made += 1;
  const owner = `team-${made}`;
  const repo = await github.lab.createRepo(`${owner}/app`);
  const user = async (login, part) => {
    const created = await github.lab.createUser(`${login}-${made}`, part);
    await repo.grant(created, "write");
    return created;
  };
  const [author, seat, clerk] = [
    await user("author", "person"),
    await user("seat", "seat"),
    await user("clerk", "clerk"),
  ];
  const head = await repo.commit("topic", files);
  const pull = await repo.openPull(author, { branch: "topic" });
  const target = { repo: repo.name, number: pull.number, head, base: "main" };
  const before = github.requests().length;
  const calls = (route = /./) =>
    github
      .requests()
      .slice(before)
      .filter((request) => route.test(request.route));
  return { owner, repo, user, author, seat, clerk, head, pull, target, calls, forge: forgeOf(clerk) };
}

function travel(milliseconds) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + milliseconds, shouldAdvanceTime: true });
}

/** A forge with a clock that a test may move. Node's own `Date` header would not follow. */
async function undated(url, init) {
  const response = await fetch(url, init);
  const headers = new Headers(response.headers);
  headers.set("date", new Date().toUTCString());
  return new Response(response.body, { status: response.status, headers });
}

function listRemote({ url, authorization }) {
  const env = { PATH: process.env.PATH, GIT_TERMINAL_PROMPT: "0", GIT_CONFIG_NOSYSTEM: "1" };
  return promisify(execFile)("git", ["-c", `http.extraHeader=Authorization: ${authorization}`, "ls-remote", url], {
    env,
  });
}

describe("identities", () => {
  test("an App acts as its [bot] account, with one token for each owner", async () => {
    const { repo, owner, target, head, pull, calls } = await scene();
    const other = await github.lab.createRepo(`other-${owner}/lib`);
    const app = await github.createApp(`haiku-${made}`, "seat", [repo.name]);
    const secrets = [];
    const forge = appForge(app, { onSecret: (secret) => secrets.push(secret) });

    expect(await forge.whoami()).toEqual({ id: app.id, login: `haiku-${made}[bot]`, bot: true });
    await Promise.all([forge.postReview(target, vote(head, "approve")), forge.pull(target), forge.reviews(target)]);
    await expect(forge.openPulls(other.name)).rejects.toThrow(`is not installed for other-${owner}`);
    github.installApp(app, other.name);

    expect(await forge.repositories(`other-${owner}`)).toEqual([other.name]);
    expect(await pull.reviews()).toMatchObject([{ login: app.login, state: "approve" }]);
    expect(calls(/access_tokens/)).toHaveLength(2);
    expect(secrets).toEqual([expect.stringMatching(/^ghs_/), expect.stringMatching(/^ghs_/)]);
  });

  test("an installation token that expires during a review is replaced, for git too, and the vote lands once", async () => {
    const { repo, target, head, pull } = await scene();
    const app = await github.createApp(`terra-${made}`, "seat", [repo.name]);
    const forge = appForge(app, { fetch: undated });
    const first = await forge.gitRemote(repo.name);
    expect((await listRemote(first)).stdout).toContain(`${head}\trefs/pull/1/head`);

    github.expireTokens(app);
    await forge.postReview(target, vote(head, "object"));

    expect(await pull.reviews()).toHaveLength(1);
    await expect(listRemote(first)).rejects.toThrow();
    const second = await forge.gitRemote(repo.name);
    expect((await listRemote(second)).stdout).toContain(head);

    travel(55 * 60_000);
    expect(await forge.gitRemote(repo.name)).not.toEqual(second);
  });

  test("a workflow's token knows its account, though it may not call /user", async () => {
    const { repo, owner, target, head } = await scene();
    const actions = github.createActionsToken(repo.name);
    const forge = forgeOf(actions);

    expect(await forge.whoami()).toEqual({ id: actions.id, login: "github-actions[bot]", bot: true });
    expect(await forge.repositories(owner)).toEqual([repo.name]);
    await expect(forge.postReview(target, vote(head, "approve"))).rejects.toMatchObject({ status: 422 });
  });

  test("a wrong token or key is a refusal that does not repeat it", async () => {
    const app = await github.createApp("misconfigured", "seat", []);

    await expect(forgeOf({ token: "ghp_unknown" }).whoami()).rejects.toMatchObject({ name: "ForgeError", status: 401 });
    await expect(appForge({ ...app, appId: "999999" }).whoami()).rejects.toMatchObject({ status: 401 });
    await expect(appForge(app).whoami()).rejects.toThrow("is not installed anywhere");
    const failure = await appForge({ ...app, privateKey: "not-a-key" })
      .whoami()
      .catch((error) => error);
    expect(failure.name).toBe("ForgeError");
    expect(failure.message).not.toContain("not-a-key");
  });

  test("writers leaves out bots, readers, and a login that another account now holds", async () => {
    const { repo, author, user, forge } = await scene();
    const reader = await user("reader", "person");
    await repo.grant(reader, "read");
    const actions = github.createActionsToken(repo.name);
    const account = ({ id, login }, bot = false) => ({ id, login, bot });
    const others = [
      account(reader),
      account(actions, true),
      account({ ...author, id: -1 }),
      account({ id: -2, login: "gone" }),
    ];

    expect(await forge.writers(repo.name, [account(author), ...others])).toEqual([account(author)]);
  });

  test("a refusal to tell who may write is an error, so that no maintainer's objection is dropped", async () => {
    const { repo, author, forge } = await scene();
    github.failNext({ route: /permission$/, status: 403, message: "Resource protected by organization SAML." });

    await expect(forge.writers(repo.name, [author])).rejects.toMatchObject({ status: 403 });
  });

  test("a user's repositories are listed too, less the archived ones", async () => {
    const owner = await github.lab.createUser("solo", "clerk");
    for (const name of ["solo/Kept", "solo/old"]) await (await github.lab.createRepo(name)).grant(owner, "admin");
    github.configure("solo/old", { archived: true });

    expect(await forgeOf(owner).repositories("solo")).toEqual(["solo/kept"]);
  });
});

describe("reviews", () => {
  test("an approval whose commit_id moved keeps its marker, and its place before the push", async () => {
    const { repo, seat, target, head, forge } = await scene();
    await forgeOf(seat).postReview(target, vote(head, "approve", { body: `<!-- ${head} -->` }));
    const unseen = await repo.commit("topic", { "b.txt": "unseen\n" }, { from: "main" });
    github.moveApprovals(repo.name, target.number);

    const [review] = await forge.reviews(target);

    expect(review).toMatchObject({ commit: unseen, body: `<!-- ${head} -->` });
    expect(await forge.timeline(target)).toEqual([{ kind: "review", id: review.id }, { kind: "push" }]);
  });

  test("a base that GitHub changes by itself is a retarget", async () => {
    const { repo, target, forge } = await scene();
    await repo.commit("release", {});
    github.retargetAutomatically(repo.name, target.number, "release");

    expect(await forge.timeline(target)).toEqual([{ kind: "retarget" }]);
  });

  test("a 422 on an anchor moves the findings to the body and keeps the vote", async () => {
    const { seat, target, head, pull } = await scene();
    const comments = [3, 108].map((line) => ({ path: "a.txt", line, body: "Here." }));

    await forgeOf(seat).postReview(target, vote(head, "object", { comments }));

    expect(await pull.reviews()).toMatchObject([{ state: "object", body: "Body, with the findings." }]);
    expect(await pull.inlineComments()).toEqual([]);
  });

  test("a review that failed unclearly is not sent again", async () => {
    const { seat, target, head, pull } = await scene();
    github.failNext({ route: /^POST .*reviews$/, status: 502, message: "Bad Gateway", lands: true });
    const comments = [{ path: "a.txt", line: 3, body: "Here." }];

    await expect(forgeOf(seat).postReview(target, vote(head, "object", { comments }))).rejects.toThrow("502");

    expect(await pull.reviews()).toHaveLength(1);
  });

  test("a body over 65,536 characters is cut, and keeps its vote and its marker", async () => {
    const { seat, target, head, pull } = await scene();

    await forgeOf(seat).postReview(target, vote(head, "object", { body: `${"x".repeat(70_000)}\n<!-- marker -->` }));

    const [{ body }] = await pull.reviews();
    expect(body).toHaveLength(65_536);
    expect(body).toMatch(/x\n\n\(Cut here.*\n\n<!-- marker -->$/);
  });

  test("a change of more than 300 files takes a comment on its last file, and merges", async () => {
    const files = Object.fromEntries(
      Array.from({ length: 320 }, (_, index) => [`src/${1000 + index}.txt`, `${index}\n`]),
    );
    const { repo, seat, target, head, pull, forge } = await scene(files);
    const comment = { path: "src/1319.txt", line: 1, body: "```suggestion\n320\n```" };

    await forgeOf(seat).postReview(target, vote(head, "approve", { comments: [comment] }));

    expect(await pull.inlineComments()).toEqual([{ login: seat.login, ...comment }]);
    expect(await forge.merge(target)).toEqual({ is: "merged" });
    expect(await forge.file(repo.name, null, "src/1319.txt")).toBe("319\n");
  });
});

describe("checks", () => {
  test("check runs count in a repository that has no statuses", async () => {
    const { repo, head, forge } = await scene();
    const states = {
      ...{ success: "green", neutral: "green", skipped: "green", queued: "pending", in_progress: "pending" },
      ...{ failure: "red", cancelled: "red", timed_out: "red", action_required: "red" },
    };
    expect(await forge.checks(repo.name, head)).toEqual({ checks: [], council: [] });

    for (const state of Object.keys(states)) github.setCheckRun(repo.name, head, state, state);

    const { checks } = await forge.checks(repo.name, head);
    expect(Object.fromEntries(checks.map(({ name, state }) => [name, state]))).toEqual(states);
  });

  test("checks that share a name must all pass, unless one was cancelled for a later run", async () => {
    const { repo, head, forge } = await scene();
    await repo.setCheck(head, "status-red", "failure");
    github.setCheckRun(repo.name, head, "status-red", "success");
    await repo.setCheck(head, "run-pending", "success");
    github.setCheckRun(repo.name, head, "run-pending", "queued");
    const suites = {
      workflows: ["failure", "success"],
      replaced: ["cancelled", "success"],
      unrun: ["cancelled", "skipped"],
    };
    for (const [name, states] of Object.entries(suites)) {
      for (const [index, state] of states.entries()) github.setCheckRun(repo.name, head, name, state, index + 1);
    }

    const { checks } = await forge.checks(repo.name, head);

    expect(Object.fromEntries(checks.map(({ name, state }) => [name, state]))).toEqual({
      "status-red": "red",
      "run-pending": "pending",
      workflows: "red",
      replaced: "green",
      unrun: "red",
    });
  });

  test("a status is posted though GitHub would refuse its description", async () => {
    const { repo, head, pull, forge } = await scene();

    await forge.postStatus(repo.name, head, { state: "pending", description: `🚀 ${"x".repeat(200)}`, url: pull.url });

    expect(await pull.statuses()).toEqual([{ state: "pending", description: `\ufffd ${"x".repeat(138)}` }]);
  });

  test("a red run on the second page is seen", async () => {
    const { repo, head, forge } = await scene();
    github.setCheckRun(repo.name, head, "oldest", "failure");
    for (let job = 0; job < 120; job += 1) github.setCheckRun(repo.name, head, `job ${job}`, "success");

    expect((await forge.checks(repo.name, head)).checks).toContainEqual({ name: "oldest", state: "red" });
  });

  test("required checks come from protection and rulesets alike", async () => {
    const { repo, forge } = await scene();
    const tip = await repo.commit("release/1", {});
    await repo.protect("release/1", { requiredChecks: ["ci", "lint"] });
    github.setRuleset(repo.name, "release/1", { requiredChecks: ["ci", "e2e"], requiredApprovals: 1 });

    const requiredChecks = ["ci", "lint", "e2e"];
    expect(await forge.branch(repo.name, "release/1")).toEqual({ tip, requiredChecks, requiresMergeQueue: false });
  });

  test("a plan without rulesets has no rules, but any other refusal to show them is an error", async () => {
    const { repo, forge } = await scene();

    github.failNext({ route: /rules/, status: 403, message: "Upgrade to GitHub Pro to enable this feature." });
    expect(await forge.branch(repo.name, "main")).toMatchObject({ requiredChecks: [] });

    github.failNext({ route: /rules/, status: 403, message: "Resource not accessible by integration" });
    await expect(forge.branch(repo.name, "main")).rejects.toMatchObject({ status: 403 });
  });
});

test("a file too large for GitHub to send is an error, and never an empty file", async () => {
  const { repo, head, forge } = await scene({ ".council.yml": "#".repeat(1024 * 1024 + 1) });

  await expect(forge.file(repo.name, head, ".council.yml")).rejects.toThrow("larger than 1 MB");
});

describe("merging", () => {
  test("an outvoted objection blocks a protected branch until a clerk who may has dismissed it", async () => {
    const { repo, seat, clerk, user, pull, target, forge } = await scene();
    await repo.protect("main", { requiredApprovals: 1 });
    await pull.review(await user("maintainer", "person"), "approve");
    const objection = await pull.review(seat, "object");
    expect(await forge.merge(target)).toMatchObject({ is: "blocked-by-review" });

    github.restrictDismissals(repo.name, []);
    expect(await forge.dismissReview(target, objection, "Outvoted.")).toBe("not-allowed");
    github.restrictDismissals(repo.name, [clerk.login]);
    expect(await forge.dismissReview(target, objection, "Outvoted.")).toBe("dismissed");
    expect(await forge.dismissReview(target, objection, "Outvoted.")).toBe("dismissed");

    expect(await forge.merge(target)).toEqual({ is: "merged" });
  });

  test("a branch that requires a merge queue says so, and gets no merge call", async () => {
    const { repo, target, forge, calls } = await scene();
    github.setRuleset(repo.name, "main", { mergeQueue: true });

    expect(await forge.branch(repo.name, "main")).toMatchObject({ requiresMergeQueue: true });
    expect(await forge.merge(target)).toEqual({ is: "refused", message: expect.stringContaining("merge queue") });
    expect(calls(MERGE)).toEqual([]);
  });

  test("no pull request of a stack is merged", async () => {
    const { repo, author, pull, target, forge, calls } = await scene();
    const head = await repo.commit("upper", { "b.txt": "b\n" }, { from: "topic" });
    const { number } = await repo.openPull(author, { branch: "upper", base: "topic" });
    github.stack(repo.name, [pull.number, number]);

    const refused = { is: "refused", message: expect.stringContaining("stack") };
    expect(await forge.merge({ repo: repo.name, number, head, base: "topic" })).toEqual(refused);
    expect(await forge.merge(target)).toEqual(refused);
    expect(calls(MERGE)).toEqual([]);
  });

  test.each([
    ["the settings", (repo) => github.configure(repo.name, { mergeMethods: ["rebase"] }), 1],
    ["a ruleset", (repo) => github.setRuleset(repo.name, "main", { mergeMethods: ["squash"] }), 1],
    ["a linear history", (repo) => github.setRuleset(repo.name, "main", { linearHistory: true }), 1],
    ["protection that only a refusal shows", (repo) => repo.protect("main", { linearHistory: true }), 2],
  ])("the merge method follows %s", async (_, restrict, attempts) => {
    const { repo, target, forge, calls } = await scene();
    await restrict(repo);

    expect(await forge.merge(target)).toEqual({ is: "merged" });
    expect(calls(MERGE)).toHaveLength(attempts);
    expect(await forge.file(repo.name, null, "a.txt")).toBe(TEN_LINES);
  });

  test("each 405 and 409 has its own meaning", async () => {
    const { target, forge } = await scene();
    const refusals = [
      [405, "Base branch was modified. Review and try the merge again.", "busy"],
      [405, 'Required status check "council" is pending.', "busy"],
      [405, "Pull Request is not mergeable", "busy"],
      [405, "At least 2 approving reviews are required by reviewers with write access.", "refused"],
      [405, "Changes must be made through the merge queue", "refused"],
      [405, "You're not authorized to push to this branch.", "refused"],
      [403, "Resource not accessible by integration", "refused"],
      [409, "Head branch is out of date. Review and try the merge again.", "busy"],
    ];
    for (const [status, message, is] of refusals) {
      github.failNext({ route: MERGE, status, message });
      expect(await forge.merge(target)).toEqual({ is, message });
    }
  });

  test("a head that moves just before the merge call is not merged", async () => {
    const { repo, clerk, pull, target, calls } = await scene();
    const pushFirst = async (url, init) => {
      if (init.method === "PUT") await repo.commit("topic", { "late.txt": "unreviewed\n" });
      return fetch(url, init);
    };

    expect(await forgeOf(clerk, { fetch: pushFirst }).merge(target)).toEqual({ is: "changed" });
    expect(calls(MERGE)).toMatchObject([{ status: 409 }]);
    expect(await pull.view()).toMatchObject({ state: "open" });
  });

  test("a conflict is refused for good", async () => {
    const { repo, target, forge } = await scene();
    await repo.commit("main", { "a.txt": "other\n" });

    expect(await forge.merge(target)).toEqual({ is: "refused", message: expect.stringContaining("conflicts") });
  });

  test("after an unclear answer it asks whether the merge landed, and never sends it again", async () => {
    const { target, forge, calls } = await scene();

    github.failNext({ route: MERGE, status: 502, message: "Bad Gateway" });
    await expect(forge.merge(target)).rejects.toMatchObject({ status: 502 });
    github.failNext({ route: MERGE, status: 502, message: "Bad Gateway", lands: true });

    expect(await forge.merge(target)).toEqual({ is: "merged" });
    expect(calls(MERGE)).toHaveLength(2);
  });

  test("a clerk who is an administrator does not bypass protection", async () => {
    const { repo, seat, clerk, pull, target, forge } = await scene();
    await repo.grant(clerk, "admin");
    await repo.protect("main", { requiredApprovals: 1 });
    expect(await forge.merge(target)).toMatchObject({ is: "busy" });

    await pull.review(seat, "object");
    expect(await forge.merge(target)).toMatchObject({ is: "blocked-by-review" });

    await pull.review(seat, "approve");
    expect(await forge.merge(target)).toEqual({ is: "merged" });
  });
});

describe("rate limits", () => {
  test.each([
    [{ kind: "secondary", seconds: 90 }, 90],
    [{ kind: "secondary", seconds: 90, status: 429 }, 90],
    [{ kind: "secondary", seconds: 30, withoutRetryAfter: true }, 60],
    [{ kind: "primary", seconds: 1200 }, 1200],
  ])("%o names its wait, and nothing is sent until it has passed", async (limit, seconds) => {
    const { seat, clerk, pull, target, calls } = await scene();
    const forge = forgeOf(clerk, { fetch: undated });
    vi.useFakeTimers({ toFake: ["Date"], now: Math.floor(Date.now() / 1000) * 1000 });
    github.rateLimit({ ...limit, login: clerk.login });

    const { retryInMs } = await forge.postComment(target, "Once.").catch((error) => error);
    expect(retryInMs - seconds * 1000).toBeOneOf([0, 1000]);
    await expect(forge.merge(target)).rejects.toMatchObject({ retryInMs });
    await expect(forge.writers(target.repo, [seat])).rejects.toMatchObject({ retryInMs });
    expect(calls()).toHaveLength(1);
    expect(await forgeOf(seat).comments(target)).toEqual([]);

    vi.setSystemTime(Date.now() + retryInMs);
    await forge.postComment(target, "Once.");
    expect(await pull.comments()).toHaveLength(1);
  });

  test("a limit that names no end and comes straight back is waited out twice as long", async () => {
    const { clerk, target, forge } = await scene();
    github.rateLimit({ kind: "secondary", seconds: 3000, withoutRetryAfter: true, login: clerk.login });

    for (const retryInMs of [60_000, 120_000, 240_000]) {
      await expect(forge.pull(target)).rejects.toMatchObject({ retryInMs });
      travel(retryInMs);
    }
  });

  test("an idle sweep is answered 304, and the next one sees a change", async () => {
    const { repo, pull, forge, calls } = await scene();
    const first = await forge.openPulls(repo.name);

    expect(await forge.openPulls(repo.name)).toEqual(first);
    await pull.label("hold", "on");

    expect(await forge.openPulls(repo.name)).toMatchObject([{ labels: ["hold"] }]);
    expect(calls().map(({ status }) => status)).toEqual([200, 304, 200]);
  });

  test("a full page that has not changed does not hide the page after it", async () => {
    const { author, pull, target, forge } = await scene();
    for (let count = 0; count < 100; count += 1) await pull.comment(author, "Again.");
    expect(await forge.comments(target)).toHaveLength(100);

    await pull.comment(author, "One more.");

    expect(await forge.comments(target)).toHaveLength(101);
    expect(await forge.comments(target)).toHaveLength(101);
  });
});

describe("github.com", () => {
  /** Sends what is meant for api.github.com to the stand-in, and nothing anywhere else. */
  function hosted(user, sent = []) {
    const reroute = (url, init) => {
      sent.push({ url, login: user.login });
      return fetch(`${github.lab.url}/api/v3${new URL(url).pathname}${new URL(url).search}`, init);
    };
    return forgeOf(user, { url: "https://github.com", fetch: reroute });
  }

  test("its API has a host of its own, and pages and git do not", async () => {
    const { repo, clerk, target } = await scene();
    const sent = [];
    const forge = hosted(clerk, sent);

    expect((await forge.pull(target)).url).toBe(`https://github.com/${repo.name}/pull/1`);
    expect((await forge.gitRemote(repo.name)).url).toBe(`https://github.com/${repo.name}.git`);
    expect(sent).toMatchObject([{ url: `https://api.github.com/repos/${repo.name}/pulls/1` }]);
  });

  test("one identity's waiting writes do not hold up another's", async () => {
    const { seat, clerk, target } = await scene();
    const sent = [];
    const [asClerk, asSeat] = [hosted(clerk, sent), hosted(seat, sent)];

    await Promise.all([asClerk, asClerk, asSeat].map((forge) => forge.postComment(target, "Paced.")));

    expect(sent.slice(0, 2).map(({ login }) => login)).toContain(seat.login);
  });

  test("a merge goes ahead of waiting writes, since its checks were read before it", async () => {
    const { clerk, target, calls } = await scene();
    const forge = hosted(clerk);

    await Promise.all([forge.postComment(target, "One."), forge.postComment(target, "Two."), forge.merge(target)]);

    expect(calls(MERGE)).toMatchObject([{ status: 200 }]);
    expect(calls(/^(POST|PUT) /).at(-1).route).toMatch(/comments$/);
  });

  test("a rate limit is reported there too, with no retry", async () => {
    const { clerk, target, calls } = await scene();
    const forge = hosted(clerk);
    github.rateLimit({ kind: "secondary", seconds: 600, login: clerk.login });

    const results = await Promise.allSettled([1, 2, 3].map(() => forge.postComment(target, "Limited.")));

    expect(results.map(({ reason }) => reason.retryInMs > 0)).toEqual([true, true, true]);
    expect(calls()).toHaveLength(1);
  });
});
