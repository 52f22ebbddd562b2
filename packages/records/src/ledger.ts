import type { Caps } from "@council/config";
import type { Store } from "@council/queue";
import type { SeatName, Usage } from "@council/rules";
import { DAY_MS, tableName } from "./table.ts";

const TABLE = tableName("ledger");
/** A month's total must outlive the month, and the board looks a month back. */
const LIFE_MS = 70 * DAY_MS;
/** Counters are whole numbers, so that sums are exact. */
export const MICROS_PER_USD = 1_000_000;

export type Cap = "daily" | "monthly";

export class OverBudget extends Error {
  readonly needsUsd: number;

  constructor(cap: Cap, caps: Caps, needsUsd: number) {
    const [name, usd, reset] =
      cap === "daily"
        ? ["TIME_DAILY_USD", caps.dailyUsd, "at midnight UTC"]
        : ["TIME_MONTHLY_USD", caps.monthlyUsd, "on the first of the month"];
    super(`the ${cap} budget of $${usd} (${name}) cannot cover the next call; it resets ${reset}`);
    this.name = "OverBudget";
    this.needsUsd = needsUsd;
  }
}

export interface DaySpend extends Usage {
  /** `YYYY-MM-DD`, in UTC. */
  day: string;
  seat: SeatName;
}

export interface Ledger {
  /** Charges the estimate or throws `OverBudget`. What it returns corrects the charge to the real usage. */
  charge(seat: SeatName, estimateUsd: number, caps: Caps): Promise<(usage: Usage) => Promise<void>>;
  /** The cap that spending this much more would break. */
  brokenBy(usd: number, caps: Caps): Promise<Cap | null>;
  totals(): Promise<{ todayUsd: number; monthUsd: number }>;
  /** Oldest day first. */
  days(): Promise<DaySpend[]>;
}

function capBroken([day = 0, month = 0]: number[], caps: Caps): Cap | null {
  if (month > Math.round(caps.monthlyUsd * MICROS_PER_USD)) return "monthly";
  return day > Math.round(caps.dailyUsd * MICROS_PER_USD) ? "daily" : null;
}

export function openLedger(store: Store, now: () => number = Date.now): Ledger {
  const today = (): string => new Date(now()).toISOString().slice(0, 10);
  const totalKeys = (day: string): string[] => [`day|${day}`, `month|${day.slice(0, 7)}`];
  const readTotals = async (): Promise<number[]> => (await store.get(TABLE, totalKeys(today()))).map(Number);

  function book(day: string, seat: SeatName, micros: number, input = 0, output = 0): Promise<number[]> {
    const amounts: [string, number][] = [
      ...totalKeys(day).map((key): [string, number] => [key, micros]),
      [`seat|${day}|${seat}|usd`, micros],
      [`seat|${day}|${seat}|inputTokens`, Math.round(input)],
      [`seat|${day}|${seat}|outputTokens`, Math.round(output)],
    ];
    return store.add(TABLE, amounts, LIFE_MS);
  }

  return {
    async charge(seat, estimateUsd, caps) {
      const day = today();
      const estimate = Math.ceil(estimateUsd * MICROS_PER_USD);
      // Adding first and looking afterwards is what makes the caps hold across workers.
      const broken = capBroken(await book(day, seat, estimate), caps);
      if (broken !== null && estimate > 0) {
        await book(day, seat, -estimate);
        throw new OverBudget(broken, caps, estimateUsd);
      }
      return async ({ usd, inputTokens, outputTokens }) => {
        await book(day, seat, Math.round(usd * MICROS_PER_USD) - estimate, inputTokens, outputTokens);
      };
    },
    async brokenBy(usd, caps) {
      return capBroken(
        (await readTotals()).map((spent) => spent + Math.ceil(usd * MICROS_PER_USD)),
        caps,
      );
    },
    async totals() {
      const [day = 0, month = 0] = await readTotals();
      return { todayUsd: day / MICROS_PER_USD, monthUsd: month / MICROS_PER_USD };
    },
    async days() {
      const rows = new Map<string, DaySpend>();
      for (const [key, value] of (await store.list(TABLE)).toSorted()) {
        const [kind, day = "", seat = "", field] = key.split("|");
        if (kind !== "seat") continue;
        const row = rows.get(day + seat) ?? { day, seat, usd: 0, inputTokens: 0, outputTokens: 0 };
        rows.set(day + seat, {
          ...row,
          [field as keyof Usage]: Number(value) / (field === "usd" ? MICROS_PER_USD : 1),
        });
      }
      return [...rows.values()];
    },
  };
}
