import { giteaLab, type Lab, type LabRepo, type LabUser } from "@council/testkit";
import { describeWith, sharedGitea, uniqueName } from "@council/testkit/availability";
import { type GiteaApi, giteaApi } from "@council/testkit/gitea-api";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { giteaForge } from "./index.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 100 });
const review = (head, state, comments = []) => ({ head, state, body: state, comments, bodyWithoutAnchors: "" });

/** Gitea as a later version with a low cap behaves: every list is paged, two rows at a time. */
function pagedByTwo(address, init) {
  const url = new URL(address);
  url.searchParams.set("limit", String(Math.min(Number(url.searchParams.get("limit")), 2)));
  url.searchParams.set("page", url.searchParams.get("page") ?? "1");
  return fetch(url, init);
}

describeWith(["gitea"], "Gitea's own ways", () => {
  let lab: Lab, admin: GiteaApi, repo: LabRepo, clerk: LabUser, seat: LabUser, author: LabUser;

  const optionsOf = (user, send) => ({ url: lab.url, credential: { kind: "token", token: user.token }, fetch: send });
  const as = (user, send) => giteaForge(optionsOf(user, send));
  const directly = (user) => giteaApi(lab.url, `token ${user.token}`);

  async function createRepo(settings = {}) {
    const made = await lab.createRepo(`${uniqueName("quirks")}/app`);
    for (const user of [clerk, seat, author]) await made.grant(user, "write");
    await admin("PATCH", `/repos/${made.name}`, { has_pull_requests: true, ...settings });
    return made;
  }

  async function open(into = repo, from = "main") {
    const branch = uniqueName("topic");
    const head = await into.commit(branch, { [branch]: "one\n" }, { from });
    const page = await into.openPull(author, { branch });
    const pull = { repo: into.name, number: page.number, head, base: "main" };
    return { page, pull, path: `/repos/${into.name}/pulls/${page.number}` };
  }

  beforeAll(async () => {
    lab = giteaLab(sharedGitea());
    admin = giteaApi(lab.url, `token ${sharedGitea().admin.token}`);
    clerk = await lab.createUser(uniqueName("clerk"), "clerk");
    seat = await lab.createUser(uniqueName("seat"), "seat");
    author = await lab.createUser(uniqueName("author"), "person");
    repo = await createRepo();
  });

  describe.concurrent("side by side", () => {
    test("the inline comments of a failed review do not ride along with the next", async () => {
      const { page, pull } = await open();
      const inline = (body) => [{ path: page.branch, line: 1, body }];
      await page.edit({ state: "closed" });
      await expect(as(seat).postReview(pull, review(pull.head, "object", inline("Old")))).rejects.toThrow(/422/);
      await page.edit({ state: "open" });
      const restarted = as(seat);

      expect(await restarted.reviews(pull)).toEqual([]);
      await restarted.postReview(pull, review(pull.head, "approve", inline("New")));

      expect((await page.inlineComments()).map(({ body }) => body)).toEqual(["New"]);
    });

    test("lists are whole on a server that pages them all, with hidden, requested and deleted reviewers", async () => {
      const { page, pull, path } = await open();
      const leaver = await lab.createUser(uniqueName("leaver"), "person");
      await repo.grant(leaver, "read");
      await directly(author)("POST", `${path}/reviews`, { event: "PENDING", body: "Unsent" });
      await admin("POST", `${path}/requested_reviewers`, { reviewers: [clerk.login] });
      await page.review(leaver, "approve");
      await admin("DELETE", `/admin/users/${leaver.login}`);
      const inline = ["a", "b", "c", "d"].map((body) => ({ path: page.branch, line: 1, body }));
      await as(seat).postReview(pull, review(pull.head, "object", inline));
      for (const check of ["a", "b", "c"]) await repo.setCheck(pull.head, check, "success");
      const last = await page.review(seat, "approve");
      const paged = as(clerk, pagedByTwo);

      expect(await paged.reviews(pull)).toMatchObject([
        { author: null, state: "approve" },
        { author: { id: seat.id }, state: "object" },
        { id: last, state: "approve" },
      ]);
      expect(await paged.timeline(pull)).toEqual(await as(clerk).timeline(pull));
      expect(await paged.timeline(pull)).toContainEqual({ kind: "review", id: last });
      expect((await paged.checks(pull.repo, pull.head)).checks).toHaveLength(3);
    });

    test("a merge follows the repository's style and branch setting, in one call after the read", async () => {
      const own = await createRepo({
        default_merge_style: "squash",
        allow_squash_merge: true,
        default_delete_branch_after_merge: true,
      });
      const { page, pull, path } = await open(own);
      await eventually(async () => expect((await admin("GET", path)).mergeable).toBe(true));
      const calls = [];
      const forge = as(clerk, (url, init) => {
        calls.push(init.method);
        return fetch(url, init);
      });

      await forge.pull(pull);
      expect(await forge.merge(pull)).toEqual({ is: "merged" });

      expect(calls).toEqual(["GET", "POST"]);
      expect((await admin("GET", `/repos/${own.name}/git/commits/main`)).parents).toHaveLength(1);
      await expect(own.tip(page.branch)).rejects.toThrow("has no branch");
      expect(await forge.merge(pull)).toEqual({ is: "merged" });
    });

    test("Gitea itself refuses a head that moved after the last read", async () => {
      const { page, pull, path } = await open();
      const forge = as(clerk, async (url, init) => {
        if (init.method === "POST") {
          await repo.commit(page.branch, { unreviewed: "x" });
          await eventually(async () => expect((await admin("GET", path)).mergeable).toBe(true));
        }
        return fetch(url, init);
      });

      expect(await forge.merge(pull)).toEqual({ is: "changed" });
      expect((await page.view()).state).toBe("open");
    });

    test("where only a fast-forward is allowed, a diverged branch is behind", async () => {
      const own = await createRepo({
        allow_fast_forward_only_merge: true,
        allow_merge_commits: false,
        allow_squash_merge: false,
        allow_rebase: false,
        allow_rebase_explicit: false,
      });
      const root = await own.tip("main");
      await own.commit("main", { ahead: "x" });
      const { pull } = await open(own, root);

      await eventually(async () => expect(await as(clerk).merge(pull)).toEqual({ is: "behind" }));
    });

    test("repositories are found in a private organisation, less the archived ones", async () => {
      const own = await createRepo();
      const [owner] = own.name.split("/");
      await admin("PATCH", `/orgs/${owner}`, { visibility: "private" });
      expect(await as(clerk).repositories(owner)).toEqual([own.name]);

      await admin("PATCH", `/repos/${own.name}`, { archived: true });
      expect(await as(clerk).repositories(owner)).toEqual([]);
    });
  });

  test("a file's path cannot lead to another endpoint", async () => {
    await expect(as(clerk).file(repo.name, null, "../../../../user")).rejects.toThrow("not a name");
  });
});
