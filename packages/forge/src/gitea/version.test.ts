import { expect, test } from "vitest";
import { parseGiteaVersion } from "./version.ts";

test.each([
  ["1.25.5", "gitea", "1.25.5", 25],
  ["1.26.0+dev-12-gabcdef0", "gitea", "1.26.0", 26],
  ["7.0.0+gitea-1.22.0", "forgejo", "7.0.0", 22],
  ["11.0.1-87-5e379c9+gitea-1.22.0", "forgejo", "11.0.1", 22],
])("%s is %s %s", (text, product, version, minor) => {
  expect(parseGiteaVersion(text)).toEqual({ product, version, api: { major: 1, minor } });
});

test("a build without a number has no version", () => {
  expect(parseGiteaVersion("development")).toBeNull();
});
