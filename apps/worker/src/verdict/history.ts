import type { Repository } from "@council/changes";
import {
  type Ballot,
  type ChangeFacts,
  type EarlierHead,
  type Pull,
  readRecords,
  type Sha,
  type Snapshot,
  stancesOf,
} from "@council/rules";
import type { VerdictContext } from "../context.ts";

/** More updates of one branch than this, and a person approves again. */
const MOST_UPDATES = 20;

/** What the gates need from git. */
export async function readChangeFacts(
  repository: Repository,
  { pull, branch }: Snapshot,
  ballot: Ballot,
): Promise<ChangeFacts> {
  const { mergeBase, paths } = await repository.outline(pull.head, branch.tip);
  const reviewedFrom = new Set(
    stancesOf(ballot).flatMap((stance) => (stance.is === "approve" ? (stance.marker?.read?.mergeBase ?? []) : [])),
  );
  reviewedFrom.delete(mergeBase);
  const kept = await Promise.all([...reviewedFrom].map((earlier) => repository.isAncestor(earlier, branch.tip)));
  return { paths, baseRewritten: kept.includes(false) };
}

/** The heads that the council's own updates of the branch led here from, for as long as the patch stayed the same. */
export async function readEarlierHeads(
  { forge, account }: VerdictContext,
  repository: Repository,
  pull: Pull,
  baseTip: Sha,
): Promise<EarlierHead[]> {
  async function patchOf(head: Sha): Promise<string | null> {
    const result = await repository.change({ head, baseTip, ignored: [] });
    return result.is === "change" ? result.change.patchId : null;
  }
  const earlier: EarlierHead[] = [];
  let head = pull.head;
  while (earlier.length < MOST_UPDATES) {
    const [before, mergedIn] = await repository.parents(head);
    if (before === undefined || mergedIn === undefined) break;
    const records = readRecords((await forge.checks(pull.repo, before)).council, pull, account);
    if (!records.some(({ awaits }) => awaits === "update")) break;
    const patch = await patchOf(before);
    if (patch === null || patch !== (await patchOf(pull.head))) break;
    earlier.push({ head: before, records });
    head = before;
  }
  return earlier;
}
