import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { findSeat, readCatalogue } from "./catalogue.ts";

const folder = mkdtempSync(join(tmpdir(), "council-seats-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content) {
  const path = join(folder, "seats.json");
  writeFileSync(path, content);
  return readCatalogue({ TIME_SEATS_FILE: path });
}

const CLEAN = `{
  "defaults": { "claude": "opus" },
  "seats": {
    "opus": { "route": "claude-code", "timeoutSeconds": 90 },
    "lint": { "route": "command", "command": ["node", "./lint.mjs"] }
  }
}`;

test("the operator's seats are laid field by field over the shipped ones", () => {
  const catalogue = read(CLEAN);
  const shipped = readCatalogue({}).seats;

  expect(findSeat("claude", catalogue, "")).toEqual({
    ...shipped.get("opus"),
    route: "claude-code",
    timeoutSeconds: 90,
  });
  expect(catalogue.seats.get("kimi")).toEqual(shipped.get("kimi"));
  expect(catalogue.seats.get("lint")).toMatchObject({ family: "lint", command: ["node", join(folder, "lint.mjs")] });
});

test.each(
  Object.entries({
    "a byte-order mark and CRLF": `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`,
    "other letter case": CLEAN.replace(/seats|opus|route|claude-code/g, (word) => word.toUpperCase()),
    "snake case": CLEAN.replace("timeoutSeconds", "timeout_seconds"),
  }),
)("with %s it gives the same", (_, text) => {
  expect(read(text)).toEqual(read(CLEAN));
});

test.each([
  ["a trailing comma", CLEAN.replace("90", "90,"), "no comments or trailing commas"],
  ["UTF-16", Buffer.from(CLEAN, "utf16le"), "Save it as UTF-8"],
  ["a misspelt field", CLEAN.replace("timeoutS", "timoutS"), 'Did you mean "timeoutSeconds"?'],
  ["a number in quotes", CLEAN.replace("90", '"90"'), "seat opus, timeoutSeconds"],
  ["a seat twice", CLEAN.replace("lint", "Opus"), "has the seat opus twice"],
  ["a default that is no seat", CLEAN.replace('"opus" }', '"opsu" }'), 'claude has no seat "opsu"'],
  ["a model without prices", '{"seats":{"a":{"route":"venice","model":"m"}}}', 'needs "prices"'],
  ["a list", "[]", "must be a mapping"],
])("with %s it names the cause", (_, text, cause) => {
  expect(() => read(text)).toThrow(cause);
});
