import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { labGit } from "./lab-git.ts";
import { scratchFolder } from "./programs-lifetime.ts";

async function remote() {
  const folder = await scratchFolder(tmpdir(), "remote");
  onTestFinished(folder.remove);
  const read = (...args) => execFileSync("git", args, { cwd: folder.path, env: { PATH: process.env.PATH } });
  read("init", "--quiet", "--bare", "--initial-branch=main");
  const git = await labGit({ url: folder.path });
  const root = await git.commit("main", { "README.md": "hello\n" });
  const paths = (ref) => read("ls-tree", "-rz", "--name-only", ref).toString().split("\0").filter(Boolean);
  return { url: folder.path, git, root, read, paths };
}

test("a commit adds and deletes files, whatever their names and bytes", async () => {
  const { git, read, paths } = await remote();
  const odd = 'a "b"\\c\né.bin';

  const sha = await git.commit("topic", { [odd]: Uint8Array.of(0, 0xe9), "README.md": null });

  expect(await git.tip("topic")).toBe(sha);
  expect(paths(sha)).toEqual([odd]);
  expect([...read("show", `${sha}:${odd}`)]).toEqual([0, 0xe9]);
});

test("overlapping commits all land, in order on one branch", async () => {
  const { git, paths } = await remote();

  await Promise.all(["a", "b", "c"].flatMap((branch) => ["1", "2"].map((file) => git.commit(branch, { [file]: "x" }))));

  expect(["a", "b", "c"].map(paths)).toEqual(Array(3).fill(["1", "2", "README.md"]));
});

test("a commit builds on what somebody else pushed; `from` and `reset` force", async () => {
  const { url, git, root, paths } = await remote();
  await (await labGit({ url })).commit("topic", { theirs: "x" });

  const ours = await git.commit("topic", { ours: "x" });
  expect(paths("topic")).toEqual(["README.md", "ours", "theirs"]);

  expect(await git.commit("topic", {}, { from: "main" })).not.toBe(root);
  expect(paths("topic")).toEqual(["README.md"]);

  await git.reset("topic", ours);
  expect(await git.tip("topic")).toBe(ours);
});
