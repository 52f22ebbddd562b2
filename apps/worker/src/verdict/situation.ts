import {
  type Branch,
  type Council,
  type Decision,
  decide,
  hasMarker,
  isPerson,
  isTrusted,
  type PostedStatus,
  type PullRef,
  type Revision,
  readRecords,
  type Snapshot,
} from "@council/rules";
import type { VerdictContext } from "../context.ts";
import { type OpenCommand, stillApplies, unacknowledged, unsettledCommands, withCommands } from "./commands.ts";
import { readChangeFacts, readEarlierHeads } from "./history.ts";
import { type Rights, readRights } from "./people.ts";
import type { ReadSettings } from "./settings.ts";
import { readAccounts, readStored, type Stored } from "./stored.ts";

/** One pull request as the forge has it now, and what the rules make of it. */
export interface Situation extends ReadSettings, Stored {
  /** By the forge's clock, when the reading began. */
  readAt: number;
  snapshot: Snapshot;
  council: Council;
  decision: Decision;
  commands: OpenCommand[];
  /** The `council` status that the head shows, whoever wrote it. */
  shownStatus: PostedStatus | null;
}

/** A closed pull request's base may be gone. */
const NO_BRANCH: Branch = { tip: "", requiredChecks: [], requiresMergeQueue: false };

/** Starts a read on a guess. If the guess is wrong nobody awaits it, so its failure must not be unhandled. */
function early<Value>(read: Promise<Value>): Promise<Value> {
  read.catch(() => {});
  return read;
}

function isObeyed({ comment, command }: OpenCommand, { writers, possibleWriters }: Rights, council: Council): boolean {
  // While a seat's account is unknown, its comment could pass for a person's.
  if ([...council.accounts.values()].includes(null)) return false;
  return isPerson(comment.author, command === "hold" ? [...writers, ...possibleWriters] : writers, council);
}

/** `expected` is the revision last seen. It only lets more reads run side by side. */
export async function readSituation(
  context: VerdictContext,
  ref: PullRef,
  expected: Revision | null,
): Promise<Situation> {
  const { forge, policy, account: clerk } = context;
  const readAt = forge.now();
  const earlyChecks = expected && early(forge.checks(ref.repo, expected.head));
  const earlyBranch = expected && early(forge.branch(ref.repo, expected.base));
  const [found, reviews, comments, accounts] = await Promise.all([
    forge.pull(ref),
    forge.reviews(ref),
    forge.comments(ref),
    readAccounts(context),
  ]);
  const open = found.state === "open";
  const unsettled = open ? await unsettledCommands(context, found, comments) : [];
  const bareVotes = reviews.filter((review) => review.state !== "comment" && !hasMarker(review.body));
  const branchRead = open
    ? (expected?.base === found.base && earlyBranch) || forge.branch(ref.repo, found.base)
    : Promise.resolve(NO_BRANCH);
  const [{ checks, council: statuses }, branch, read, rights, timeline, stored] = await Promise.all([
    (expected?.head === found.head && earlyChecks) || forge.checks(ref.repo, found.head),
    branchRead,
    branchRead.then(({ tip }) => context.settings(ref.repo, open && found.base === found.defaultBranch ? tip : null)),
    readRights(forge, found, bareVotes, unsettled, { clerk, accounts }),
    bareVotes.length + unsettled.length > 0 ? forge.timeline(ref) : [],
    readStored(context, found),
  ]);
  const { standing, tieBreak, quorum } = read.settings;
  const protectedPaths = [...policy.protectedPaths, ...read.settings.protectedPaths];
  const council: Council = { ...policy, clerk, accounts, standing, tieBreak, quorum, protectedPaths };

  const obeyed = unsettled.filter((each) => isObeyed(each, rights, council) && stillApplies(each, timeline));
  const commands = await unacknowledged(context, found, obeyed);
  const repository = context.git.repository(ref.repo, forge.gitRemote);
  const couldCarry = bareVotes.length > 0 || (reviews.length > 0 && !isTrusted(found.author, rights.writers, council));
  let snapshot: Snapshot = {
    now: forge.now(),
    pull: withCommands(found, commands),
    reviews,
    comments,
    timeline,
    checks,
    records: readRecords(statuses, found, clerk),
    branch,
    ...rights,
    reviewsCanMove: forge.kind === "github",
    request: commands.some(({ command }) => command === "review") ? "review" : stored.requested,
    earlierHeads: open && couldCarry ? await readEarlierHeads(context, repository, found, branch.tip) : [],
    change: null,
    settingsFault: read.fault,
  };
  let decision = decide(snapshot, council);
  if (decision.gates !== null) {
    snapshot = { ...snapshot, change: await readChangeFacts(repository, snapshot, decision.ballot) };
    decision = decide(snapshot, council);
  }
  return { ...read, ...stored, readAt, snapshot, council, decision, commands, shownStatus: statuses.at(-1) ?? null };
}
