import { readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { schemaFiles } from "./schemas.ts";

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");
const validator = (name) =>
  addFormats(new Ajv({ allowUnionTypes: true })).compile(JSON.parse(read(`schemas/${name}.schema.json`)));
const [seats, council] = [validator("seats"), validator("council")];
const examples = readdirSync(new URL("../examples", import.meta.url)).map((name) => `examples/${name}`);

test.each(Object.entries(schemaFiles()))("%s is current; npm run schemas writes it", (name, text) => {
  expect(read(`schemas/${name}`)).toBe(text);
});

test.each(["seats.json", ...examples.filter((path) => path.endsWith("seats.json"))])("%s fits its schema", (path) => {
  seats(JSON.parse(read(path)));
  expect(seats.errors).toBeNull();
});

test("the example .council.yml fits its schema", () => {
  council(parse(read("examples/council.yml")));
  expect(council.errors).toBeNull();
});

test("a shipped seat may be overlaid in part, but a new one needs its route", () => {
  expect(seats({ seats: { opus: { effort: "high" } } })).toBe(true);
  expect(seats({ seats: { local: { model: "qwen" } } })).toBe(false);
});

test("an editor is told of an unknown key or a wrong value", () => {
  expect(seats({ seats: { opus: { efort: "high" } } })).toBe(false);
  expect(seats({ seats: { opus: { route: "carrier" } } })).toBe(false);
  expect(council({ quorum: 0 })).toBe(false);
  expect(council({ baseUrl: "https://example.com" })).toBe(false);
});
