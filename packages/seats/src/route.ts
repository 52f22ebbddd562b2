import type { ModelAccess, RouteName, Seat } from "@council/config";
import type { Usage } from "@council/rules";
import type { Part } from "./plan.ts";
import type { ReviewHooks, ReviewRequest } from "./request.ts";
import type { Toolbox } from "./tools.ts";

/** One part of a review, as a route gets it. `system` and `prompt` are already redacted. */
export interface Question {
  seat: Seat;
  access: ModelAccess;
  hooks: ReviewHooks;
  request: ReviewRequest;
  part: Part;
  system: string;
  prompt: string;
  toolbox: Toolbox | null;
}

/** How an ask ended, unless by a `SeatFault`. What is `unusable` is asked once more; what is `declined` is not. */
export type Ending = { is: "text"; text: string } | { is: "unusable" | "declined"; why: string };

export const CUT_OFF = { is: "unusable", why: "it was cut off" } satisfies Ending;
export const REFUSED = { is: "declined", why: "The model refused to review this change." } satisfies Ending;
export const TOO_LARGE = { is: "declined", why: "The change is too large for the model to read." } satisfies Ending;

/** `complaint` is null at first, and then says what was wrong with the last reply. */
export type Ask = (complaint: string | null) => Promise<{ ending: Ending; usage: Usage }>;

export interface Route {
  open(question: Question): Ask;
  /** Throws a `SeatFault` unless the key or program works. Costs nothing. */
  check(seat: Seat, access: ModelAccess): Promise<void>;
}

export async function loadRoute(name: RouteName): Promise<Route> {
  switch (name) {
    case "anthropic":
      return (await import("./routes/anthropic.ts")).route;
    case "venice":
    case "openai":
      return (await import("./routes/chat.ts")).route;
    case "codex":
      return (await import("./routes/codex.ts")).route;
    case "claude-code":
      return (await import("./routes/claude-code.ts")).route;
    case "command":
      return (await import("./routes/command.ts")).route;
  }
}
