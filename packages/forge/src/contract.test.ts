import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { giteaLab, type Lab, type LabRepo, type LabUser } from "@council/testkit";
import { describeWith, sharedGitea, uniqueName } from "@council/testkit/availability";
import { startGitHub } from "@council/testkit/github";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { type Forge, ForgeError, openForge } from "./index.ts";

describeWith(["gitea"], "the forge contract on Gitea", () => contract(async () => ({ lab: giteaLab(sharedGitea()) })));
describe("the forge contract on the GitHub stand-in", () => contract(startGitHub));

/** Forges do some of their work in the background. */
const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 100 });
const accountOf = ({ id, login }) => ({ id, login, bot: false });
const review = (head, state, body, comments = []) => ({ head, state, body, comments, bodyWithoutAnchors: body });

function contract(start) {
  const owner = uniqueName("Team");
  const users: Record<string, LabUser> = {};
  let forge: { lab: Lab; stop?(): Promise<void> };
  let lab: Lab, repo: LabRepo, clerk: Forge, seat: Forge;

  const as = (token) => openForge(lab.kind, { url: lab.url, credential: { kind: "token", token } });

  async function createRepo(name) {
    const made = await lab.createRepo(`${owner}/${name}`, { files: { "README.md": "héllo\n", "a b/#1.json": "{ }" } });
    for (const [part, user] of Object.entries(users)) {
      if (part !== "stranger") await made.grant(user, { reader: "read", admin: "admin" }[part] ?? "write");
    }
    return made;
  }

  async function open(into = repo, files = {}, from = "main") {
    const branch = uniqueName("topic");
    const head = await into.commit(branch, { [`${branch}.txt`]: "one\ntwo\nthree\n", ...files }, { from });
    const page = await into.openPull(users.author, { branch, title: "A title", body: "A description" });
    const pull = { repo: into.name.toLowerCase(), number: page.number, head, base: "main" };
    return { page, pull, path: `${branch}.txt` };
  }

  async function push(page, into = repo) {
    const head = await into.commit(page.branch, { "later.txt": page.branch });
    await eventually(async () => expect((await page.view()).head).toBe(head));
    return head;
  }

  function settledMerge(pull) {
    return eventually(async () => {
      const result = await clerk.merge(pull);
      expect(result.is).not.toBe("busy");
      return result;
    });
  }

  beforeAll(async () => {
    forge = await start();
    lab = forge.lab;
    const parts = {
      clerk: "clerk",
      admin: "clerk",
      seat: "seat",
      author: "person",
      reader: "person",
      stranger: "person",
    };
    for (const [name, part] of Object.entries(parts)) users[name] = await lab.createUser(uniqueName(name), part);
    [repo, clerk, seat] = await Promise.all([createRepo("App"), as(users.clerk.token), as(users.seat.token)]);
    await repo.commit("release/1.x", {});
  });

  afterAll(() => forge.stop?.());

  describe("accounts and repositories", () => {
    const name = () => repo.name.toLowerCase();

    test("a token resolves to its own account, and the forge tells the time", async () => {
      expect(await seat.whoami()).toEqual(accountOf(users.seat));
      expect(Math.abs(seat.now() - Date.now())).toBeLessThan(60_000);
    });

    test("a bad token is a 401 that does not repeat the token", async () => {
      const token = "0123456789abcdef0123456789abcdef01234567";

      const error = await (await as(token)).whoami().catch((thrown) => thrown);

      expect(error).toBeInstanceOf(ForgeError);
      expect(error.status).toBe(401);
      expect(JSON.stringify([error, error.message, error.stack, error.cause])).not.toContain(token);
    });

    test("an owner's repositories are those that the identity can see, in lower case", async () => {
      expect(await clerk.repositories(owner.toLowerCase())).toEqual([name()]);
      expect(await (await as(users.stranger.token)).repositories(owner.toLowerCase())).toEqual([]);
    });

    test("only those who may push are writers, to a clerk that is itself no more than one", async () => {
      const asked = [users.author, users.reader, users.stranger, users.admin].map(accountOf);

      expect(await clerk.writers(name(), asked)).toEqual([users.author, users.admin].map(accountOf));
    });

    test("a file is read as text, on the default branch or at a commit", async () => {
      const commit = await repo.commit(uniqueName("other"), { "README.md": "changed" });

      expect(await seat.file(name(), null, "README.md")).toBe("héllo\n");
      expect(await seat.file(name(), commit, "README.md")).toBe("changed");
      expect(await seat.file(name(), null, "a b/#1.json")).toBe("{ }");
      expect(await seat.file(name(), null, "missing.yml")).toBeNull();
      expect(await seat.file(name(), null, "a b")).toBeNull();
    });

    test("a branch with a slash in its name has a tip and no requirements", async () => {
      const tip = await repo.tip("release/1.x");

      expect(await clerk.branch(name(), "release/1.x")).toEqual({ tip, requiredChecks: [], requiresMergeQueue: false });
    });

    test("an issue is read by its number, and a missing one is null", async () => {
      const number = await repo.openIssue(users.author, "It breaks", "Like this");

      expect(await clerk.issue(name(), number)).toEqual({ title: "It breaks", body: "Like this" });
      expect(await clerk.issue(name(), 9999)).toBeNull();
    });

    test("git reads a private repository with the remote's header", async () => {
      const { url, authorization } = await seat.gitRemote(name());
      const args = ["-c", `http.extraHeader=Authorization: ${authorization}`, "ls-remote", url, "main"];

      const { stdout } = await promisify(execFile)("git", args, { env: { PATH: process.env.PATH } });

      expect(stdout).toContain(await repo.tip("main"));
    });
  });

  describe.concurrent("pull requests", () => {
    test("one reads the same alone and in the list, until it closes", async () => {
      const { page, pull } = await open();
      const listed = async () => (await clerk.openPulls(pull.repo)).find(({ number }) => number === pull.number);
      const expected = {
        ...pull,
        state: "open",
        draft: false,
        title: "A title",
        description: "A description",
        author: accountOf(users.author),
        labels: [],
        defaultBranch: "main",
        url: page.url.toLowerCase(),
      };

      expect(await seat.pull(pull)).toMatchObject(expected);
      expect(await listed()).toMatchObject(expected);
      await expect(clerk.pull({ ...pull, number: 9999 })).rejects.toMatchObject({ status: 404 });

      await page.edit({ draft: true });
      expect((await clerk.pull(pull)).draft).toBe(true);
      expect((await clerk.merge(pull)).is).toBe("changed");

      await page.edit({ draft: false, state: "closed" });
      expect((await clerk.pull(pull)).state).toBe("closed");
      expect(await listed()).toBeUndefined();
      expect((await clerk.merge(pull)).is).toBe("changed");
    });

    test("a replaced vote keeps its state, and only one taken away is dismissed", async () => {
      const { page, pull, path } = await open();
      const inline = { path, line: 2, body: "Here." };

      await seat.postReview(pull, review(pull.head, "object", "No. <!-- time {} -->", [inline]));
      await seat.postReview(pull, review(pull.head, "approve", "Yes."));
      await seat.postReview(pull, review(pull.head, "comment", "Also."));
      await page.dismiss(await page.review(users.admin, "object"));

      const reviews = await clerk.reviews(pull);
      expect(reviews.map(({ author, state }) => [author.login, state])).toEqual([
        [users.seat.login, "object"],
        [users.seat.login, "approve"],
        [users.seat.login, "comment"],
        [users.admin.login, "dismissed"],
      ]);
      expect(reviews[0]).toMatchObject({ commit: pull.head, body: "No. <!-- time {} -->" });
      expect(reviews[0].url.toLowerCase()).toContain(`${page.url.toLowerCase()}#`);
      expect(await page.inlineComments()).toEqual([{ login: users.seat.login, ...inline }]);
    });

    test("an anchor outside the diff never costs the vote", async () => {
      const { page, pull } = await open();

      await seat.postReview(pull, review(pull.head, "object", "No.", [{ path: "nowhere.ts", line: 108, body: "?" }]));

      expect(await page.reviews()).toMatchObject([{ login: users.seat.login, state: "object" }]);
    });

    test("the timeline orders reviews and comments against a change of base, which also stops a merge", async () => {
      const { page, pull } = await open();

      const before = await page.review(users.admin, "approve");
      await page.edit({ base: "release/1.x" });
      const after = await page.comment(users.admin, "/council review");

      expect((await clerk.timeline(pull)).filter(({ kind }) => kind !== "push")).toEqual([
        { kind: "review", id: before },
        { kind: "retarget" },
        { kind: "comment", id: after },
      ]);
      expect(await clerk.merge(pull)).toEqual({ is: "changed" });
      expect((await page.view()).state).toBe("open");
    });

    test("comments are posted, edited and acknowledged, and labels converge in any letter case", async () => {
      const { page, pull } = await open();
      const asked = await page.comment(users.author, "/council review");

      await clerk.postComment(pull, "First");
      await clerk.editComment(pull, (await page.comments()).at(-1).id, "Second");
      expect(await clerk.comments(pull)).toMatchObject([
        { id: asked, author: accountOf(users.author), body: "/council review" },
        { author: accountOf(users.clerk), body: "Second" },
      ]);

      expect(await clerk.acknowledged(pull, asked, accountOf(users.clerk))).toBe(false);
      await clerk.acknowledge(pull, asked);
      await clerk.acknowledge(pull, asked);
      expect(await clerk.acknowledged(pull, asked, accountOf(users.clerk))).toBe(true);
      expect(await clerk.acknowledged(pull, asked, accountOf(users.author))).toBe(false);

      await page.label("Hold", "on");
      await page.label("Hold", "off");
      for (const name of ["hold", "needs-human", "needs-human"]) await clerk.ensureLabel(pull, name, "on");
      expect((await clerk.pull(pull)).labels.toSorted()).toEqual(["Hold", "needs-human"]);
      for (const name of ["HOLD", "hold", "unknown"]) await clerk.ensureLabel(pull, name, "off");
      expect((await page.view()).labels).toEqual(["needs-human"]);
    });

    test("checks are each one's latest state, from every page, apart from the council's own", async () => {
      const head = await repo.commit(uniqueName("checked"), {});
      const name = repo.name.toLowerCase();
      const waiting = { state: "pending", description: "Waiting – for seats", url: `${lab.url}/board` };
      expect(await clerk.checks(name, head)).toEqual({ checks: [], council: [] });

      await repo.setCheck(head, "oldest", "failure");
      await repo.setCheck(head, "rerun", "failure");
      await clerk.postStatus(name, head, waiting);
      for (let job = 0; job < 51; job += 1) await repo.setCheck(head, `job ${job}`, "success");
      await repo.setCheck(head, "rerun", "pending");
      await clerk.postStatus(name, head, { ...waiting, state: "success" });

      const { checks, council } = await clerk.checks(name, head);
      expect(checks).toHaveLength(53);
      expect(checks).toContainEqual({ name: "oldest", state: "red" });
      expect(checks).toContainEqual({ name: "rerun", state: "pending" });
      expect(checks).toContainEqual({ name: "job 50", state: "green" });
      expect(council).toMatchObject([{ ...waiting, author: accountOf(users.clerk) }, { state: "success" }]);
    });
  });

  describe.concurrent("merging", () => {
    test("only the named head merges, and saying so twice merges once", async () => {
      const own = await createRepo("pinned");
      const { page, pull } = await open(own);
      const head = await push(page, own);

      expect(await settledMerge(pull)).toEqual({ is: "changed" });
      expect(await clerk.updateBranch(pull)).toEqual({ is: "changed" });
      expect(await settledMerge({ ...pull, head })).toEqual({ is: "merged" });
      const merged = await own.tip("main");
      expect(await clerk.merge({ ...pull, head })).toEqual({ is: "merged" });

      expect((await clerk.pull(pull)).state).toBe("merged");
      expect(await own.tip("main")).toBe(merged);
      expect(await own.tip(page.branch)).toBe(head);
    });

    test("a conflict neither merges nor updates", async () => {
      const own = await createRepo("conflict");
      const { page, pull } = await open(own, { "README.md": "ours" });
      await own.commit("main", { "README.md": "theirs" });

      expect(["busy", "refused"]).toContain((await clerk.merge(pull)).is);
      expect((await clerk.updateBranch(pull)).is).toBe("refused");
      expect((await page.view()).state).toBe("open");
    });

    test("protection wants its approvals, and an objection blocks until it is dismissed", async () => {
      const own = await createRepo("reviewed");
      await own.protect("main", { requiredApprovals: 1, blockOnObjection: true });
      const { page, pull } = await open(own);
      expect((await settledMerge(pull)).is).toBe("refused");

      await page.review(users.admin, "approve");
      const objection = await page.review(users.seat, "object");
      expect((await settledMerge(pull)).is).toBe("blocked-by-review");

      expect(await (await as(users.reader.token)).dismissReview(pull, objection, "Outvoted.")).toBe("not-allowed");
      expect(await (await as(users.admin.token)).dismissReview(pull, objection, "Outvoted.")).toBe("dismissed");
      expect(await settledMerge(pull)).toEqual({ is: "merged" });
    });

    test("a branch that protection finds out of date is behind, and merges once updated and checked", async () => {
      const own = await createRepo("current");
      const root = await own.tip("main");
      await own.commit("main", { "ahead.txt": "x" });
      await own.protect("main", { requiredChecks: ["ci"], upToDate: true });
      const { pull } = await open(own, {}, root);
      await own.setCheck(pull.head, "ci", "success");
      expect((await clerk.branch(pull.repo, "main")).requiredChecks).toEqual(["ci"]);
      expect(await settledMerge(pull)).toEqual({ is: "behind" });

      expect(await clerk.updateBranch(pull)).toEqual({ is: "updated" });
      await eventually(async () => expect((await clerk.pull(pull)).head).not.toBe(pull.head));
      const { head } = await clerk.pull(pull);
      await own.setCheck(head, "ci", "success");
      await eventually(async () => expect(await clerk.merge({ ...pull, head })).toEqual({ is: "merged" }));
    });
  });
}
