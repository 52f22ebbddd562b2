import type { ModelAccess, Seat } from "@council/config";
import type { Answer } from "@council/rules";
import pLimit from "p-limit";
import { combine, type Judgement } from "./answer.ts";
import { addUsage, NO_USAGE } from "./cost.ts";
import { asCause, digest, type Redact, redactAll } from "./data.ts";
import { hasTools, limitsOf } from "./limits.ts";
import { remember } from "./paid-call.ts";
import { type Part, planReview } from "./plan.ts";
import { writePrompt, writeSecondAsk, writeSystem } from "./prompt.ts";
import { readReply } from "./reply.ts";
import { type ReviewHooks, type ReviewRequest, SeatFault } from "./request.ts";
import { loadRoute, type Question, type Route } from "./route.ts";
import { openToolbox } from "./tools.ts";

/** Four parts are about 180,000 tokens in flight. A CLI takes 140 MB a run. */
const PARTS_AT_ONCE: Record<Seat["route"], number> = {
  anthropic: 4,
  venice: 4,
  openai: 4,
  codex: 2,
  "claude-code": 2,
  command: 2,
};

/** Asks one seat about one revision. Rejects with a `SeatFault` for a fault that is not this revision's. */
export async function review(
  seat: Seat,
  access: ModelAccess,
  request: ReviewRequest,
  hooks: ReviewHooks,
): Promise<Answer> {
  hooks.signal.throwIfAborted();
  const { redact } = hooks;
  const plan = planReview(seat, request);
  const unpaid = { unseen: plan.unseen, usage: NO_USAGE };
  if (plan.do === "abstain") return { vote: "abstain", summary: plan.why, findings: [], ...unpaid };
  if (plan.do === "object-again") {
    const summary = "Nothing has changed since this seat objected, so its objection stands.";
    return { vote: "object", summary, findings: plan.findings, ...unpaid };
  }

  const limits = limitsOf(seat);
  const [route, system] = await Promise.all([loadRoute(seat.route), writeSystem(request, limits.text, redact)]);
  const ask = (part: Part): Promise<Judgement> => {
    const prompt = writePrompt(request, part, limits.text, redact);
    const toolbox = hasTools(seat) ? openToolbox(request.headTree, plan.whole, limits.tools, redact) : null;
    return judge(route, { seat, access, hooks, request, part, system, prompt, toolbox });
  };

  const faults: unknown[] = [];
  const judged: Parameters<typeof combine>[0] = [];
  // After a fault no part starts, but those in flight are paid for, so they finish and are saved.
  await pLimit(PARTS_AT_ONCE[seat.route]).map(plan.parts, async (part, index) => {
    if (faults.length > 0) return;
    try {
      const judgement = await remember(
        hooks,
        keyOf(seat, request, part),
        () => ask(part),
        ({ is }) => is === "reply",
      );
      judged[index] = { part, judgement };
    } catch (fault) {
      faults.push(fault);
    }
  });
  hooks.signal.throwIfAborted();
  if (faults.length > 0) throw gravest(faults, redact);
  return redactAll(combine(judged, plan.unseen), redact);
}

/** Checks and the description may change between two tries at one revision, and must not buy a new draw. */
function keyOf(seat: Seat, { change }: ReviewRequest, part: Part): string {
  return `part-${digest(seat.name, seat.model, change.head, JSON.stringify([part.number, part.of, part.files]))}`;
}

async function judge(route: Route, question: Question): Promise<Judgement> {
  const { redact } = question.hooks;
  const ask = route.open(question);
  let usage = NO_USAGE;
  let complaint: string | null = null;
  for (;;) {
    const { ending, usage: spent } = await ask(complaint);
    usage = addUsage(usage, spent);
    const read = ending.is === "text" ? readReply(ending.text, question.prompt) : ending;
    if (read.is === "reply") return { is: "reply", reply: redactAll(read.reply, redact), usage };
    const why = asCause(read.why, redact);
    if (read.is === "declined") return { is: "none", why, usage };
    if (complaint !== null)
      return { is: "none", why: `The seat was asked twice, and its reply could not be used: ${why}.`, usage };
    complaint = writeSecondAsk(why);
  }
}

const GRAVITY: SeatFault["kind"][] = ["seat", "unfinished", "passing"];

function gravest(faults: unknown[], redact: Redact): unknown {
  const [worst] = faults
    .filter((fault) => fault instanceof SeatFault)
    .sort(
      (one, other) =>
        GRAVITY.indexOf(one.kind) - GRAVITY.indexOf(other.kind) || (other.retryInMs ?? 0) - (one.retryInMs ?? 0),
    );
  if (!worst) return faults[0];
  const cause = asCause(worst.message, redact);
  // The caller's own faults come back as they were thrown.
  return cause === worst.message ? worst : new SeatFault(worst.kind, cause, worst.retryInMs);
}
