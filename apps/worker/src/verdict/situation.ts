import type { Expectation } from "@council/records";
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
  readRecords,
  type Snapshot,
} from "@council/rules";
import type { VerdictContext } from "../context.ts";
import { type OpenCommand, stillApplies, unacknowledged, unsettledCommands, withCommands } from "./commands.ts";
import { headStart } from "./head-start.ts";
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

function isObeyed({ comment, command }: OpenCommand, { writers, possibleWriters }: Rights, council: Council): boolean {
  // While a seat's account is unknown, its comment could pass for a person's.
  if ([...council.accounts.values()].includes(null)) return false;
  return isPerson(comment.author, command === "hold" ? [...writers, ...possibleWriters] : writers, council);
}

export async function readSituation(
  context: VerdictContext,
  ref: PullRef,
  expected: Expectation | null,
): Promise<Situation> {
  const { forge, policy, account: clerk } = context;
  const readAt = forge.now();
  const dependent = headStart(context, ref.repo, expected);
  const [found, reviews, comments, accounts] = await Promise.all([
    forge.pull(ref),
    forge.reviews(ref),
    forge.comments(ref),
    readAccounts(context),
  ]);
  const open = found.state === "open";
  const unsettled = open ? await unsettledCommands(context, found, comments) : [];
  const bareVotes = reviews.filter((review) => review.state !== "comment" && !hasMarker(review.body));
  const branchRead = open ? dependent.branch(found.base) : Promise.resolve(NO_BRANCH);
  const [{ checks, council: statuses }, branch, read, rights, timeline, stored] = await Promise.all([
    dependent.checks(found.head),
    branchRead,
    branchRead.then(({ tip }) => context.settings(ref.repo, open && found.base === found.defaultBranch ? tip : null)),
    readRights(forge, dependent, found, bareVotes, unsettled, { clerk, accounts }),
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
