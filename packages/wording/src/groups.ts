import { likenessAmong, type Raised } from "./same-finding.ts";

/** Chosen with `npm run bench:findings`. Lower joins more findings that differ; higher leaves more repeats. */
const LEAST_LIKENESS = 0.16;
/** The work grows faster than the square, and no digest has room for more. Later findings stand alone. */
const MOST_MATCHED = 300;

interface Group<Item> {
  members: Item[];
  /** The summed likeness of its members to those of each other group, by that group's position. */
  links: number[];
  at: number;
}

/** Puts each finding in exactly one group, by joining the two groups that are most alike on average while any are. */
export function groupFindings<Item extends Raised>(raised: Item[]): Item[][] {
  const matched = raised.slice(0, MOST_MATCHED);
  const likeness = likenessAmong(matched);
  const groups = matched.map((item, at) => ({ members: [item], links: matched.map((_, to) => likeness(at, to)), at }));
  for (let pair = closest(groups); pair !== null; pair = closest(groups)) {
    const [kept, joined] = pair;
    kept.members.push(...joined.members);
    groups.splice(groups.indexOf(joined), 1);
    for (const group of groups) {
      const sum = (group.links[kept.at] ?? 0) + (group.links[joined.at] ?? 0);
      group.links[kept.at] = sum;
      kept.links[group.at] = sum;
    }
  }
  return [...groups.map((group) => group.members), ...raised.slice(MOST_MATCHED).map((item) => [item])];
}

function closest<Item>(groups: Group<Item>[]): [Group<Item>, Group<Item>] | null {
  let best: [Group<Item>, Group<Item>] | null = null;
  let most = LEAST_LIKENESS;
  for (const one of groups) {
    for (const other of groups) {
      if (other.at <= one.at) continue;
      const average = (one.links[other.at] ?? 0) / (one.members.length * other.members.length);
      if (average > most) [best, most] = [[one, other], average];
    }
  }
  return best;
}
