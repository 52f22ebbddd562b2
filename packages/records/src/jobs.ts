import type { QueueClient, Store } from "@council/queue";
import { type PullRef, pullKey, type RepoName, type SeatName } from "@council/rules";
import { z } from "zod";
import { FORMAT_VERSION, MINUTE_MS, tableName } from "./table.ts";

export const VERDICT_QUEUE = "verdict";
export const SWEEP_QUEUE = "sweep";
/** Delayed nudges, and looks at a line of merges. A delayed job in the verdict queue would swallow later nudges. */
export const WAKE_QUEUE = "wake";

export function seatQueue(seat: SeatName): string {
  return `seat-${seat}`;
}

export function queueNames(seats: SeatName[]): string[] {
  return [SWEEP_QUEUE, VERDICT_QUEUE, WAKE_QUEUE, ...seats.map(seatQueue)];
}

const v = z.literal(FORMAT_VERSION);

/** Verdict and seat jobs say only which pull request. */
export const pullJob = z.object({ v, repo: z.string(), number: z.number() });

export const wakeJob = pullJob.extend({
  /** The job then looks after the whole line of pull requests that wait to merge there. */
  base: z.string().optional(),
  /** Since when that line has waited for the forge. */
  pausedAt: z.number().optional(),
  /** The nudge is dropped once none of them is still asked. */
  seats: z.array(z.string()).optional(),
});

/** With no repository, it adds one such job for each. */
export const sweepJob = z.object({ v, repo: z.string().nullable() });
export const SWEEP_ALL: z.infer<typeof sweepJob> = { v: FORMAT_VERSION, repo: null };

/** `urgent` is near a merge and goes first; `fair` is new work, which takes turns between repositories. */
export type Urgency = "urgent" | "fair";

type Client = Pick<QueueClient, "add" | "store">;

/** BullMQ's priorities stop a little above two million. */
const LOWEST_PRIORITY = 2_000_000;

/** A repository's nth job of the minute goes behind every other repository's first n − 1. */
async function priorityOf(store: Store, queue: string, repo: RepoName, urgency: Urgency): Promise<number> {
  if (urgency === "urgent") return 0;
  const [turn = 1] = await store.add(tableName("turns"), [[`${queue}|${repo}`, 1]], MINUTE_MS);
  return Math.min(turn, LOWEST_PRIORITY);
}

async function addPullJob(client: Client, queue: string, { repo, number }: PullRef, urgency: Urgency): Promise<void> {
  const key = pullKey({ repo, number });
  const priority = await priorityOf(client.store, queue, repo, urgency);
  await client.add(queue, { key, name: key, data: { v: FORMAT_VERSION, repo, number }, priority });
}

/** The verdict job's idempotency key is the pull request. */
export function nudge(client: Client, pull: PullRef, urgency: Urgency): Promise<void> {
  return addPullJob(client, VERDICT_QUEUE, pull, urgency);
}

export function askSeat(client: Client, seat: SeatName, pull: PullRef, urgency: Urgency): Promise<void> {
  return addPullJob(client, seatQueue(seat), pull, urgency);
}

/** Nudges later. A pull request's wakes that are due in the same second are one job. */
export function wake(client: Client, { repo, number }: PullRef, delayMs: number, seats?: SeatName[]): Promise<void> {
  const name = pullKey({ repo, number });
  const key = `${name}|${Math.floor((Date.now() + delayMs) / 1000)}|${seats ?? ""}`;
  return client.add(WAKE_QUEUE, { key, name, data: { v: FORMAT_VERSION, repo, number, seats }, delayMs });
}

/** Looks at a base's line of merges later. One job watches the line, and one more sees each pause to its end. */
export function wakeLine(
  client: Client,
  { repo, number, base }: PullRef & { base: string },
  delayMs: number,
  pausedAt?: number,
): Promise<void> {
  const name = `merges into ${base} of ${repo}`;
  const data = { v: FORMAT_VERSION, repo, number, base, pausedAt };
  return client.add(WAKE_QUEUE, { key: `${name}|${pausedAt ?? ""}`, name, data, delayMs });
}

export function sweep(client: Client, repo: RepoName | null): Promise<void> {
  const name = repo ?? "all repositories";
  return client.add(SWEEP_QUEUE, { key: name, name, data: { ...SWEEP_ALL, repo } });
}
