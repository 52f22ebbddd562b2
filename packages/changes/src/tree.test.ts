import { expect, test } from "vitest";
import { createOrigin } from "./fixtures/origin.ts";

function openTree() {
  const origin = createOrigin();
  const commit = origin.commit([], {
    "src/café\n.ts": "one\nneedle é\n",
    "src/deep/a.ts": "needle\nneedle\n",
    "-n": `${"x".repeat(9_000)}--far${"x".repeat(9_000)}\n`,
    link: { mode: "120000", content: "src" },
    sub: { mode: "160000", content: "1".repeat(40) },
  });
  return origin.repository.tree(commit);
}

test("a tree gives its own files and nothing else, and follows no link", async () => {
  const tree = openTree();
  expect(await tree.read("./src/café\n.ts")).toBe("one\nneedle é\n");
  expect(await tree.read("link")).toBe("src");
  for (const path of [
    "",
    "src",
    "sub",
    "sub/sub",
    "link/deep/a.ts",
    "../HEAD",
    "/HEAD",
    "src/*",
    ":(top)link",
    "a\0b",
  ]) {
    expect(await tree.read(path), path).toBeNull();
  }
  expect(await tree.list("")).toEqual(["-n", "link", "src/", "sub"]);
  expect(await tree.list("src/")).toEqual(["café\n.ts", "deep/"]);
  for (const folder of ["..", "link", "sub", "missing", "-n"]) expect(await tree.list(folder), folder).toEqual([]);
});

test("a search is for plain text, and is bounded", async () => {
  const tree = openTree();
  expect(await tree.search("needle", null, 2)).toEqual(["src/café\n.ts:2:needle é", "src/deep/a.ts:1:needle"]);
  expect(await tree.search("needle", "src/deep", 9)).toHaveLength(2);
  expect(await tree.search("n.*e", null, 9)).toEqual([]);
  expect(await tree.search("needle", "..", 9)).toEqual([]);
  expect(await tree.search("--far", null, 9)).toEqual([expect.stringMatching(/^-n:1:…x{200}--farx{195}…$/)]);
});
