import Anthropic from "@anthropic-ai/sdk";
import type { ModelAccess, Seat } from "@council/config";
import type { Billed } from "../paid-call.ts";
import { REPLY_SCHEMA } from "../reply.ts";
import { type Ask, CUT_OFF, type Question, REFUSED, type Route, TOO_LARGE } from "../route.ts";
import { TOOLS } from "../tools.ts";
import { ANTHROPIC_URL, checkAnthropicKey, tokensOf } from "./anthropic-account.ts";
import { converse, type Turn } from "./conversation.ts";
import { clientOptions, requireKey, withoutAmbientHeaders } from "./http.ts";

type Message = Anthropic.MessageParam;

export const route: Route = { open, check: checkAnthropicKey };

function connect(seat: Seat, access: ModelAccess): Anthropic {
  const apiKey = requireKey(access, "ANTHROPIC_API_KEY");
  const baseURL = access.baseUrl ?? ANTHROPIC_URL;
  const options = { ...clientOptions(seat), apiKey, baseURL, webhookKey: null };
  return withoutAmbientHeaders(new Anthropic({ ...options, openTelemetry: false }));
}

function open(question: Question): Ask {
  const client = connect(question.seat, question.access);
  return converse<Message>(question, {
    say: (role, content) => ({ role, content }),
    results: (results) => [
      {
        role: "user",
        content: results.map(({ id, text }) => ({ type: "tool_result", tool_use_id: id, content: text })),
      },
    ],
    async send(messages, tools, signal): Promise<Billed<Turn<Message>>> {
      // A plain request is silent until it is done, and Node gives up on headers after five minutes.
      const message = await client.messages.stream(parameters(question, messages, tools), { signal }).finalMessage();
      return { result: turnOf(message), tokens: tokensOf(message.usage) };
    },
  });
}

const CACHED = { cache_control: { type: "ephemeral" } } as const;

function parameters(
  { seat, system, toolbox }: Question,
  messages: Message[],
  tools: "offered" | "withheld",
): Anthropic.MessageStreamParams {
  return {
    model: seat.model,
    max_tokens: seat.maxOutputTokens,
    system: [{ type: "text", text: system, ...CACHED }],
    messages,
    output_config: {
      format: { type: "json_schema", schema: REPLY_SCHEMA },
      ...(seat.effort && { effort: seat.effort as Anthropic.OutputConfig["effort"] }),
    },
    ...(toolbox && { tools: TOOLS.map(({ schema, ...tool }) => ({ ...tool, input_schema: schema })) }),
    // Caching the conversation costs a quarter more, so it pays only while another step may follow.
    ...(tools === "offered" ? CACHED : toolbox && { tool_choice: { type: "none" } }),
  };
}

function turnOf({ stop_reason: stop, content }: Anthropic.Message): Turn<Message> {
  if (stop === "refusal") return REFUSED;
  if (stop === "model_context_window_exceeded") return TOO_LARGE;
  if (stop === "max_tokens") return CUT_OFF;
  const calls = content.filter((block) => block.type === "tool_use");
  if (stop === "tool_use" && calls.length > 0) return { is: "tools", message: { role: "assistant", content }, calls };
  if (stop !== "end_turn") return { is: "unusable", why: `it stopped with ${stop}` };
  return { is: "text", text: content.map((block) => (block.type === "text" ? block.text : "")).join("") };
}
