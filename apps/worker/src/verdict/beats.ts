import { type Echo, expectEcho } from "@council/records";
import {
  findingsOf,
  HAND_OVER_LABEL,
  type HandOver,
  handOverOf,
  hasLabel,
  lastReviewId,
  MARKER_VERSION,
  readBeats,
  sameRevision,
  stancesOf,
} from "@council/rules";
import { handOverComment, objectedComment, renderDigest } from "@council/wording";
import type { VerdictContext } from "../context.ts";
import { inPostingTurn } from "../posting-turn.ts";
import type { Situation } from "./situation.ts";
import { statusIsCurrent } from "./status.ts";

function digestOf({ bench }: VerdictContext, { decision: { ballot } }: Situation): string {
  const seats = stancesOf(ballot).flatMap((stance) => {
    if (!("review" in stance)) return [];
    const { seat: name, is: vote, review, marker } = stance;
    const family = bench.catalogue.seats.get(name)?.family ?? null;
    return [{ name, family, vote, url: review.url, summary: marker?.summary ?? "", findings: findingsOf(marker) }];
  });
  const others = ballot.others.map(({ account, vote, review }) => {
    return { name: account.login, family: null, vote, url: review.url, summary: "", findings: [] };
  });
  return renderDigest([...seats, ...others]);
}

function expectOwn({ queue, account }: VerdictContext, { snapshot }: Situation, event: Echo["event"]): Promise<void> {
  return expectEcho(queue.store, { pull: snapshot.pull, senderId: account.id, event });
}

async function setLabel(context: VerdictContext, situation: Situation, wanted: "on" | "off"): Promise<void> {
  if (hasLabel(situation.snapshot.pull, HAND_OVER_LABEL) === (wanted === "on")) return;
  await expectOwn(context, situation, "label");
  await context.forge.ensureLabel(situation.snapshot.pull, HAND_OVER_LABEL, wanted);
}

/** Looks once more in its turn, since an earlier run's comment may have landed only after this run's snapshot. */
function postBeat(context: VerdictContext, situation: Situation, body: string): Promise<void> {
  const { snapshot, council } = situation;
  return inPostingTurn(context, snapshot.pull, context.signal, async () => {
    const seen = new Set(snapshot.comments.map(({ id }) => id));
    const since = (await context.forge.comments(snapshot.pull)).filter(({ id }) => !seen.has(id));
    if (readBeats({ comments: since }, council).length > 0) throw new Error("another run has just commented");
    await expectOwn(context, situation, "comment");
    await context.forge.postComment(snapshot.pull, context.redact(body));
  });
}

export function wasHandedOver({ snapshot, council }: Situation, cause: HandOver["cause"]): boolean {
  return readBeats(snapshot, council).some(
    (beat) => beat.beat === "needs-human" && beat.cause === cause && sameRevision(beat, snapshot.pull),
  );
}

async function ensureHandOver(context: VerdictContext, situation: Situation, why: HandOver): Promise<void> {
  const { pull, reviews } = situation.snapshot;
  const told = wasHandedOver(situation, why.cause);
  if (!told) {
    const { head, base } = pull;
    const marker = {
      beat: "needs-human",
      v: MARKER_VERSION,
      head,
      base,
      cause: why.cause,
      after: lastReviewId(reviews),
    } as const;
    const digest = why.cause === "split" || why.cause === "abstained" ? digestOf(context, situation) : null;
    await postBeat(context, situation, handOverComment(why, situation.notes, digest, marker));
    context.log.info({ cause: why.cause }, "handed over to a person");
  }
  // The status is written last, so once it is current, a missing label is one that a person took off.
  if (!told || !statusIsCurrent(context, situation)) await setLabel(context, situation, "on");
}

async function ensureObjected(context: VerdictContext, situation: Situation): Promise<void> {
  const { snapshot, council, decision } = situation;
  const { pull } = snapshot;
  const earlier = readBeats(snapshot, council).findLast(({ beat }) => beat === "objected");
  if (earlier !== undefined && sameRevision(earlier, pull)) return;
  const marker = { beat: "objected", v: MARKER_VERSION, head: pull.head, base: pull.base } as const;
  const body = objectedComment(decision, digestOf(context, situation), marker);
  if (earlier === undefined) return postBeat(context, situation, body);
  await expectOwn(context, situation, "comment");
  await context.forge.editComment(pull, earlier.commentId, context.redact(body));
}

/** Brings the clerk's comments and the `needs-human` label in line with the decision. */
export async function ensureBeats(context: VerdictContext, situation: Situation): Promise<void> {
  const { snapshot, council, decision } = situation;
  const { step } = decision;
  const why = handOverOf(decision);
  if (why !== null) return ensureHandOver(context, situation, why);
  if (step.do === "object") await ensureObjected(context, situation);

  const cannotTell = step.do === "nothing" ? step.why !== "merged" : step.do === "wait" && step.why.for === "accounts";
  const isOurs = readBeats(snapshot, council).some(({ beat }) => beat === "needs-human");
  if (isOurs && !cannotTell) await setLabel(context, situation, "off");
}
