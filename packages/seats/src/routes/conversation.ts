import { addUsage, NO_USAGE } from "../cost.ts";
import { bytesIn, digest } from "../data.ts";
import { MOST_TOOL_STEPS } from "../limits.ts";
import { type Billed, paidCall, remember } from "../paid-call.ts";
import { REPLY_SCHEMA } from "../reply.ts";
import type { Ask, Ending, Question } from "../route.ts";
import { TOOLS } from "../tools.ts";
import { failureOf } from "./http.ts";

export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
}

export type Turn<Message> = Ending | { is: "tools"; message: Message; calls: ToolCall[] };

/** One vendor protocol's side of a conversation. */
export interface Protocol<Message> {
  say(role: "user" | "assistant", text: string): Message;
  results(results: { id: string; text: string }[]): Message[];
  send(messages: Message[], tools: "offered" | "withheld", signal: AbortSignal): Promise<Billed<Turn<Message>>>;
}

/** The schema, the tools, and the few hundred tokens in which vendors explain both to the model. */
const FIXED_BYTES = bytesIn(JSON.stringify([REPLY_SCHEMA, TOOLS])) + 1_500;

/** Lets the model look around until it replies or its allowance is spent. A second ask keeps what it has seen. */
export function converse<Message>(question: Question, protocol: Protocol<Message>): Ask {
  const { seat, system, prompt, toolbox, hooks, request } = question;
  const messages = [protocol.say("user", prompt)];

  return async (complaint) => {
    if (complaint !== null) messages.push(protocol.say("assistant", "(unusable)"), protocol.say("user", complaint));
    let usage = NO_USAGE;
    for (let step = 0; ; step += 1) {
      const mayLook = toolbox !== null && !toolbox.isSpent() && complaint === null && step < MOST_TOOL_STEPS;
      const sent = JSON.stringify([system, messages]);
      const call = (signal: AbortSignal): Promise<Billed<Turn<Message>>> =>
        protocol.send(messages, mayLook ? "offered" : "withheld", signal).catch(failureOf);
      // Steps are saved too: a rate limit in the middle of a conversation would otherwise buy its start again.
      const { result: turn, usage: spent } = await remember(
        hooks,
        `step-${digest(seat.name, seat.model, request.change.head, sent)}`,
        () => paidCall(question, bytesIn(sent) + FIXED_BYTES, call),
        ({ result }) => result.is === "tools" && mayLook,
      );
      usage = addUsage(usage, spent);
      if (turn.is !== "tools") return { ending: turn, usage };
      if (!mayLook) return { ending: { is: "unusable", why: "it called a tool when none was left" }, usage };
      const results = [];
      for (const { id, name, input } of turn.calls) results.push({ id, text: await toolbox.run(name, input) });
      messages.push(turn.message, ...protocol.results(results));
    }
  };
}
