import { expect, test } from "vitest";
import { createOrigin, numbered, PNG } from "./fixtures/origin.ts";

const changedLines = (file) => file.hunks.flatMap((hunk) => hunk.lines).filter((line) => line[0] !== " ");

async function since(start, first, moved, second) {
  const origin = createOrigin();
  const base = origin.commit([], start);
  const tip = moved ? origin.commit(base, moved) : base;
  const earlier = { mergeBase: base, head: origin.commit(base, first) };
  return origin.repository.changeSince(earlier, await origin.change(tip, origin.commit(tip, second)));
}

test("after a rebase and a fix-up, only the fix-up is left, at the new head's line numbers", async () => {
  const files = await since(
    { a: numbered(60) },
    { a: numbered(60, { 20: "first" }), b: "b\n" },
    { a: `top\n${numbered(60)}`, other: "the base's own\n" },
    { a: `top\n${numbered(60, { 20: "first", 50: "fix" })}`, b: "b\n" },
  );
  expect(files.map(changedLines)).toEqual([["-line 50", "+fix"]]);
  expect(files[0].hunks[0].newStart).toBe(48);
});

test.for([null, { other: "1\n" }])("a dropped file, a mode, a picture and a lock all show", async (moved) => {
  const files = await since(
    { guard: "off\n", "yarn.lock": "1\n" },
    { guard: "on\n", added: "1\n", run: "go\n", "a.png": PNG, "yarn.lock": "2\n" },
    moved,
    {
      run: { mode: "100755", content: "go\n" },
      "a.png": Buffer.from(PNG).fill(1, 99),
      "yarn.lock": "3\n",
      code: "1\n",
    },
  );
  expect(files.map((file) => `${file.path} ${file.status} ${file.treatment}`)).toEqual([
    "a.png modified binary",
    "added deleted text",
    "code added text",
    "guard modified text",
    "run modified text",
    "yarn.lock modified lock",
  ]);
});

test("a file that was summarised and has moved into the open is shown whole", async () => {
  const start = { ".gitattributes": "dist/** linguist-generated\n" };
  const files = await since(start, { a: "1\n", "dist/x.js": "evil()\n" }, null, { a: "1\n", "src/x.js": "evil()\n" });
  expect(changedLines(files.find((file) => file.path === "src/x.js"))).toEqual(["+evil()"]);
});

test("there is no answer after a conflict, or when a lock that went unread is now all there is", async () => {
  expect(await since({ a: "1\n" }, { a: "2\n" }, { a: "3\n" }, { a: "4\n" })).toBeNull();
  expect(
    await since({ "yarn.lock": "1\n" }, { "yarn.lock": "2\n", a: "1\n" }, null, { "yarn.lock": "2\n" }),
  ).toBeNull();
});

test("there is no answer when the earlier head is gone, or the branch moved to an older base", async () => {
  const origin = createOrigin();
  const start = origin.commit([], {});
  const tip = origin.commit(start, { a: "1\n" });
  const change = await origin.change(tip, origin.commit(start, { b: "1\n" }));

  expect(await origin.repository.changeSince({ mergeBase: start, head: "1".repeat(40) }, change)).toBeNull();
  expect(
    await origin.repository.changeSince({ mergeBase: tip, head: origin.commit(tip, { b: "2\n" }) }, change),
  ).toBeNull();
});
