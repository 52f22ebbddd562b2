import { memoryTree, TEST_SECRET, testHooks } from "@council/testkit/model-seats";
import { expect, test } from "vitest";
import { MOST_TOOL_CALLS } from "./limits.ts";
import { openToolbox, TOOLS_SPENT } from "./tools.ts";

const long = Array.from({ length: 5_000 }, (_, index) => `line ${index + 1} of a long file`).join("\n");
const tree = memoryTree({ "long.txt": long, "edge.txt": `${"x".repeat(990)}${TEST_SECRET}` });
const open = (bytes = 96_000) => openToolbox(tree, [], bytes, testHooks().redact);

test("a long file comes in numbered pages", async () => {
  const toolbox = open();
  const [, next] = /from=(\d+)/.exec(await toolbox.run("read_file", { path: "./long.txt" }));
  expect((await toolbox.run("read_file", { path: "long.txt", from: next })).split("\n")[1]).toBe(
    `${next}\tline ${next} of a long file`,
  );
});

test("results stop at the allowance of bytes", async () => {
  const toolbox = open(20_000);
  let shown = "";
  while (!toolbox.isSpent()) shown += await toolbox.run("read_file", { path: "long.txt" });
  expect(shown.length).toBeLessThan(21_500);
  expect(await toolbox.run("list", { path: "" })).toBe(TOOLS_SPENT);
});

test("and at the allowance of calls", async () => {
  const toolbox = open();
  for (let call = 0; call < MOST_TOOL_CALLS; call += 1)
    expect(await toolbox.run("list", { path: "." })).toContain("long.txt");
  expect(await toolbox.run("list", { path: "." })).toBe(TOOLS_SPENT);
});

test.each([
  ["read_file", { path: "/etc/passwd" }, "relative to the repository"],
  ["list", { path: "src/../.." }, "relative to the repository"],
  ["read_file", { path: "missing.txt" }, "Nothing found"],
  ["search", { text: "" }, "Nothing found"],
  ["read_file", undefined, "failed"],
  ["shell", {}, "no such tool"],
])("%s with %j is answered in words", async (name, input, words) => {
  expect(await open().run(name, input)).toContain(words);
});

test("a secret is removed before its line is cut", async () => {
  expect(await open().run("read_file", { path: "edge.txt" })).not.toContain(TEST_SECRET.slice(0, 6));
});
