import type { Caps, SeatWithAccess } from "@council/config";
import {
  type Answer,
  type Council,
  claimsOf,
  countFloor,
  deliberate,
  type Floor,
  type SeatName,
  seatsOf,
  type Tally,
} from "@council/rules";
import type { ReviewRequest } from "@council/seats";
import { askLocally, localHooks } from "./local-seat.ts";
import type { Progress } from "./progress.ts";
import type { LocalResult } from "./report.ts";

interface Sitting {
  council: Pick<Council, "standing" | "tieBreak" | "quorum">;
  seats: SeatWithAccess[];
  request: Omit<ReviewRequest, "claims">;
  caps: Caps;
  redact(text: string): string;
  progress: Progress;
}

interface Votes {
  outcome: LocalResult["outcome"];
  tally: Tally;
  answers: Map<SeatName, Answer>;
}

/** With no forge, each seat is an identity of its own, and nobody else votes. */
function floorOf(council: Sitting["council"], answers: Map<SeatName, Answer>): Floor {
  const voice = (seat: SeatName): Floor["standing"][number] => ({
    seat,
    is: answers.get(seat)?.vote ?? "unanswered",
    account: { id: seatsOf(council).indexOf(seat) },
  });
  const { standing, tieBreak, quorum } = council;
  return {
    standing: standing.map(voice),
    tieBreak: tieBreak === null ? null : voice(tieBreak),
    others: [],
    objectionStands: false,
    quorum,
  };
}

/** Asks the standing seats, and then the tie-break if the rules call for it. */
export async function sit({ council, seats, request, caps, redact, progress }: Sitting): Promise<Votes> {
  // A CLI runs in a process group of its own, which neither Ctrl-C nor this process's exit reaches.
  const interrupted = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.once(signal, () => interrupted.abort(new Error("Interrupted.")));
  const hooks = localHooks(caps, interrupted.signal, redact);
  const answers = new Map<SeatName, Answer>();

  async function ask(served: SeatWithAccess, claims: ReviewRequest["claims"]): Promise<void> {
    const { name } = served.seat;
    progress.start(name);
    try {
      const onRetry = (why: string): void => progress.say(`${name}: trying again (${why})`);
      answers.set(name, await askLocally(served, { ...request, claims }, hooks, onRetry));
    } catch (error) {
      interrupted.abort(error);
    }
    progress.end(name, answers.get(name)?.vote ?? "stopped");
  }

  for (;;) {
    const floor = floorOf(council, answers);
    const outcome = deliberate(floor);
    if (outcome.is !== "ask") {
      return { outcome: outcome.is === "person-objects" ? "object" : outcome.is, tally: countFloor(floor), answers };
    }
    const claims = claimsOf([...answers.values()]);
    await Promise.all(seats.filter(({ seat }) => outcome.seats.includes(seat.name)).map((each) => ask(each, claims)));
    interrupted.signal.throwIfAborted();
  }
}
