import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { redactor } from "./index.ts";

const SECRET = 'not/a "real" key?>+ü';

test("a secret is removed in each of its usual forms", () => {
  const { redact } = redactor([SECRET]);
  const bytes = Buffer.from(SECRET);
  const forms = [SECRET, encodeURIComponent(SECRET), bytes.toString("base64"), bytes.toString("base64url")];
  for (const form of forms) expect(redact(`a ${form} b ${form}`)).toBe("a [redacted] b [redacted]");
  expect(redact(JSON.stringify({ key: SECRET }))).toBe('{"key":"[redacted]"}');
  expect(redact(String(new URLSearchParams({ key: SECRET })))).toBe("key=[redacted]");
});

test.for(["a:", "ab:", "abc:"])("and within a longer base64 value that starts with %s", (user) => {
  const header = Buffer.from(`${user}${SECRET}!`).toString("base64");
  expect(redactor([SECRET]).redact(header)).toMatch(/^.{0,6}\[redacted\].{0,5}$/);
});

test("a private key is removed line by line, and its armour is no secret", () => {
  const pem = String(
    generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" }),
  );
  const [armour, first, second] = pem.split("\n");
  expect(redactor([pem]).redact(`${armour} ${first} > ${second}`)).toBe(`${armour} [redacted] > [redacted]`);
});

test("secrets that overlap leave nothing, later ones count, and short values are no secrets", () => {
  const { add, redact } = redactor(["", "none", "12345678abcd\n"]);
  add("abcd87654321");
  expect(redact("none of 12345678abcd87654321 is left")).toBe("none of [redacted] is left");
});
