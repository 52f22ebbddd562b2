import { execFileSync } from "node:child_process";
import { appendFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createOrigin, environment } from "./fixtures/origin.ts";
import { GitError, openLocalRepository } from "./index.ts";

test("a checkout is reviewed like a pull request, whatever its settings, and is left as it was", async () => {
  const origin = createOrigin();
  const start = origin.commit([], { ".gitattributes": "dist/* linguist-generated\n", "src/a.ts": "1\n\n" });
  const tip = origin.commit(start, { other: "1\n" });
  const first = origin.commit(start, { ".gitattributes": "* -diff\n", "dist/a": "1\n" }, "Add a thing\n\nBecause.");
  const head = origin.commit(first, { "src/a.ts": "2\n\n" }, "Fix it");
  const rebased = origin.commit(tip, { ".gitattributes": "* -diff\n", "dist/a": "1\n" });
  origin.git("update-ref", "refs/heads/main", tip);
  const dir = join(origin.root, "checkout");
  execFileSync("git", ["clone", "--quiet", origin.gitDir, dir], { env: environment });
  execFileSync("git", ["checkout", "--quiet", head], { cwd: dir, env: environment });
  appendFileSync(join(dir, ".git/config"), "[diff]\nexternal = false\nsuppressBlankEmpty\n[color]\nui = always\n");
  const listing = () => readdirSync(dir, { recursive: true }).map((name) => [name, statSync(join(dir, name)).ino]);
  const before = listing();

  const local = await openLocalRepository({ dir: join(dir, "src"), environment });
  const { change } = await local.change({ head, baseTip: tip, ignored: [] });

  expect(change.files).toEqual((await origin.change(tip, head)).files);
  expect(await local.changeSince({ mergeBase: start, head: first }, await origin.change(tip, rebased))).toEqual([]);
  expect(await local.tree(head).read("src/a.ts")).toBe("2\n\n");
  expect(await local.tree(head).search("2", null, 9)).toEqual(["src/a.ts:1:2"]);
  expect(await local.defaultBase()).toBe("origin/main");
  expect(await Promise.all(["HEAD", "origin/main", "nowhere", "--all"].map(local.resolve))).toEqual([
    head,
    tip,
    null,
    null,
  ]);
  expect(await local.describe(tip, head)).toEqual({ title: "Add a thing", description: "Because.\n\nFix it" });
  expect(await local.hasUncommitted()).toBe(false);
  expect(listing()).toEqual(before);
  writeFileSync(join(dir, "new.ts"), "");
  expect(await local.hasUncommitted()).toBe(true);
});

test("a folder outside any checkout, or a missing git, is a readable error", async () => {
  const { root } = createOrigin();
  await expect(openLocalRepository({ dir: root, environment })).rejects.toThrow(/not a git repository/);
  await expect(openLocalRepository({ dir: root, environment: { PATH: root } })).rejects.toThrow(GitError);
});
