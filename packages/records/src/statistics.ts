import type { Store } from "@council/queue";
import type { Answer, SeatName, Usage, Vote } from "@council/rules";
import { MICROS_PER_USD } from "./ledger.ts";
import { DAY_MS, tableName } from "./table.ts";

const TABLE = tableName("statistics");
/** Prometheus takes a counter that starts again in its stride. */
const LIFE_MS = 3_650 * DAY_MS;
const COUNTED_MS = 30 * DAY_MS;

/** Upper bounds of the review-time histogram. */
export const REVIEW_SECONDS = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600];

export type CountedOutcome = "merged" | "objected" | "split" | "handed-over";

export interface SeatStatistics extends Usage {
  answers: Record<Answer["vote"], number>;
  /** Reviews that called the model: how many, their time in all, and how many took at most each of `REVIEW_SECONDS`. */
  timed: { count: number; seconds: number; atMost: number[] };
}

export interface Statistics {
  seats: Map<SeatName, SeatStatistics>;
  outcomes: Record<CountedOutcome, number>;
  /** Revisions on which every standing seat answered, and those of them that were tied. */
  rounds: { all: number; tied: number };
  pairs: { seats: [SeatName, SeatName]; agreed: number; all: number }[];
}

export interface Counters {
  usage(seat: SeatName, usage: Usage): Promise<void>;
  /** `seconds` is null for an answer that needed no model call. */
  answer(seat: SeatName, vote: Answer["vote"], seconds: number | null): Promise<void>;
  /** These three count once for each `revision`, however often they are called. */
  outcome(revision: string, outcome: CountedOutcome): Promise<void>;
  round(revision: string, tied: boolean): Promise<void>;
  agreement(revision: string, votes: { seat: SeatName; vote: Vote }[]): Promise<void>;
  read(): Promise<Statistics>;
}

function statisticsFrom(counts: Map<string, number>): Statistics {
  const count = (...key: (string | number)[]): number => counts.get(key.join("|")) ?? 0;
  const keys = [...counts.keys()].toSorted().map((key) => key.split("|"));
  const seatOf = (seat: string): SeatStatistics => {
    const of = (field: string | number): number => count("seat", seat, field);
    return {
      answers: { approve: of("approve"), object: of("object"), abstain: of("abstain") },
      timed: { count: of("timed"), seconds: of("ms") / 1000, atMost: REVIEW_SECONDS.map(of) },
      inputTokens: of("input"),
      outputTokens: of("output"),
      usd: of("micros") / MICROS_PER_USD,
    };
  };
  const outcome = (name: CountedOutcome): number => count("outcome", name);
  return {
    seats: new Map(keys.flatMap(([kind, seat = ""]) => (kind === "seat" ? [[seat, seatOf(seat)] as const] : []))),
    outcomes: {
      merged: outcome("merged"),
      objected: outcome("objected"),
      split: outcome("split"),
      "handed-over": outcome("handed-over"),
    },
    rounds: { all: count("rounds"), tied: count("ties") },
    pairs: keys.flatMap(([kind, one = "", other = ""]): Statistics["pairs"] =>
      kind === "pair"
        ? [{ seats: [one, other], agreed: count("agreed", one, other), all: count("pair", one, other) }]
        : [],
    ),
  };
}

export function openCounters(store: Store): Counters {
  async function add(amounts: Record<string, number>): Promise<void> {
    await store.add(
      TABLE,
      Object.entries(amounts).map(([key, amount]) => [key, Math.round(amount)]),
      LIFE_MS,
    );
  }

  async function addOnce(event: string, amounts: Record<string, number>): Promise<void> {
    const [times] = await store.add(tableName("counted"), [[event, 1]], COUNTED_MS);
    if (times === 1) await add(amounts);
  }

  return {
    usage: (seat, { inputTokens, outputTokens, usd }) =>
      add({
        [`seat|${seat}|input`]: inputTokens,
        [`seat|${seat}|output`]: outputTokens,
        [`seat|${seat}|micros`]: usd * MICROS_PER_USD,
      }),
    answer(seat, vote, seconds) {
      const fields: [string | number, number][] = [[vote, 1]];
      if (seconds !== null) {
        fields.push(["timed", 1], ["ms", seconds * 1000]);
        for (const bound of REVIEW_SECONDS) if (seconds <= bound) fields.push([bound, 1]);
      }
      return add(Object.fromEntries(fields.map(([field, amount]) => [`seat|${seat}|${field}`, amount])));
    },
    outcome: (revision, outcome) => addOnce(`${revision}|${outcome}`, { [`outcome|${outcome}`]: 1 }),
    round: (revision, tied) => addOnce(`${revision}|round`, { rounds: 1, ties: Number(tied) }),
    async agreement(revision, votes) {
      const pairs = votes.flatMap((one) =>
        votes
          .filter((other) => one.seat < other.seat)
          .map((other) => [`${one.seat}|${other.seat}`, one.vote === other.vote] as const),
      );
      await Promise.all(
        pairs.map(([pair, agreed]) =>
          addOnce(`${revision}|${pair}`, { [`pair|${pair}`]: 1, [`agreed|${pair}`]: Number(agreed) }),
        ),
      );
    },
    read: async () => statisticsFrom(new Map((await store.list(TABLE)).map(([key, value]) => [key, Number(value)]))),
  };
}
