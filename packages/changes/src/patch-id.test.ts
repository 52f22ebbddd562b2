import { expect, test } from "vitest";
import { createOrigin, numbered, PNG } from "./fixtures/origin.ts";

test("a rebase, an empty commit and the ignored globs leave the id alone", async () => {
  const origin = createOrigin();
  const base = origin.commit([], { a: numbered(40), "yarn.lock": numbered(40) });
  const patch = (top) => ({
    a: top + numbered(40, { 20: "new" }),
    "yarn.lock": top + numbered(40, { 30: "new" }),
    "a.png": PNG,
  });
  const head = origin.commit(base, patch(""));
  const tip = origin.commit(base, { a: `top\n${numbered(40)}`, "yarn.lock": `top\n${numbered(40)}`, other: "1\n" });

  const changes = await Promise.all([
    origin.change(base, head),
    origin.change(base, head, ["a"]),
    origin.change(tip, origin.commit(head, {})),
    origin.change(tip, origin.commit(tip, patch("top\n"))),
  ]);

  expect(new Set(changes.map((change) => change.patchId)).size).toBe(1);
});

test("any other byte, name, mode or place gives another id", async () => {
  const origin = createOrigin();
  const block = "a\nb\nc\nd\ne\nf\n";
  const edited = "a\nb\nc\nnew\nd\ne\nf\n";
  const base = origin.commit([], { a: "1\n", "yarn.lock": "1\n", twice: block + block + block, m: "same\n" });
  const variants = [
    ...["x\n", "x \n", " x\n", "\tx\n", "x\r\n", "x", "x\n\n", "x\0\n", "x␀\n"].map((a) => ({ a })),
    ...["\xE8\n", "\xE9\n"].flatMap((text) => [
      { a: Buffer.from(text, "latin1") },
      { [`"\\${text.charCodeAt(0).toString(8)}"`]: "" },
    ]),
    ...["2\n", "3\n"].map((lock) => ({ a: "x\n", "yarn.lock": lock })),
    ...[PNG, Buffer.from(PNG).fill(1, 900, 901)].map((png) => ({ "a.png": png })),
    ...["100755", "120000"].map((mode) => ({ a: { mode, content: "x\n" } })),
    ...["1", "2"].map((digit) => ({ sub: { mode: "160000", content: digit.repeat(40) } })),
    ...["n", "o"].map((name) => ({ m: null, [name]: "same\n" })),
    ...[edited + block + block, block + edited + block, block + block + edited].map((twice) => ({ twice })),
    {},
  ];

  const changes = await Promise.all(variants.map((files) => origin.change(base, origin.commit(base, files))));

  expect(new Set(changes.map((change) => change.patchId)).size).toBe(variants.length);
});

test("a patch does not keep its id by moving to a copy of its context that the base added", async () => {
  const origin = createOrigin();
  const [block, edited] = ["1\n2\n3\n4\n5\n6\n", "1\n2\n3\nnew\n4\n5\n6\n"];
  const base = origin.commit([], { a: block });
  const tip = origin.commit(base, { a: block + block });

  const first = await origin.change(base, origin.commit(base, { a: edited }));
  const moved = await origin.change(tip, origin.commit(tip, { a: edited + block }));

  expect(moved.files).toEqual(first.files);
  expect(moved.patchId).not.toBe(first.patchId);
});
