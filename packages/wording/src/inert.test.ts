import { hasMarker, readCommand } from "@council/rules";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hostileText } from "./fixtures/hostile.ts";
import { inert, inertBlock } from "./inert.ts";

const hostile = hostileText("everyone", "https://forge.invalid/owner/name/issues/1");

test("ordinary prose, lists and code are left as they are", () => {
  const line = "The `@cached` call in load_user() doesn't check `a < b && c[0]` (see src/a.ts:12).";
  const block = `${line}\n\n- one \`a || b\`\n1. two\n\n\`\`\`\nif (a) { @b #1 <c> }\n\`\`\``;
  expect(inert(line)).toBe(line);
  expect(inertBlock(block)).toBe(block);
});

test("mentions, references, addresses and HTML are broken up", () => {
  const text = "@everyone Closes #1 GH-2 ![a](https://a.invalid/x.png) <img>";
  expect(inert(text).replaceAll("\u200B", "^")).toBe(
    "@^everyone Closes #^1 GH-^2 ![a]^(https:^//a.invalid/x.png) &lt;img&gt;",
  );
});

test("an open fence is closed, and loses its language", () => {
  expect(inertBlock("  ~~~suggestion\n  a\n  ```")).toBe("````\na\n```\n````");
});

test("no text, in code or out of it, becomes a marker or a command", () => {
  const property = fc.property(hostile, fc.constantFrom(inert, inertBlock), (text, render) => {
    const body = render(text);
    expect(body).not.toMatch(/<!--\s*time|`{80}|[\0\r]/);
    expect([hasMarker(body), readCommand({ body })]).toEqual([false, null]);
  });
  fc.assert(property, { seed: 1, numRuns: 2_000 });
});

test("a line has no break and no bare bar", () => {
  const property = fc.property(hostile, (text) => !/\n|(?<!\\)\|/.test(inert(text)));
  fc.assert(property, { seed: 1, numRuns: 1_000 });
});
