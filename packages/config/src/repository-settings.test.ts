import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readBench } from "./council-settings.ts";
import { readRepositorySettings } from "./repository-settings.ts";

const bench = readBench({ TIME_REVIEW: "haiku, opus", TIME_REVIEW_TIEBREAK: "kimi", TIME_REVIEW_OPTIONAL: "terra" });
const read = (text) => readRepositorySettings(text, bench);

const CLEAN = `seats: [haiku, codex]
tiebreak: opus
quorum: 2
protected:
  - infra/**
instructions: Mind the cents.
`;

test("the file is laid over the operator's council", async () => {
  expect(await read(CLEAN)).toEqual({
    standing: ["haiku", "terra"],
    tieBreak: "opus",
    quorum: 2,
    protectedPaths: ["infra/**"],
    ignoredPaths: [],
    instructions: "Mind the cents.",
  });
  expect(await read("# nothing yet\n")).toEqual(await read(null));
  expect(await read("tiebreak: none")).toMatchObject({ standing: ["haiku", "opus"], tieBreak: null, quorum: 1 });
});

test("the shipped example can be read", async () => {
  const example = readFileSync(new URL("../../../examples/council.yml", import.meta.url), "utf8");
  expect(await read(example)).toMatchObject({ standing: ["haiku", "terra"], ignoredPaths: ["*.snap"] });
});

test.each(
  Object.entries({
    "a byte-order mark and CRLF": `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`,
    "a list as text, with a trailing comma": CLEAN.replace("[haiku, codex]", "haiku, codex,"),
    "other letter case": CLEAN.replace("tiebreak: opus", "Tie-Break: Claude:Opus"),
    quotes: CLEAN.replace("2", '"2"').replace("infra/**", "'infra/**'"),
    "curly quotes": CLEAN.replace("infra/**", "“infra/**”"),
    "lone CRs after a comment": `# ours\n${CLEAN}`.replaceAll("\n", "\r"),
    "a document marker": `---\n${CLEAN}`,
  }),
)("with %s it gives the same", async (_, text) => {
  expect(await read(text)).toEqual(await read(CLEAN));
});

test.each([
  ["a tab", CLEAN.replace("  - ", "\t- "), "Indent with spaces"],
  ["an unquoted glob", "protected:\n  - *.sql", "quote patterns"],
  ["items whose dashes were left out", "protected:\n  infra/**\n  db/**", "separate patterns with commas"],
  ["a key twice", `${CLEAN}quorum: 1`, "not valid YAML"],
  ["a misspelt key", "protcted: [a]", 'Did you mean "protected"?'],
  ["an address", "baseUrl: https://example.com", 'unknown key "baseUrl"'],
  ["a seat that is not enabled", "seats: [astra]", "has not enabled astra"],
  ["no seat", "seats: []", "at least one seat"],
  ["a tie-break that stands too", "seats: [haiku, kimi]", "both a standing seat and the tie-break"],
  ["a quorum of 0", "quorum: 0", "quorum"],
  ["a negated pattern", 'protected: ["!docs"]', "cannot start with !"],
  ["UTF-16", Buffer.from(CLEAN, "utf16le").toString(), "Save it as UTF-8"],
  ["too much text", "#".repeat(64_001), "over 64,000 characters"],
])("with %s it names the cause", async (_, text, cause) => {
  await expect(read(text)).rejects.toThrow(cause);
});
