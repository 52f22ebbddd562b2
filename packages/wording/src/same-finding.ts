import type { Finding } from "@council/rules";

/** A finding and who raised it. */
export interface Raised {
  by: string;
  finding: Pick<Finding, "path" | "title" | "detail">;
}

const COMMON_WORDS: ReadonlySet<string> = new Set(
  `an and are as at be because been being but by can cause causes causing could do does for from has have if in instead
  into is it its may might no not of on or should so than that the their then there these they this to use used uses
  using was were when where which while will with without would`.split(/\s+/),
);

const STEM_LETTERS = 5;
/** Enough to say what is wrong. What follows is mostly evidence and advice. */
const MOST_CHARACTERS = 1_000;
/** Seats sometimes report one fault at its two ends, so another path weakens a match without ruling it out. */
const OTHER_PATH_WEIGHT = 0.5;

/**
 * The matcher: gives the likeness of any two of `all` by their positions, as the cosine of their word stems, with
 * those that many of the findings use counting for less.
 */
export function likenessAmong(all: Raised[]): (one: number, other: number) => number {
  const stems = all.map(({ finding }) => stemsOf(`${finding.title} ${finding.detail}`.slice(0, MOST_CHARACTERS)));
  const uses = new Map<string, number>();
  for (const stem of stems.flatMap((each) => [...each])) uses.set(stem, (uses.get(stem) ?? 0) + 1);
  // Smoothed, since between two findings every shared word is one that all of them use.
  const weights = new Map([...uses].map(([stem, count]) => [stem, Math.log(1 + (all.length + 4) / (count + 1))]));

  function shared(one: number, other: number): number {
    let sum = 0;
    for (const stem of stems[one] ?? []) if (stems[other]?.has(stem)) sum += weights.get(stem) ?? 0;
    return sum;
  }
  const lengths = all.map((_, at) => Math.sqrt(shared(at, at)));

  return (one, other) => {
    const cosine = shared(one, other) / ((lengths[one] ?? 0) * (lengths[other] ?? 0) || 1);
    // One seat's findings are distinct, so the words that two of them share are just those that cannot tell them apart.
    if (all[one]?.by === all[other]?.by) return -cosine;
    return all[one]?.finding.path === all[other]?.finding.path ? cosine : cosine * OTHER_PATH_WEIGHT;
  };
}

function stemsOf(text: string): Set<string> {
  const spaced = text.replace(/([\p{Ll}\p{N}])(\p{Lu})/gu, "$1 $2").toLowerCase();
  const words = (spaced.match(/[\p{L}\p{N}]{2,}/gu) ?? []).filter((word) => !COMMON_WORDS.has(word));
  return new Set(words.map((word) => word.replace(/(?<=.)(ing|ed|es|s|e)$/, "").slice(0, STEM_LETTERS)));
}
