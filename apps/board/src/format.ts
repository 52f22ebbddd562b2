import { DAY_MS, HOUR_MS, MINUTE_MS } from "@council/records";

const WHOLE = new Intl.NumberFormat("en");
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });

export function whole(count: number): string {
  return WHOLE.format(count);
}

export function compact(count: number): string {
  return COMPACT.format(count);
}

export function dollars(usd: number): string {
  return usd > 0 && usd < 0.005 ? "<$0.01" : DOLLARS.format(usd);
}

export function percent(part: number, all: number): string {
  return all === 0 ? "–" : `${Math.round((100 * part) / all)}%`;
}

/** No finer than minutes, so that a refresh leaves most rows as they are. */
export function duration(ms: number): string {
  if (ms < MINUTE_MS) return "<1 min";
  if (ms < HOUR_MS) return `${Math.floor(ms / MINUTE_MS)} min`;
  return ms < 2 * DAY_MS ? `${Math.floor(ms / HOUR_MS)} h` : `${Math.floor(ms / DAY_MS)} d`;
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
