import { generateKeyPairSync } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import * as config from "./index.ts";

function load(content, variables = {}) {
  const folder = mkdtempSync(join(tmpdir(), "council-config-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, ".env"), content);
  return config.loadEnvironment(variables, folder);
}

function settingsOf(content) {
  const environment = load(content);
  config.checkSpelling(environment);
  const { standing, tieBreak, quorum } = config.readBench(environment);
  return {
    forge: config.readForgeAddress(environment),
    clerk: config.readClerkCredential(environment),
    repos: config.readRepos(environment),
    seats: [standing.map(({ name }) => name), tieBreak?.name, quorum],
    policy: config.readPolicy(environment),
  };
}

const CLEAN = `TIME_FORGE_URL=https://example.com/git
TIME_TOKEN=abc123
TIME_REPOS=acme/*,me/blog
TIME_REVIEW=claude:haiku,codex
TIME_REVIEW_TIEBREAK=venice:kimi
TIME_REVIEW_QUORUM=2
TIME_PROTECTED=infra/**,*.{sql,tf}
TIME_AUTOMERGE=off
`;

describe(".env as people save it", () => {
  test("the clean file", () => {
    expect(settingsOf(CLEAN)).toEqual({
      forge: { kind: "gitea", url: "https://example.com/git" },
      clerk: { kind: "token", token: "abc123" },
      repos: ["acme/*", "me/blog"],
      seats: [["haiku", "terra"], "kimi", 2],
      policy: { trustedLogins: [], protectedPaths: ["infra/**", "*.{sql,tf}"], automerge: "off", requireChecks: "on" },
    });
  });

  test.each(
    Object.entries({
      "a byte-order mark": `\uFEFF${CLEAN}`,
      CRLF: CLEAN.replaceAll("\n", "\r\n"),
      "double quotes": CLEAN.replace(/=(.*)/g, '="$1"'),
      "single quotes": CLEAN.replace(/=(.*)/g, "='$1'"),
      "curly quotes": CLEAN.replace(/=(.*)/g, "=“$1”"),
      "quotes around each item": CLEAN.replace("infra/**,*.{sql,tf}", '"infra/**", "*.{sql,tf}"'),
      "export, spaces and comments": CLEAN.replace(/(.*)=(.*)/g, "# about $1\n  export $1 = $2  # why"),
      "lower-case names": CLEAN.replace(/.*=/g, (name) => name.toLowerCase()),
      "other letter case": CLEAN.replace("claude:haiku", "Claude : HAIKU")
        .replace("acme", "Acme")
        .replace("off", "OFF"),
      "trailing commas": CLEAN.replace(/codex|kimi|blog|off/g, "$&,"),
      "an address ending in /": CLEAN.replace("/git", "/git/"),
      "an address ending in /api/v1": CLEAN.replace("/git", "/git/api/v1/"),
      "an empty value": `${CLEAN}TIME_REQUIRE_CHECKS=\n`,
    }),
  )("with %s it gives the same", (_, text) => {
    expect(settingsOf(text)).toEqual(settingsOf(CLEAN));
  });

  test.each([
    ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le"), "Save it as UTF-8"],
    ["a # inside a value", `${CLEAN}TIME_BOARD_PASSWORD=ab#cd`, "TIME_BOARD_PASSWORD in .env has a #"],
    ["a # that starts a value", `${CLEAN}TIME_BOARD_PASSWORD=#abcd`, "TIME_BOARD_PASSWORD in .env has a #"],
    ["no equals sign", CLEAN.replace("=off", " off"), "Write it as TIME_AUTOMERGE=value"],
    ["another shell's words", CLEAN.replace("TIME_AUTO", "set TIME_AUTO"), "Write it as TIME_AUTOMERGE=value"],
    ["a misspelt name", CLEAN.replace("AUTOMERGE", "AUTO_MERGE"), "Did you mean TIME_AUTOMERGE?"],
    ["globs parted by semicolons", CLEAN.replace("**,", "**;"), "TIME_PROTECTED is not valid"],
    ["globs parted by spaces", CLEAN.replace("**,", "** "), "TIME_PROTECTED is not valid"],
    ["an address with no scheme", CLEAN.replace("https://", ""), "TIME_FORGE_URL is not valid"],
    ["an unknown seat", CLEAN.replace("haiku", "hiaku"), 'Did you mean "claude:haiku"?'],
    ["a seat under another provider", CLEAN.replace("claude:haiku", "claude:astra"), 'Did you mean "codex:astra"?'],
    ["a repeated seat", CLEAN.replace("codex", "haiku"), "names the seat haiku twice"],
    ["a tie-break that stands too", CLEAN.replace("venice:kimi", "terra"), "is in TIME_REVIEW too"],
  ])("with %s it names the cause", (_, text, cause) => {
    expect(() => settingsOf(text)).toThrow(cause);
  });

  test("the process's variables win, unless they are empty", () => {
    expect(load("A=file\nB=file", { A: '"process"', B: "" })).toEqual({ A: "process", B: "file" });
  });
});

describe("settings", () => {
  test("all faults come at once, and none repeats a value", () => {
    const environment = { TIME_DAILY_USD: "1,50", TIME_MONTHLY_USD: "secret" };
    expect(() => config.readCaps(environment)).toThrow(/^TIME_DAILY_USD is not valid.*\nTIME_MONTHLY_USD(?!.*secret)/);
  });

  test("none turns off the tie-break and the webhook", () => {
    expect(config.readBench({ TIME_REVIEW: "haiku", TIME_REVIEW_TIEBREAK: "None" }).tieBreak).toBeNull();
    expect(config.readWebhookUrl({ TIME_WEBHOOK_URL: "none" })).toBeNull();
  });

  test.each(["http://a:1/c", "http://a:1/c/", "http://a:1/c/webhook/"])("%s leads to the webhook route", (url) => {
    expect(config.readWebhookUrl({ TIME_WEBHOOK_URL: url })).toBe("http://a:1/c/webhook");
  });

  test("github.com is known by its address, and any other GitHub by TIME_FORGE", () => {
    expect(config.readForgeAddress({ TIME_FORGE_URL: "https://api.github.com/" })).toEqual({
      kind: "github",
      url: "https://github.com",
    });
    expect(config.readForgeAddress({ TIME_FORGE_URL: "https://example.com/api/v3", TIME_FORGE: "GitHub" })).toEqual({
      kind: "github",
      url: "https://example.com",
    });
  });

  test("an App's key may be on one line, and never stands beside a token", () => {
    const privateKey = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
    const app = { TIME_APP_ID: "7", TIME_APP_KEY: privateKey.replaceAll("\n", "\\n") };
    expect(config.readClerkCredential(app)).toEqual({ kind: "app", appId: "7", privateKey });
    expect(() => config.readClerkCredential({ ...app, TIME_TOKEN: "a" })).toThrow("Keep one");
  });

  test("a subscription's token takes a Claude seat through the CLI, unless there is a key", () => {
    const haiku = config.readCatalogue({}).seats.get("haiku");
    const routeWith = (more) => config.readModelAccess({ CLAUDE_CODE_OAUTH_TOKEN: "t", ...more }, haiku).seat.route;
    expect([routeWith({}), routeWith({ ANTHROPIC_API_KEY: "k" })]).toEqual(["claude-code", "anthropic"]);
  });

  test("a child process gets no secret, and every secret is known to the redactor", () => {
    const environment = {
      PATH: "/bin",
      TIME_TOKEN: "a",
      TIME_SEAT_KIMI: "b",
      CODEX_API_KEY: "c",
      REDIS_URL: "redis://:d@host",
      TIME_SEAT_KIMI_APP_ID: "7",
    };
    expect(config.childEnvironment(environment)).toEqual({ PATH: "/bin" });
    expect(config.secretsIn(environment)).toEqual(["a", "b", "c", "d"]);
  });

  test("other programs' TIME_ variables are left alone", () => {
    expect(() => config.checkSpelling({ TIME_STYLE: "iso", TIME_ZONE: "UTC" })).not.toThrow();
  });
});

describe("a pull request as people give it", () => {
  const parse = (text) => config.parsePullRef(text, { kind: "gitea", url: "https://example.com/git" }, ["acme/*"]);

  test.each([
    "Acme/Shop#12",
    "https://example.com/git/acme/shop/pulls/12/files#diff-1",
    "https://example.com/git/acme/shop/pull/12?w=1",
  ])("%s", (text) => {
    expect(parse(text)).toEqual({ repo: "acme/shop", number: 12 });
  });

  test.each([
    ["acme/shop", "is not a pull request"],
    ["acme/..#1", "is not a pull request"],
    ["other/shop#1", "not in TIME_REPOS"],
    ["https://example.org/acme/shop/pulls/1", "not the forge in TIME_FORGE_URL"],
  ])("%s is refused", (text, cause) => {
    expect(() => parse(text)).toThrow(cause);
  });
});
