import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { gatherAnswers } from "./answers.ts";
import { openTerminal } from "./prompts.ts";

/** Types the next of `keys` at each prompt. */
function typing(...keys) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  let shown = "";
  output.on("data", (text) => {
    shown += text;
    if (String(text).endsWith(": ")) setImmediate(() => input.write(keys.shift()));
  });
  return { terminal: openTerminal(input, output), shown: () => shown };
}

test("it asks again after a wrong answer, takes defaults, and shows no secret", async () => {
  const lines = ["example.com", "https://example.com", "acme/*", "hiaku", "haiku", "", "", "dummy-key"];
  const { terminal, shown } = typing(...lines.map((line) => `${line}\r`));

  const { values } = await gatherAnswers({ prefix: "council-" }, {}, terminal);

  expect(values).toEqual({
    TIME_FORGE_URL: "https://example.com",
    TIME_REPOS: "acme/*",
    TIME_REVIEW: "haiku",
    TIME_REVIEW_TIEBREAK: "none",
    TIME_WEBHOOK_URL: "none",
    ANTHROPIC_API_KEY: "dummy-key",
  });
  expect(shown()).toContain('Did you mean "haiku"?');
  expect(shown()).not.toContain("dummy-key");
});

test.each(["\u0003", "\u0004"])("%j at a prompt stops it", async (key) => {
  await expect(typing(key).terminal.askSecret("Password")).rejects.toThrow("Nothing was changed");
});

test("only a yes confirms", async () => {
  const { terminal } = typing("\r", "Y\r");
  expect([await terminal.confirm("Go?"), await terminal.confirm("Go?")]).toEqual([false, true]);
});
