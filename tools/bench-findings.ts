/** Scores the digest's grouping of findings against pull requests whose findings were matched to known issues. */
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { groupFindings, type Raised } from "@council/wording";
import { z } from "zod";

const finding = z.object({
  path: z.string().nullish(),
  text: z.string(),
  gold: z.array(z.string()),
  label: z.string(),
});
const pull = z.object({ repo: z.string(), reviewers: z.record(z.string(), z.array(finding)) });

/** The grouping reads no label and gets every finding, matched or not, as it does in a digest. */
interface Labelled extends Raised {
  /** The known issues that it was matched to. */
  issues: string[];
}

interface Pair {
  same: boolean;
  grouped: boolean;
}

function labelled({ reviewers }: z.infer<typeof pull>): Labelled[][] {
  return Object.entries(reviewers).map(([by, findings]) =>
    findings.map(({ path, text, gold, label }) => ({
      by,
      finding: { path: path ?? "", title: "", detail: text },
      issues: label === "matched" ? gold : [],
    })),
  );
}

function twos<Item>(items: Item[]): [Item, Item][] {
  return items.flatMap((one, at) => items.slice(at + 1).map((other): [Item, Item] => [one, other]));
}

function pairsAmong(reviewers: Labelled[][]): Pair[] {
  const all = reviewers.flat();
  const groupOf = new Map(groupFindings(all).flatMap((group) => group.map((member) => [member, group])));
  return twos(all.filter(({ issues }) => issues.length > 0))
    .filter(([one, other]) => one.by !== other.by)
    .map(([one, other]) => ({
      same: one.issues.some((issue) => other.issues.includes(issue)),
      grouped: groupOf.get(one) === groupOf.get(other),
    }));
}

function score(pairs: Pair[]): string {
  const right = pairs.filter(({ same, grouped }) => same && grouped).length;
  const grouped = pairs.filter((pair) => pair.grouped).length;
  const same = pairs.filter((pair) => pair.same).length;
  const percent = (part: number, whole: number): string => (whole === 0 ? 0 : (100 * part) / whole).toFixed(1);
  return `precision ${percent(right, grouped)} recall ${percent(right, same)} F1 ${percent(2 * right, grouped + same)}`;
}

async function report(file: string): Promise<void> {
  const { prs } = z.object({ prs: z.array(pull) }).parse(JSON.parse(await readFile(file, "utf8")));
  const scored = prs.map((each) => ({ repo: each.repo, pairs: pairsAmong(labelled(each)) }));
  for (const repo of new Set(prs.map((each) => each.repo))) {
    const pairs = scored.filter((each) => each.repo === repo).flatMap((each) => each.pairs);
    console.log(`${repo}, ${pairs.length} pairs: ${score(pairs)}`);
  }
  // A council is usually this small, and a finding then has fewer others to be compared with.
  console.log(`two reviewers at a time: ${score(prs.flatMap((each) => twos(labelled(each)).flatMap(pairsAmong)))}`);
  console.log(score(scored.flatMap((each) => each.pairs)));
}

try {
  const [file] = process.argv.slice(2);
  if (file === undefined) throw new Error("Usage: npm run bench:findings -- FILE");
  // npm runs a script from the project's root, and says where it was called from.
  await report(resolve(process.env.INIT_CWD ?? ".", file));
} catch (error) {
  console.error(error instanceof z.ZodError ? z.prettifyError(error) : error instanceof Error ? error.message : error);
  process.exitCode = 2;
}
