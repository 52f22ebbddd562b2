export * from "./echoes.ts";
export * from "./jobs.ts";
export * from "./ledger.ts";
export * from "./pacing.ts";
export * from "./records.ts";
export type { Announcement, Expectation, Order, Pause, Sitting, Summary, SweptRepo, Trouble } from "./shapes.ts";
export { PULL_STATES } from "./shapes.ts";
export * from "./statistics.ts";
export { DAY_MS, HOUR_MS, MINUTE_MS, tableName } from "./table.ts";
