import { headKey, seatKey } from "@council/records";
import {
  type Account,
  type Branch,
  type Council,
  type Decision,
  decide,
  hasMarker,
  isPerson,
  isSeatAccount,
  isTrusted,
  type PostedStatus,
  type Pull,
  type PullRef,
  pullKey,
  type Revision,
  readRecords,
  type SeatName,
  type Snapshot,
  sameRevision,
} from "@council/rules";
import type { VerdictContext } from "../context.ts";
import { type OpenCommand, stillApplies, unacknowledged, unsettledCommands, withCommands } from "./commands.ts";
import { readChangeFacts, readEarlierHeads } from "./history.ts";
import type { ReadSettings } from "./settings.ts";

/** One pull request as the forge has it now, and what the rules make of it. */
export interface Situation extends ReadSettings {
  snapshot: Snapshot;
  council: Council;
  decision: Decision;
  commands: OpenCommand[];
  /** The `council` status that the head shows, whoever wrote it. */
  shownStatus: PostedStatus | null;
  /** Why seats have not answered yet. */
  notes: Map<SeatName, string>;
}

/** A closed pull request's base may be gone. */
const NO_BRANCH: Branch = { tip: "", requiredChecks: [], requiresMergeQueue: false };

/** Starts a read on a guess. If the guess is wrong nobody awaits it, so its failure must not be unhandled. */
function early<Value>(read: Promise<Value>): Promise<Value> {
  read.catch(() => {});
  return read;
}

/** Lets a check's webhook, which names only a commit, find the pull request. */
async function rememberHead({ records }: VerdictContext, { repo, number, head }: Pull): Promise<void> {
  const numbers = (await records.heads.get(headKey(repo, head))) ?? [];
  await records.heads.put(headKey(repo, head), [...new Set([...numbers, number])]);
}

async function readAccounts({ records, bench, unannounced }: VerdictContext): Promise<Council["accounts"]> {
  const seats = bench.enabled.map(({ name }) => name);
  const announced = await records.announcements.getMany(seats);
  const accounts = seats.map(
    async (seat, index) => [seat, announced[index]?.account ?? (await unannounced?.(seat)) ?? null] as const,
  );
  return new Map(await Promise.all(accounts));
}

async function readNotes({ records, bench }: VerdictContext, pull: Pull): Promise<Situation["notes"]> {
  const troubles = await records.troubles.getMany(bench.enabled.map(({ name }) => seatKey(name, pull)));
  return new Map(
    bench.enabled.flatMap(({ name }, index) => {
      const trouble = troubles[index];
      return trouble && sameRevision(trouble, pull) ? [[name, trouble.message] as const] : [];
    }),
  );
}

/** `expected` is the revision last seen. It only lets more reads run side by side. */
export async function readSituation(
  context: VerdictContext,
  ref: PullRef,
  expected: Revision | null,
): Promise<Situation> {
  const { forge, records, policy, account: clerk } = context;
  const earlyChecks = expected && early(forge.checks(ref.repo, expected.head));
  const earlyBranch = expected && early(forge.branch(ref.repo, expected.base));
  const [found, reviews, comments, accounts, requested] = await Promise.all([
    forge.pull(ref),
    forge.reviews(ref),
    forge.comments(ref),
    readAccounts(context),
    records.requests.get(pullKey(ref)),
  ]);
  const open = found.state === "open";
  const seating = { clerk, accounts };
  const [unsettled] = await Promise.all([
    open ? unsettledCommands(context, found, comments) : [],
    rememberHead(context, found),
  ]);
  const bareVotes = reviews.filter((review) => review.state !== "comment" && !hasMarker(review.body));
  const involved = [
    found.author,
    ...bareVotes.map(({ author }) => author),
    ...unsettled.map(({ comment }) => comment.author),
  ].filter((account): account is Account => account !== null && !account.bot && !isSeatAccount(account, seating));

  const branchRead = open
    ? (expected?.base === found.base && earlyBranch) || forge.branch(ref.repo, found.base)
    : Promise.resolve(NO_BRANCH);
  const [{ checks, council: statuses }, branch, read, writing, timeline, notes] = await Promise.all([
    (expected?.head === found.head && earlyChecks) || forge.checks(ref.repo, found.head),
    branchRead,
    branchRead.then(({ tip }) => context.settings(ref.repo, open && found.base === found.defaultBranch ? tip : null)),
    involved.length > 0 ? forge.writers(ref.repo, [...new Map(involved.map((each) => [each.id, each])).values()]) : [],
    bareVotes.length + unsettled.length > 0 ? forge.timeline(ref) : [],
    readNotes(context, found),
  ]);
  const writers = writing.map(({ id }) => id);
  const doubted = involved.filter(
    ({ id }) => !writers.includes(id) && bareVotes.some(({ author, state }) => author?.id === id && state === "object"),
  );
  const possible = doubted.length > 0 ? ((await forge.unconfirmedWriters?.(ref.repo, doubted)) ?? []) : [];
  const { standing, tieBreak, quorum, protectedPaths } = read.settings;
  const council: Council = {
    ...policy,
    ...seating,
    standing,
    tieBreak,
    quorum,
    protectedPaths: [...policy.protectedPaths, ...protectedPaths],
  };

  // While a seat's account is unknown, its comment could pass for a person's.
  const allKnown = ![...accounts.values()].includes(null);
  const byPeople = unsettled.filter(
    (each) => allKnown && isPerson(each.comment.author, writers, council) && stillApplies(each, timeline),
  );
  const commands = await unacknowledged(context, found, byPeople);
  const repository = context.git.repository(ref.repo, forge.gitRemote);
  const couldCarry = bareVotes.length > 0 || (reviews.length > 0 && !isTrusted(found.author, writers, council));
  let snapshot: Snapshot = {
    now: forge.now(),
    pull: withCommands(found, commands),
    reviews,
    comments,
    timeline,
    checks,
    records: readRecords(statuses, found, clerk),
    branch,
    writers,
    possibleWriters: possible.map(({ id }) => id),
    reviewsCanMove: forge.kind === "github",
    request: commands.some(({ command }) => command === "review")
      ? "review"
      : requested && sameRevision(requested, found)
        ? requested.kind
        : null,
    earlierHeads: open && couldCarry ? await readEarlierHeads(context, repository, found, branch.tip) : [],
    change: null,
    settingsFault: read.fault,
  };
  let decision = decide(snapshot, council);
  if (decision.gates !== null) {
    snapshot = { ...snapshot, change: await readChangeFacts(repository, snapshot, decision.ballot) };
    decision = decide(snapshot, council);
  }
  return { ...read, snapshot, council, decision, commands, shownStatus: statuses.at(-1) ?? null, notes };
}
