import { addedFile } from "@council/testkit/model-seats";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sizeOf, splitIntoParts } from "./parts.ts";
import { showFile } from "./patch.ts";

/** Reads a patch as the prompt tells a seat to. */
function numbered(shown) {
  let number = 0;
  return shown.split("\n").flatMap((line) => {
    if (line.startsWith("@@")) number = Number(line.split(" ")[1]);
    if (line.startsWith("-")) return [line];
    return /^[+ ]/.test(line) ? [`${line[0]}new line ${number++}`] : [];
  });
}

function fileOf(hunkSigns, index) {
  let number = 1;
  const hunks = hunkSigns.map((signs) => {
    number += 7;
    const newStart = number;
    const lines = signs.map((sign) => (sign === "-" ? "-old line" : `${sign}new line ${number++}`));
    return { oldStart: 1, newStart, heading: "function f()", lines };
  });
  return addedFile(`file-${index}.ts`, [], { hunks });
}

test("however a change is split, every line is shown once, under its number in the new file", () => {
  const signs = fc.array(fc.constantFrom("+", "-", " "), { minLength: 1, maxLength: 120, size: "max" });
  const change = fc.array(fc.array(signs, { maxLength: 4 }), { maxLength: 5 }).map((files) => files.map(fileOf));
  fc.assert(
    fc.property(change, fc.integer({ min: 300, max: 5_000 }), (files, mostBytes) => {
      const parts = splitIntoParts(files, mostBytes);
      expect(parts.flat().map(showFile).flatMap(numbered)).toEqual(
        files.flatMap((file) => file.hunks.flatMap((hunk) => hunk.lines)),
      );
      expect(new Set(parts.flat().map((file) => file.path)).size).toBe(files.length);
      for (const part of parts) expect(sizeOf(part)).toBeLessThan(mostBytes + 120);
    }),
    { seed: 7, numRuns: 100 },
  );
});
