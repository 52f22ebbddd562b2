import { headKey, seatKey } from "@council/records";
import { type Council, type Pull, pullKey, type SeatName, type Snapshot, sameRevision } from "@council/rules";
import type { VerdictContext } from "../context.ts";

/** What the store, and not the forge, knows about a revision. */
export interface Stored {
  /** Why seats have not answered yet. */
  notes: Map<SeatName, string>;
  /** From `council enqueue`. */
  requested: Snapshot["request"];
  /** Another open pull request with the same head, whose status must not be green. */
  blockedTwin: number | null;
}

export async function readAccounts({ records, bench, unannounced }: VerdictContext): Promise<Council["accounts"]> {
  const seats = bench.enabled.map(({ name }) => name);
  const announced = await records.announcements.getMany(seats);
  const accounts = seats.map(
    async (seat, index) => [seat, announced[index]?.account ?? (await unannounced?.(seat)) ?? null] as const,
  );
  return new Map(await Promise.all(accounts));
}

/** Also files the pull request under its head, so that a check's webhook, which names only a commit, can find it. */
async function findBlockedTwin({ records }: VerdictContext, { repo, number, head }: Pull): Promise<number | null> {
  const others = (await records.heads.get(headKey(repo, head)))?.filter((other) => other !== number) ?? [];
  await records.heads.put(headKey(repo, head), [...others, number]);
  const twins = await records.summaries(repo).getMany(others.map(String));
  return (
    twins.find((twin) => twin?.head === head && !twin.green && !["draft", "idle"].includes(twin.state))?.number ?? null
  );
}

export async function readStored(context: VerdictContext, pull: Pull): Promise<Stored> {
  const { records, bench } = context;
  const [troubles, request, blockedTwin] = await Promise.all([
    records.troubles.getMany(bench.enabled.map(({ name }) => seatKey(name, pull))),
    records.requests.get(pullKey(pull)),
    findBlockedTwin(context, pull),
  ]);
  const notes = bench.enabled.flatMap(({ name }, index) => {
    const trouble = troubles[index];
    return trouble && sameRevision(trouble, pull) ? [[name, trouble.message] as const] : [];
  });
  return {
    notes: new Map(notes),
    requested: request && sameRevision(request, pull) ? request.kind : null,
    blockedTwin,
  };
}
