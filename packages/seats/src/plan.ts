import type { ChangedFile } from "@council/changes";
import type { Seat } from "@council/config";
import type { Finding, Unseen } from "@council/rules";
import { hasTools, limitsOf, MOST_PARTS } from "./limits.ts";
import { sizeOf, splitIntoParts } from "./parts.ts";
import { readable } from "./patch.ts";
import type { ReviewRequest } from "./request.ts";

/** What one conversation with a seat is asked to judge. */
export interface Part {
  number: number;
  of: number;
  /** `difference`: the files show how the patch differs from the one that the seat last voted on. */
  shows: "patch" | "difference";
  files: ChangedFile[];
  /** The files of the change that this part does not show. */
  rest: ChangedFile[];
  earlier: Finding[];
  claims: Finding[];
}

export type Plan = { unseen: Unseen[] } & (
  | { do: "ask"; parts: Part[]; whole: ChangedFile[] }
  | { do: "object-again"; findings: Finding[] }
  | { do: "abstain"; why: string }
);

/** The title of the finding by which an objection records that it was given without reading every part. */
export const PARTLY_READ = "Part of this change was not reviewed";

/** A difference is harder to judge than a patch, so it has to save this much of the patch to be worth it. */
const LEAST_SAVING = 0.4;

export function planReview(seat: Seat, request: ReviewRequest): Plan {
  const limits = limitsOf(seat);
  const { files: whole, unseen } = readable(request.change.files, limits.line);
  const { earlier } = request;
  if (earlier?.vote === "object" && earlier.since?.length === 0) {
    return { do: "object-again", findings: earlier.findings, unseen };
  }
  const difference = differenceToShow(seat, earlier, whole);
  const groups = splitIntoParts(difference ?? whole, limits.part);
  if (groups.length > MOST_PARTS) {
    const why = `The change is too large for this seat: it would take ${groups.length} parts, and the most is ${MOST_PARTS}.`;
    return { do: "abstain", why, unseen };
  }
  const findings = (earlier?.findings ?? []).filter((finding) => finding.title !== PARTLY_READ);
  const shownAnywhere = namesOf(groups.flat());
  const parts = groups.map((files, index): Part => {
    const shown = namesOf(files);
    // Every finding is checked by some part: those that show its file, or else the first.
    const belongs = ({ path }: Finding): boolean => shown.has(path) || (index === 0 && !shownAnywhere.has(path));
    return {
      number: index + 1,
      of: groups.length,
      shows: difference ? "difference" : "patch",
      files,
      rest: whole.filter((file) => !shown.has(file.path)),
      earlier: findings.filter(belongs),
      claims: request.claims.filter(belongs),
    };
  });
  return { do: "ask", parts, whole, unseen };
}

function namesOf(files: ChangedFile[]): Set<string> {
  return new Set(files.flatMap((file) => [file.path, file.oldPath ?? file.path]));
}

/** Null when the seat has to read the whole patch. */
function differenceToShow(seat: Seat, earlier: ReviewRequest["earlier"], whole: ChangedFile[]): ChangedFile[] | null {
  if (!earlier?.since?.length || !hasTools(seat)) return null;
  if (earlier.findings.some((finding) => finding.title === PARTLY_READ)) return null;
  const blocked = new Set(earlier.findings.filter(({ severity }) => severity === "blocker").map(({ path }) => path));
  // With no blocker to check, nothing in a difference could show that the objection was met.
  if (earlier.vote === "object" && blocked.size === 0) return null;
  const since = readable(earlier.since, limitsOf(seat).line);
  if (since.unseen.some(({ why }) => why === "unread")) return null;
  const touched = namesOf(since.files);
  const stillBlocked = whole
    .filter((file) => blocked.has(file.path) && !touched.has(file.path))
    .map((file) => ({ ...file, notes: [...file.notes, "Not touched since you blocked on it. Its whole patch:"] }));
  const files = [...since.files, ...stillBlocked];
  return sizeOf(files) <= sizeOf(whole) * (1 - LEAST_SAVING) ? files : null;
}
