import { expect, test } from "vitest";
import { createOrigin, numbered } from "./fixtures/origin.ts";

test.for(["sha1", "sha256"])("a change runs from the merge base, in a %s repository", async (hash) => {
  const origin = createOrigin(hash);
  const start = origin.commit([], { CODEOWNERS: "* @maintainer\n" });
  const tip = origin.commit(start, { "base.ts": "1\n" });
  const head = origin.commit(start, { CODEOWNERS: null, "café\n.txt": "* @maintainer\n" });
  const { repository } = origin;

  expect(await repository.outline(head, tip)).toEqual({ mergeBase: start, paths: ["CODEOWNERS", "café\n.txt"] });
  expect(await origin.change(tip, head)).toMatchObject({ mergeBase: start, head, files: [{ oldPath: "CODEOWNERS" }] });
  expect((await origin.change(tip, start)).files).toEqual([]);
  expect(await repository.parents(origin.commit([head, tip], {}))).toEqual([head, tip]);
  expect(await repository.parents(start)).toEqual([]);
  expect([await repository.isAncestor(start, head), await repository.isAncestor(tip, head)]).toEqual([true, false]);

  const unrelated = origin.commit([], { a: "1\n" });
  expect(await origin.change(tip, unrelated)).toMatchObject({ mergeBase: tip, files: [{ path: "a", added: 1 }] });
  expect((await repository.outline(unrelated, tip)).paths).toEqual(["a"]);
});

test.for([
  ["as it was", numbered(40)],
  ["with edits", numbered(40, { 35: "the base's own" })],
])("an edit to a file that the base has moved %s also touches its new name", async ([, moved]) => {
  const origin = createOrigin();
  const start = origin.commit([], { "ci.yml": numbered(40), other: "1\n" });
  const tip = origin.commit(start, { "ci.yml": null, ".github/workflows/ci.yml": moved });
  const head = origin.commit(start, { "ci.yml": numbered(40, { 2: "evil()" }) });
  const pathsOf = async (commit) => (await origin.repository.outline(commit, tip)).paths;

  const merged = origin.git("merge-tree", "--write-tree", tip, head);
  expect(origin.git("diff-tree", "-r", "--name-only", tip, merged)).toBe(".github/workflows/ci.yml");
  expect(await pathsOf(head)).toEqual(["ci.yml", ".github/workflows/ci.yml"]);
  expect(await pathsOf(origin.commit(start, { other: "2\n", [tip]: "named like a commit\n" }))).toEqual([tip, "other"]);
  expect(await pathsOf(start)).toEqual([]);
});

function crissCross() {
  const origin = createOrigin();
  const start = origin.commit([], { left: "weak\n", right: "weak\n" });
  const [left, right] = [origin.commit(start, { left: "fixed\n" }), origin.commit(start, { right: "fixed\n" })];
  const tip = origin.commit([left, right], { right: "fixed\n" });
  // Against either merge base alone, one of the two undone fixes is no change at all.
  const head = origin.commit([right, left], { right: "weak\n" });
  return { origin, tip, head };
}

test("with two merge bases, the change is what the merge would land", async () => {
  const { origin, tip, head } = crissCross();

  const change = await origin.change(tip, head);

  expect(change.files.map((file) => file.hunks[0].lines)).toEqual([
    ["-fixed", "+weak"],
    ["-fixed", "+weak"],
  ]);
  expect(await origin.repository.outline(head, tip)).toEqual({ mergeBase: tip, paths: ["left", "right"] });
  expect(
    await origin.repository.changeSince(change, await origin.change(tip, origin.commit(head, { a: "1\n" }))),
  ).toBeNull();
});

test("with two merge bases and a conflict, nothing is offered for review and the outline leaves nothing out", async () => {
  const { origin, tip, head } = crissCross();
  const baseTip = origin.commit(tip, { left: "fixed again\n" });

  expect(await origin.repository.change({ head, baseTip, ignored: [] })).toMatchObject({
    why: expect.stringMatching(/conflicts/),
  });
  expect((await origin.repository.outline(head, baseTip)).paths.sort()).toEqual(["left", "right"]);
});
