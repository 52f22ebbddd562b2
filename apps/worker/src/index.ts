export { keepGitCacheTrimmed, startSeat, startVerdict } from "./start.ts";
export { settingsReader } from "./verdict/settings.ts";
export { readSituation, type Situation } from "./verdict/situation.ts";
export { seatCells } from "./verdict/summary.ts";
