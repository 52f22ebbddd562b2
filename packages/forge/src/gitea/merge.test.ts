import { expect, test } from "vitest";
import { ForgeError } from "../forge.ts";
import { meaningOf } from "./merge.ts";

test.each([
  [405, "Please try again later", "busy"],
  [405, "Not all required status checks successful", "busy"],
  [405, "not allowed to merge [reason: The head branch is behind the base branch]", "behind"],
  [405, "User not allowed to merge PR", "refused"],
  [409, "head out of date", "changed"],
  [409, "merge push out of date", "busy"],
  [409, "PushRejected with remote message: error: cannot lock ref 'refs/heads/main'", "busy"],
  [409, "PushRejected with remote message: our hook dislikes the requested changes", "refused"],
  [409, 'Unknown error: {"Style":"merge","StdOut":"CONFLICT in try again.txt"}', "refused"],
  [500, "", "busy"],
])("%i %s means %s", (status, words, meaning) => {
  const refusal = new ForgeError(`POST /api/v1/repos/a/b/pulls/1/merge: ${status} ${words}`.trim(), status);

  expect(meaningOf(refusal).is).toBe(meaning);
});
