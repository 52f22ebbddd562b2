import type { Caps } from "@council/config";
import { type Backend, type QueueCounts, StoreUnreachableError } from "@council/queue";
import { CALL_DEADLINE_MS, within } from "@council/queue/deadline";
import {
  type Announcement,
  openCounters,
  openLedger,
  openRecords,
  queueNames,
  type SeatStatistics,
  type Sitting,
  type Statistics,
  type Summary,
  type SweptRepo,
  seatQueue,
  type Trouble,
} from "@council/records";
import type { RepoName, SeatName } from "@council/rules";
import pLimit from "p-limit";
import { readRoster } from "./roster.ts";
import { type SeatState, seatState } from "./seat-state.ts";

/** A call's deadline runs while it waits behind others, and webhooks share the connection. */
const REPOSITORIES_AT_ONCE = 8;
/** A job that still has a trouble renews it within seconds of its end. An older one was left by a closed pull request. */
const TROUBLE_LINGERS_MS = 15_000;

export interface QueueSurvey extends QueueCounts {
  name: string;
  /** By hand, on Bull Board. */
  paused: boolean;
  lastFailure: { job: string; reason: string; at: number } | null;
}

export interface SeatSurvey {
  name: SeatName;
  announcement: Announcement | null;
  queue: QueueSurvey;
  state: SeatState;
  statistics: SeatStatistics | null;
}

/** The council at one moment. */
export interface Survey {
  now: number;
  sitting: Sitting | null;
  seats: SeatSurvey[];
  queues: QueueSurvey[];
  statistics: Statistics;
  spend: { todayUsd: number; monthUsd: number };
  /** Null until a seat's worker has announced them. */
  caps: Caps | null;
}

export interface OpenPulls {
  repos: Map<RepoName, SweptRepo>;
  pulls: Summary[];
}

async function surveyQueue(backend: Backend, name: string): Promise<QueueSurvey> {
  const counts = await backend.counts(name);
  const queue = backend.bullQueue(name);
  const details = Promise.all([queue.isPaused(), counts.failed > 0 ? queue.getFailed(0, 0) : []]);
  const [paused, [failed]] = await within(CALL_DEADLINE_MS, details, () => {
    throw new StoreUnreachableError("The store does not answer.");
  });
  const lastFailure = failed && { job: failed.name, reason: failed.failedReason, at: failed.finishedOn ?? 0 };
  return { ...counts, name, paused, lastFailure: lastFailure ?? null };
}

/** Each seat's newest trouble that a job is still waiting out. */
function troublesBySeat(troubles: Map<string, Trouble>, now: number): Map<SeatName, Trouble> {
  const live = [...troubles].filter(([, { kind, until }]) => kind !== "seat" && until + TROUBLE_LINGERS_MS > now);
  const oldestFirst = live.toSorted(([, one], [, other]) => one.since - other.since);
  return new Map(oldestFirst.map(([key, trouble]) => [key.slice(0, key.indexOf("|")), trouble]));
}

export async function survey(backend: Backend): Promise<Survey> {
  const records = openRecords(backend.store);
  const ledger = openLedger(backend.store);
  const [{ sitting, announcements, names }, pauses, allTroubles, statistics, spend] = await Promise.all([
    readRoster(records),
    records.pauses.list(),
    records.troubles.list(),
    openCounters(backend.store).read(),
    ledger.totals(),
  ]);
  const now = Date.now();
  const troubles = troublesBySeat(allTroubles, now);
  const caps = [...announcements.values()].toSorted((one, other) => other.at - one.at)[0]?.caps ?? null;

  async function surveySeat(name: SeatName): Promise<SeatSurvey> {
    const queue = await surveyQueue(backend, seatQueue(name));
    const announcement = announcements.get(name) ?? null;
    const noted = troubles.get(name) ?? null;
    // A budget trouble stays on record after the cap has reset or been raised.
    const cured = noted?.kind === "budget" && caps && (await ledger.brokenBy(noted.needsUsd ?? 0, caps)) === null;
    const state = seatState({
      heardAt: announcement?.at ?? null,
      pause: pauses.get(name) ?? null,
      trouble: cured ? null : noted,
      queue,
      now,
    });
    return { name, announcement, queue, state, statistics: statistics.seats.get(name) ?? null };
  }

  const [seats, shared] = await Promise.all([
    Promise.all(names.map(surveySeat)),
    Promise.all(queueNames([]).map((name) => surveyQueue(backend, name))),
  ]);
  return { now, sitting, seats, queues: [...shared, ...seats.map(({ queue }) => queue)], statistics, spend, caps };
}

export async function readOpenPulls(backend: Backend): Promise<OpenPulls> {
  const records = openRecords(backend.store);
  const repos = await records.repos.list();
  const lists = await pLimit(REPOSITORIES_AT_ONCE).map(repos.keys(), (repo) => records.summaries(repo).list());
  return { repos, pulls: lists.flatMap((list) => [...list.values()]) };
}
