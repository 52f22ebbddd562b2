import { expect, test } from "vitest";
import { githubInspector } from "./inspect.ts";

// The stand-in has no classic tokens, whose scopes come in a header.
test.each([
  ["repo, workflow", []],
  ["repo:status, read:org", ["repo"]],
  ["", ["repo"]],
  [undefined, null],
])("a token with the scopes %j lacks %j", async (scopes, missing) => {
  const fetch = async () => Response.json({}, { headers: scopes === undefined ? {} : { "x-oauth-scopes": scopes } });
  const inspector = githubInspector({
    url: "http://127.0.0.1:9",
    credential: { kind: "token", token: "ghp_dummy" },
    fetch,
  });

  expect(await inspector.missingRights("clerk", ["acme"])).toEqual(missing);
});
