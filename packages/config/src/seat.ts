import type { SeatName } from "@council/rules";

export const ROUTES = ["anthropic", "claude-code", "codex", "venice", "openai", "command"] as const;
export type RouteName = (typeof ROUTES)[number];

/** US dollars for a million tokens. A cache price that is left out is the input price. */
export interface Prices {
  input: number;
  output: number;
  cacheRead?: number | undefined;
  cacheWrite?: number | undefined;
  /** A prompt of more than `overTokens` multiplies every price by `factor`. */
  longPrompt?: { overTokens: number; factor: number } | undefined;
  /** The vendor's price is not known, and this is the dearest of the family. */
  estimate?: boolean | undefined;
}

/** One entry of `seats.json`, with its defaults filled in. */
export interface Seat {
  name: SeatName;
  provider: string;
  family: string;
  route: RouteName;
  model: string;
  contextTokens: number;
  maxOutputTokens: number;
  prices: Prices;
  /** The deadline of one model call, or of one run of a CLI or command. */
  timeoutSeconds: number;
  /** Reviews at once, across all workers. */
  concurrency: number;
  /** Reviews at once in one worker. */
  workerConcurrency: number;
  requestsPerMinute?: number | undefined;
  effort?: string | undefined;
  /** False for a model that cannot call tools. */
  tools: boolean;
  /** The endpoint of an `openai` route. */
  baseUrl?: string | undefined;
  /** The variable that holds the key of an `openai` route. */
  keyVariable?: string | undefined;
  /** Program and arguments: of a `command` route, or in place of `codex` or `claude` on the path. */
  command?: string[] | undefined;
  /** Variables that a `command` route is handed. */
  passVariables?: string[] | undefined;
}

/** All that a route may use to reach its model. Routes never read the process's environment. */
export interface ModelAccess {
  key: string | null;
  /** A Claude subscription's token, for the Claude Code route. */
  subscriptionToken: string | null;
  /** Null for the vendor's own. */
  baseUrl: string | null;
  /** The whole environment of a child process, but for its home and key: the path, proxy settings, passed variables. */
  environment: Record<string, string>;
}
