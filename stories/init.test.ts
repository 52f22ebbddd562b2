import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { giteaLab } from "@council/testkit";
import { describeWith, sharedGitea, uniqueName } from "@council/testkit/availability";
import { startFaultProxy } from "@council/testkit/fault-proxy";
import { giteaApi } from "@council/testkit/gitea-api";
import { describe, expect, onTestFinished, test } from "vitest";
import { adminApi, operator } from "./operator.ts";

describeWith(["gitea"], "council init with a Gitea admin", () => {
  function setting(url = sharedGitea().url) {
    const gitea = sharedGitea();
    const [owner, prefix, me] = [uniqueName("acme"), `${uniqueName("c")}-`, operator()];
    const flags = ["--forge-url", url, "--review", "haiku", "--prefix", prefix, "--admin", gitea.admin.login];
    const init = (...more) =>
      me.run(["init", ...flags, "--admin-password-stdin", ...more], { input: `${gitea.admin.password}\n` });
    const as = (name) => giteaApi(gitea.url, `token ${me.saved()[name]}`);
    return { gitea, owner, prefix, me, init, as, lab: giteaLab(gitea), admin: adminApi(gitea) };
  }

  test("an organisation gets the least rights, on future repositories too, and a second run changes nothing", async () => {
    const { gitea, owner, prefix, me, init, as, lab, admin } = setting();
    await lab.createRepo(`${owner}/shop`);
    writeFileSync(me.file, "# mine\nTIME_DAILY_USD=3 # enough\n", { mode: 0o644 });

    const first = await init("--repos", `${owner}/*`, "--yes");

    expect(first.exitCode, first.all).toBe(0);
    expect(first.stdout).toContain("TIME_REQUIRE_CHECKS=off");
    expect(first.stdout).toContain("ALLOWED_HOST_LIST = external, loopback");
    const text = readFileSync(me.file, "utf8");
    expect(text).toMatch(/^# mine\nTIME_DAILY_USD=3 # enough\n/);
    expect(statSync(me.file).mode & 0o777).toBe(0o600);
    expect(text + first.all).not.toContain(gitea.admin.password);
    for (const name of ["TIME_TOKEN", "TIME_SEAT_HAIKU", "TIME_WEBHOOK_SECRET", "TIME_BOARD_PASSWORD"]) {
      expect(me.saved()[name]).toMatch(/^[0-9a-f]{40,}$/);
      expect(first.all).not.toContain(me.saved()[name]);
    }
    const basic = giteaApi(gitea.url, `Basic ${btoa(`${gitea.admin.login}:${gitea.admin.password}`)}`);
    const [token] = await basic("GET", `/users/${prefix}haiku/tokens`);
    expect(token.scopes.toSorted()).toEqual(["read:user", "write:repository"]);
    await admin("POST", `/orgs/${owner}/repos`, { name: "later", private: true });
    const rights = async (name) => (await as(name)("GET", `/repos/${owner}/later`)).permissions;
    expect(await rights("TIME_TOKEN")).toEqual({ admin: false, push: true, pull: true });
    expect(await rights("TIME_SEAT_HAIKU")).toEqual({ admin: false, push: false, pull: true });
    const hooks = await admin("GET", `/orgs/${owner}/hooks`);
    expect(hooks).toMatchObject([{ active: true, config: { url: "http://127.0.0.1:8377/webhook" } }]);

    const second = await init();

    expect(second.exitCode, second.all).toBe(0);
    expect(readFileSync(me.file, "utf8")).toBe(text);
    expect(await admin("GET", `/orgs/${owner}/hooks`)).toMatchObject([{ id: hooks[0].id }]);
  });

  test("the plan counts the pull requests to review, and nothing happens without a yes", async () => {
    const { owner, prefix, me, init, lab, admin } = setting();
    const repo = await lab.createRepo(`${owner}/shop`);
    const [author, stranger] = await Promise.all(
      ["author", "stranger"].map((name) => lab.createUser(uniqueName(name), "person")),
    );
    await repo.grant(author, "write");
    await repo.grant(stranger, "read");
    for (const [branch, by, title] of [
      ["ready", author, "Ready"],
      ["draft", author, "WIP: not yet"],
      ["outside", stranger, "Hello"],
    ]) {
      await repo.commit(branch, { [branch]: "x\n" });
      await repo.openPull(by, { branch, title });
    }

    const asked = await init("--repos", repo.name);

    expect(asked.stdout).toContain("will review, and may merge: 1 of 3.");
    expect(asked.stdout).toContain(`Create the account ${prefix}clerk`);
    expect([asked.exitCode, asked.stderr]).toEqual([
      1,
      "council: Nothing was changed. Add --yes to carry out this plan.",
    ]);
    expect((await init("--repos", repo.name, "--dry-run", "--yes")).exitCode).toBe(0);
    expect(existsSync(me.file)).toBe(false);
    await expect(admin("GET", `/users/${prefix}clerk`)).rejects.toThrow("404");
    expect(await admin("GET", `/repos/${repo.name}/hooks`)).toEqual([]);
  });

  test("an account that it did not create is taken over only when it is named", async () => {
    const { owner, prefix, me, init, as, lab } = setting();
    await lab.createRepo(`${owner}/shop`);
    const other = await lab.createUser(`${prefix}haiku`, "person");

    const refused = await init("--repos", `${owner}/shop`, "--yes");

    expect(refused.exitCode).toBe(1);
    expect(refused.stderr).toContain(`--adopt ${other.login}`);
    expect(existsSync(me.file)).toBe(false);
    expect((await init("--repos", `${owner}/shop`, "--yes", "--adopt", other.login)).exitCode).toBe(0);
    expect((await as("TIME_SEAT_HAIKU")("GET", "/user")).id).toBe(other.id);
  });

  test("a user's repositories are granted one by one, and the webhook is moved or renewed but never doubled", async () => {
    const { owner, prefix, me, init, as, lab, admin } = setting();
    await lab.createUser(owner, "person");
    await admin("POST", `/admin/users/${owner}/repos`, { name: "empty", private: true });
    const hooks = () => admin("GET", `/repos/${owner}/empty/hooks`);
    expect((await init("--repos", `${owner}/*`, "--yes")).stdout).toContain(`when ${owner} has a new repository`);
    await admin("PUT", `/repos/${owner}/empty/collaborators/${prefix}haiku`, { permission: "write" });

    await init("--webhook-url", "https://council.example.com/", "--yes");

    const moved = await hooks();
    expect(moved).toMatchObject([{ config: { url: "https://council.example.com/webhook" } }]);
    expect((await as("TIME_SEAT_HAIKU")("GET", `/repos/${owner}/empty`)).permissions.push).toBe(true);

    const lost = as("TIME_TOKEN");
    rmSync(me.file);
    await init("--repos", `${owner}/*`, "--webhook-url", "https://council.example.com", "--yes");

    expect((await hooks()).map(({ id }) => id === moved[0].id)).toEqual([false]);
    await expect(lost("GET", "/user")).rejects.toThrow("401");
    expect((await as("TIME_TOKEN")("GET", "/user")).login).toBe(`${prefix}clerk`);
  });

  test("runs that lose the answer to one write after another end with one of everything", async () => {
    const losses = [/haiku\/tokens$/, /teams$/, /hooks$/];
    const proxy = await startFaultProxy(sharedGitea().url, async ({ method, path }, forward) => {
      const answer = await forward();
      return method === "POST" && losses[0]?.test(path) && losses.shift() ? "lost" : answer;
    });
    onTestFinished(proxy.stop);
    const { owner, me, init, as, lab, admin } = setting(proxy.url);
    await lab.createRepo(`${owner}/shop`);

    const died = await init("--repos", `${owner}/*`, "--yes");
    const { TIME_TOKEN } = me.saved();
    const codes = [];
    for (let run = 0; run < 3; run++) codes.push((await init("--yes")).exitCode);

    expect(died.stderr).toContain("run council init again");
    expect(codes).toEqual([1, 1, 0]);
    expect(me.saved().TIME_TOKEN).toBe(TIME_TOKEN);
    expect((await as("TIME_SEAT_HAIKU")("GET", `/repos/${owner}/shop`)).permissions.pull).toBe(true);
    expect(await admin("GET", `/orgs/${owner}/hooks`)).toHaveLength(1);
    expect(await admin("GET", `/orgs/${owner}/teams`)).toHaveLength(3);
  });

  test("a wrong password or repository is named, with no stack trace", async () => {
    const { gitea, me, init } = setting();
    const flags = ["--forge-url", gitea.url, "--repos", "a/b", "--admin", gitea.admin.login];

    const [password, none, repository] = await Promise.all([
      me.run(["init", ...flags], { env: { COUNCIL_ADMIN_PASSWORD: "wrong" } }),
      me.run(["init", ...flags]),
      init("--repos", "nobody/nothing"),
    ]);

    expect(password.stderr).toMatch(/^council: The forge did not let operator in [^\n]*$/);
    expect(none.stderr).toMatch(/^council: --admin needs a password[^\n]*$/);
    expect(repository.stderr).toMatch(/^council: TIME_REPOS names nobody\/nothing[^\n]*$/);
  });
});

describe("council init without an admin", () => {
  const FORGE = ["--forge-url", "http://127.0.0.1:9/git/", "--repos", "acme/*, me/blog", "--yes"];

  test("with no terminal it names the flags that it needs", async () => {
    const { exitCode, stderr } = await operator().run(["init"]);

    expect(exitCode).toBe(1);
    expect(stderr).toContain("Give --forge-url and --repos");
  });

  test("on Gitea it prints the steps, and saves what it knows", async () => {
    const me = operator();

    const { stdout } = await me.run(["init", ...FORGE, "--key", "VENICE_API_KEY=dummy#1"]);

    expect(stdout).toContain("http://127.0.0.1:9/git/user/settings/applications with write:repository, read:user.");
    expect(stdout).toContain(
      "http://127.0.0.1:9/git/org/acme/settings/hooks and http://127.0.0.1:9/git/me/blog/settings/hooks",
    );
    expect(stdout).toContain("Put the token in .env as TIME_SEAT_KIMI.");
    expect(stdout).toContain("Put ANTHROPIC_API_KEY, CODEX_API_KEY in .env.");
    expect(me.saved()).toMatchObject({ TIME_REVIEW: "claude:haiku, codex", VENICE_API_KEY: "dummy#1" });
  });

  test("on GitHub it prints each App's form, filled in", async () => {
    const { stdout } = await operator().run(["init", ...FORGE, "--forge", "github", "--review", "opus"]);

    expect(stdout).toMatch(/settings\/apps\/new\?name=acme-council-clerk&.*contents=write/);
    expect(stdout).toMatch(/settings\/apps\/new\?name=acme-council-opus&.*contents=read/);
    expect(stdout).toContain("TIME_SEAT_OPUS_APP_ID");
    expect(stdout).toContain("Check runs and Check suites");
  });
});
