import { parseDotEnv } from "@council/config";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withValues } from "./dot-env.ts";

test("a value changes where it stands, and every other line stays", () => {
  const text = '# mine\r\nexport time_token = "old" # the clerk\r\nNOTE="a\r\nTIME_TOKEN=b"\r\nLAST=1';

  expect(withValues(text, { TIME_TOKEN: "new", TIME_REVIEW: "haiku, codex" })).toBe(
    "# mine\r\nexport TIME_TOKEN=new # the clerk\r\nNOTE=\"a\r\nTIME_TOKEN=b\"\r\nLAST=1\r\nTIME_REVIEW='haiku, codex'\r\n",
  );
});

test("what is written is what is read back", () => {
  const value = fc.stringMatching(/^[ -&(-~]*$/);
  fc.assert(
    fc.property(value, value, (first, second) => {
      const text = withValues(withValues("B=kept\n", { A: first, C: first }), { A: second });
      expect(parseDotEnv(text)).toEqual({ A: second, B: "kept", C: first });
    }),
    { seed: 1 },
  );
});
