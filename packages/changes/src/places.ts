import type { Bytes } from "./git.ts";

/** The first lines of the old file that a hunk covers. */
export interface Landmark {
  line: number;
  heading: string;
  lines: Bytes[];
}

/** The context on both sides of an insertion. Fixed bounds keep the search linear in the file's size. */
const MOST_LINES = 6;
const MOST_LINE_BYTES = 200;

export function addToLandmark(landmark: Landmark | undefined, line: Bytes): void {
  if (landmark === undefined || landmark.lines.length === MOST_LINES) return;
  // A copy, since a slice would keep the whole chunk of output alive.
  landmark.lines.push(Buffer.from(line.slice(0, MOST_LINE_BYTES), "latin1").toString("latin1"));
}

/**
 * Says where each hunk applies, in terms that a rebase leaves alone. Line numbers move with the base, and context
 * alone can fit several places, so a repeated context is told apart by which repeat it is and by its heading.
 */
export function placesOf(landmarks: Landmark[], oldFile: Bytes): string[] {
  const lines = oldFile.split("\n").map((line) => line.slice(0, MOST_LINE_BYTES));
  const firstLines = new Set(landmarks.map((landmark) => landmark.lines[0]));
  const lengths = new Set(landmarks.map((landmark) => landmark.lines.length));
  const repeats = new Map(landmarks.map((landmark) => [landmark.lines.join("\n"), new Map<number, number>()]));
  lines.forEach((line, at) => {
    if (!firstLines.has(line)) return;
    for (const length of lengths) {
      const rankByLine = repeats.get(lines.slice(at, at + length).join("\n"));
      if (rankByLine?.has(at + 1) === false) rankByLine.set(at + 1, rankByLine.size + 1);
    }
  });
  return landmarks.map(({ line, heading, lines }) => {
    const rankByLine = repeats.get(lines.join("\n"));
    return rankByLine && rankByLine.size > 1 ? `${rankByLine.get(line)} of ${rankByLine.size} in ${heading}` : "only";
  });
}
