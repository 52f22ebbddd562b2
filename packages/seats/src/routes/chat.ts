import type { ModelAccess, Seat } from "@council/config";
import OpenAI from "openai";
import type { Billed } from "../paid-call.ts";
import { REPLY_SCHEMA } from "../reply.ts";
import { SeatFault } from "../request.ts";
import type { Ask, Question, Route } from "../route.ts";
import { TOOLS } from "../tools.ts";
import { type ChatMessage, readChatAnswer } from "./chat-answer.ts";
import { converse, type Turn } from "./conversation.ts";
import { checkEndpoint, clientOptions, OPENAI_URL, requireKey, under, withoutAmbientHeaders } from "./http.ts";

/** Venice, and any other endpoint that speaks OpenAI's chat completions. */
export const route: Route = { open, check };

const VENICE_URL = "https://api.venice.ai/api/v1";

function endpointOf(seat: Seat, access: ModelAccess): { baseURL: string; apiKey: string } {
  const baseURL = access.baseUrl ?? seat.baseUrl;
  if (seat.route === "venice") return { baseURL: baseURL ?? VENICE_URL, apiKey: requireKey(access, "VENICE_API_KEY") };
  // A local server needs no key, but the SDK insists on one.
  const apiKey = seat.keyVariable ? requireKey(access, seat.keyVariable) : (access.key ?? "none");
  return { baseURL: baseURL ?? OPENAI_URL, apiKey };
}

function connect(seat: Seat, access: ModelAccess): OpenAI {
  const unused = { adminAPIKey: null, organization: null, project: null, webhookSecret: null };
  return withoutAmbientHeaders(new OpenAI({ ...clientOptions(seat), ...endpointOf(seat, access), ...unused }));
}

function open(question: Question): Ask {
  const client = connect(question.seat, question.access);
  return converse<ChatMessage>(question, {
    say: (role, content) => ({ role, content }),
    results: (results) => results.map(({ id, text }) => ({ role: "tool", tool_call_id: id, content: text })),
    async send(messages, tools, signal): Promise<Billed<Turn<ChatMessage>>> {
      const body = parameters(question, messages, tools);
      const { data, response } = await client.chat.completions.create(body, { signal }).withResponse();
      // Some gateways answer a request for a stream in one piece.
      const whole = response.headers.get("content-type")?.includes("application/json");
      return readChatAnswer(whole ? [await response.json()] : data);
    },
  });
}

function parameters(
  { seat, access, system, toolbox }: Question,
  messages: ChatMessage[],
  tools: "offered" | "withheld",
): OpenAI.ChatCompletionCreateParamsStreaming {
  const venice = seat.route === "venice";
  // OpenAI's own reasoning models refuse `max_tokens`, and local servers know no other name for it.
  const modern = venice || endpointOf(seat, access).baseURL.startsWith(OPENAI_URL);
  const functions = TOOLS.map(({ schema, ...tool }) => ({ ...tool, parameters: schema }));
  return {
    model: seat.model,
    messages: [{ role: "system", content: system }, ...messages],
    // Venice answers a long plain request with a 504.
    stream: true,
    stream_options: { include_usage: true },
    [modern ? "max_completion_tokens" : "max_tokens"]: seat.maxOutputTokens,
    ...(seat.effort && { reasoning_effort: seat.effort as OpenAI.ReasoningEffort }),
    ...(toolbox && { tools: functions.map((tool) => ({ type: "function", function: tool })) }),
    ...(toolbox && tools === "withheld" && { tool_choice: "none" }),
    // Under a response format, Ollama and vLLM never call a tool.
    ...((modern || tools === "withheld") && {
      response_format: { type: "json_schema", json_schema: { name: "review", strict: true, schema: REPLY_SCHEMA } },
    }),
    // Venice puts a system prompt of its own first unless told not to.
    ...(venice && { venice_parameters: { include_venice_system_prompt: false } }),
  };
}

async function check(seat: Seat, access: ModelAccess): Promise<void> {
  const { baseURL, apiKey } = endpointOf(seat, access);
  // Venice lists its models to anyone.
  const path = seat.route === "venice" ? "api_keys/rate_limits" : "models";
  const answer = await checkEndpoint(under(baseURL, path), { authorization: `Bearer ${apiKey}` });
  if (/"accessPermitted":\s*false/.test(answer)) {
    throw new SeatFault("seat", "Venice does not let this key call models. Check its balance and spending limit.");
  }
}
