import { askSeat, type Order, seatKey } from "@council/records";
import {
  claimsOf,
  closedIssue,
  findingsOf,
  lastReviewId,
  reviewsOfSeat,
  type SeatName,
  sameRevision,
} from "@council/rules";
import type { VerdictContext } from "../context.ts";
import type { Situation } from "./situation.ts";

type Address = Pick<Order, "head" | "base" | "after" | "accountId" | "throughClerk">;

function addressOf(seat: SeatName, { snapshot, council }: Situation): Address | null {
  const account = council.accounts.get(seat);
  if (!account) return null;
  const throughClerk = account.id === council.clerk.id;
  const own = reviewsOfSeat(seat, account, throughClerk, snapshot.reviews).map(({ review }) => review);
  const { head, base } = snapshot.pull;
  return { head, base, after: lastReviewId(own), accountId: account.id, throughClerk };
}

function sameOrder(one: Address, other: Address): boolean {
  return sameRevision(one, other) && one.after === other.after && one.accountId === other.accountId;
}

async function readBrief(
  { forge }: VerdictContext,
  situation: Situation,
): Promise<Omit<Order, keyof Address | "peers">> {
  const { snapshot, settings, decision } = situation;
  const { pull } = snapshot;
  const number = closedIssue(pull);
  const issue = number === null ? null : await forge.issue(pull.repo, number);
  const forTieBreak = decision.step.do === "ask" && decision.step.as === "tie-break";
  const answers = decision.ballot.standing.flatMap((stance) =>
    "marker" in stance && stance.marker !== null ? [{ ...stance.marker, findings: findingsOf(stance.marker) }] : [],
  );
  return {
    placedAt: Date.now(),
    baseTip: snapshot.branch.tip,
    title: pull.title,
    description: pull.description,
    issue: number === null || issue === null ? null : { number, ...issue },
    checks: snapshot.checks,
    instructions: settings.instructions,
    ignoredPaths: settings.ignoredPaths,
    // Standing seats never see each other's reviews.
    claims: forTieBreak ? claimsOf(answers) : [],
  };
}

/** Leaves an order and a job for each seat that the step asks, and takes back all others, which cancels their reviews. */
export async function ensureOrders(context: VerdictContext, situation: Situation): Promise<void> {
  const { records, queue, bench, log } = context;
  const { step } = situation.decision;
  const { pull } = situation.snapshot;
  if (step.do === "wait" && step.why.for === "accounts") return;

  const asked = step.do === "ask" ? step.seats : [];
  const seats = bench.enabled.map(({ name }) => name);
  const placed = await records.orders.getMany(seats.map((seat) => seatKey(seat, pull)));
  let brief: ReturnType<typeof readBrief> | undefined;
  const wanted = await Promise.all(
    seats.map(async (seat, index): Promise<SeatName[]> => {
      const address = asked.includes(seat) ? addressOf(seat, situation) : null;
      const current = placed[index];
      if (address === null) {
        if (current) await records.orders.remove(seatKey(seat, pull));
        return [];
      }
      if (!current || !sameOrder(current, address)) {
        brief ??= readBrief(context, situation);
        const peers = asked.filter((other) => other !== seat);
        await records.orders.put(seatKey(seat, pull), { ...address, ...(await brief), peers });
        log.info({ seat }, "asked a seat");
      }
      return [seat];
    }),
  );
  const urgency = step.do === "ask" && step.as === "tie-break" ? "urgent" : "fair";
  await Promise.all(wanted.flat().map((seat) => askSeat(queue, seat, pull, urgency)));
}
