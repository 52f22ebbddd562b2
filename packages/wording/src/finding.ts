import { clip, type Finding, type Severity } from "@council/rules";
import { fit } from "./fit.ts";
import { inert, inertName } from "./inert.ts";

const MOST_PATH_CHARACTERS = 300;
const MOST_TITLE_CHARACTERS = 400;
const SEVERITY_WORDS: Record<Severity, string> = { blocker: "Blocker", major: "Major", minor: "Minor" };

export function placeOf({ path, line }: Pick<Finding, "path" | "line">): string {
  return inertName(clip(path, MOST_PATH_CHARACTERS) + (line === null ? "" : `:${line}`));
}

export function headlineOf({ severity, title }: Finding): string {
  return `**${SEVERITY_WORDS[severity]}:** ${fit(title, MOST_TITLE_CHARACTERS, inert)}`;
}

export function placedHeadlineOf(finding: Finding): string {
  return [headlineOf(finding), placeOf(finding)].filter(Boolean).join(" · ");
}
