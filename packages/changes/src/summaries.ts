import { posix } from "node:path";
import { expandPathPattern, type Sha } from "@council/rules";
import picomatch from "picomatch";
import { generatedAmong } from "./generated.ts";
import { type Bytes, decode, type Git } from "./git.ts";
import { type Entry, sidesOf } from "./patch.ts";

export type Summary = "lock" | "generated" | "ignored";

/** Why a file of this name need not be read, if there is a reason. */
export type SummaryOfName = (name: Bytes) => Summary | null;

/** Whole names only: a pattern such as `*.lock` would let a pull request choose a name that hides a file. */
const LOCK_FILES: ReadonlySet<string> = new Set(
  `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock Cargo.lock go.sum
  go.work.sum poetry.lock Pipfile.lock pdm.lock uv.lock pixi.lock conda-lock.yml Gemfile.lock composer.lock mix.lock
  pubspec.lock Podfile.lock Package.resolved packages.lock.json paket.lock gradle.lockfile flake.lock renv.lock
  Chart.lock .terraform.lock.hcl MODULE.bazel.lock`.split(/\s+/),
);

export async function summariesByName(
  git: Git,
  { baseTip, ignored }: { baseTip: Sha; ignored: string[] },
  entries: Entry[],
): Promise<SummaryOfName> {
  const names = entries.flatMap(sidesOf).map((side) => side.name);
  const generated = await generatedAmong(git, baseTip, [...new Set(names)]);
  // Unlike protected paths these match in one letter case only: in doubt a file is read.
  const isIgnored = picomatch(ignored.flatMap(expandPathPattern), { dot: true, nonegate: true });
  return (name) => {
    if (generated.has(name)) return "generated";
    if (isIgnored(decode(name))) return "ignored";
    return LOCK_FILES.has(posix.basename(name)) ? "lock" : null;
  };
}

/** Only the base can excuse a file from being read. No name, move or mode that the pull request gives it can. */
export function summaryOf(entry: Entry, summaryOfName: SummaryOfName): Summary | null {
  const summary = summaryOfName(entry.name);
  if (sidesOf(entry).some((side) => side.kind !== "file" || summaryOfName(side.name) !== summary)) return null;
  if (entry.before && entry.after && entry.before.mode !== entry.after.mode) return null;
  return summary === "lock" && entry.before?.name !== entry.name ? null : summary;
}

/** A file that leaves a summarised name may never have been read, so its difference from there tells too little. */
export function leavesSummary({ before, name }: Entry, summaryOfName: SummaryOfName): boolean {
  const earlier = before && summaryOfName(before.name);
  return earlier !== null && earlier !== summaryOfName(name);
}
