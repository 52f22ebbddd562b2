import { z } from "zod";
import { bySeverity, type Finding, findingShape } from "./answer.ts";
import { clip } from "./clip.ts";

export const MARKER_VERSION = 1;

/** A review may have 65,536 characters on GitHub, and most of them are for people. */
const MARKER_FINDINGS_CHARACTERS = 20_000;
const MARKER_DETAIL_CHARACTERS = 600;
const MARKER_TITLE_CHARACTERS = 200;
const MARKER_ANCHORS = 100;

const revision = { v: z.literal(MARKER_VERSION), head: z.string(), base: z.string() };

const seatMarker = z.object({
  seat: z.string(),
  ...revision,
  vote: z.enum(["approve", "object", "abstain"]),
  /** What the seat read. Null when the change was too large to read. */
  read: z.object({ mergeBase: z.string(), patchId: z.string() }).nullable(),
  summary: z.string(),
  findings: z.array(findingShape.omit({ suggestion: true })),
  /** False when some findings did not fit. */
  whole: z.boolean(),
  /** Fingerprints of the lines that this review has commented on. */
  anchors: z.array(z.string()),
});

const beatMarker = z.discriminatedUnion("beat", [
  z.object({ beat: z.literal("objected"), ...revision }),
  /** `after` is the id of the latest review when the council handed over. */
  z.object({ beat: z.literal("needs-human"), ...revision, cause: z.string(), after: z.number() }),
]);

export type SeatMarker = z.infer<typeof seatMarker>;
export type BeatMarker = z.infer<typeof beatMarker>;

const OPENING = "<!-- time ";
const CLOSING = " -->";

/** Nothing in the JSON can close the comment, mention an account or refer to an issue. */
function escaped(value: unknown): string {
  return JSON.stringify(value).replace(
    /[<>@#!&\u2028\u2029]|-(?=-)/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function writeBeatMarker(marker: BeatMarker): string {
  return OPENING + escaped(marker) + CLOSING;
}

export function writeSeatMarker(marker: Omit<SeatMarker, "v" | "whole">): string {
  const findings: SeatMarker["findings"] = [];
  let room = MARKER_FINDINGS_CHARACTERS;
  for (const { path, line, severity, title, detail } of marker.findings.toSorted(bySeverity)) {
    const short = {
      path,
      line,
      severity,
      title: clip(title, MARKER_TITLE_CHARACTERS),
      detail: clip(detail, MARKER_DETAIL_CHARACTERS),
    };
    room -= escaped(short).length + 1;
    if (room < 0) break;
    findings.push(short);
  }
  const { seat, head, base, vote, read } = marker;
  const bounded: SeatMarker = {
    seat,
    v: MARKER_VERSION,
    head,
    base,
    vote,
    read,
    summary: clip(marker.summary, MARKER_DETAIL_CHARACTERS),
    findings,
    whole: findings.length === marker.findings.length,
    anchors: marker.anchors.slice(0, MARKER_ANCHORS),
  };
  return OPENING + escaped(bounded) + CLOSING;
}

/** Only the last line can be a marker, so one that is quoted means nothing. */
function markerText(body: string): string | null {
  const text = body.trimEnd();
  const line = text.slice(text.lastIndexOf("\n") + 1);
  return line.startsWith(OPENING) && line.endsWith(CLOSING) ? line.slice(OPENING.length, -CLOSING.length) : null;
}

/** True also for a marker that this release cannot read: whatever carries one is never a person's. */
export function hasMarker(body: string): boolean {
  return markerText(body) !== null;
}

function readMarker<Marker>(body: string, schema: z.ZodType<Marker>): Marker | null {
  const text = markerText(body);
  if (text === null) return null;
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}

export function readSeatMarker(body: string): SeatMarker | null {
  return readMarker(body, seatMarker);
}

export function readBeatMarker(body: string): BeatMarker | null {
  return readMarker(body, beatMarker);
}

export function findingsOf(marker: SeatMarker | null): Finding[] {
  return marker?.findings.map((finding) => ({ ...finding, suggestion: null })) ?? [];
}
