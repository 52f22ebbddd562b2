import type OpenAI from "openai";
import { z } from "zod";
import type { Tokens } from "../cost.ts";
import type { Billed } from "../paid-call.ts";
import { parseJson } from "../reply.ts";
import { CUT_OFF, REFUSED } from "../route.ts";
import type { Turn } from "./conversation.ts";

export type ChatMessage = OpenAI.ChatCompletionMessageParam & { reasoning_content?: string };

const text = z.string().nullish();

const pieceShape = z.object({
  content: text,
  refusal: text,
  reasoning_content: text,
  tool_calls: z
    .array(
      z.object({ index: z.int().nullish(), id: text, function: z.object({ name: text, arguments: text }).nullish() }),
    )
    .nullish(),
});

const chunkShape = z.object({
  choices: z
    .array(z.object({ delta: pieceShape.nullish(), message: pieceShape.nullish(), finish_reason: text }))
    .nullish(),
  usage: z
    .object({
      prompt_tokens: z.number(),
      completion_tokens: z.number(),
      prompt_tokens_details: z.object({ cached_tokens: z.number().nullish() }).nullish(),
    })
    .nullish()
    .catch(null),
});

interface Gathered {
  content: string;
  refusal: string;
  reasoning: string;
  calls: Map<number, OpenAI.ChatCompletionMessageFunctionToolCall>;
}

/** Joins a stream's chunks. The SDK's own helper keeps only the last piece of the reasoning, which Kimi wants back. */
export async function readChatAnswer(chunks: AsyncIterable<unknown> | unknown[]): Promise<Billed<Turn<ChatMessage>>> {
  const gathered: Gathered = { content: "", refusal: "", reasoning: "", calls: new Map() };
  let finish: string | null = null;
  let tokens: Tokens | null = null;
  for await (const chunk of chunks) {
    const { choices, usage } = chunkShape.parse(chunk);
    const choice = choices?.[0];
    gather(gathered, choice?.delta ?? choice?.message ?? {});
    finish = choice?.finish_reason ?? finish;
    if (usage) {
      const cacheRead = usage.prompt_tokens_details?.cached_tokens ?? 0;
      tokens = { input: usage.prompt_tokens, output: usage.completion_tokens, cacheRead };
    }
  }
  if (finish === null || finish === "error") throw new Error("The stream ended before the reply did.");
  return { result: turnOf(gathered, finish), tokens };
}

function gather(gathered: Gathered, piece: z.infer<typeof pieceShape>): void {
  gathered.content += piece.content ?? "";
  gathered.refusal += piece.refusal ?? "";
  gathered.reasoning += piece.reasoning_content ?? "";
  for (const [position, { index, id, function: called }] of (piece.tool_calls ?? []).entries()) {
    const key = index ?? position;
    const call = gathered.calls.get(key) ?? {
      id: id ?? `call_${key}`,
      type: "function",
      function: { name: "", arguments: "" },
    };
    call.function.name ||= called?.name ?? "";
    call.function.arguments += called?.arguments ?? "";
    gathered.calls.set(key, call);
  }
}

function turnOf({ content, refusal, reasoning, calls }: Gathered, finish: string): Turn<ChatMessage> {
  if (refusal || finish === "content_filter") return REFUSED;
  if (finish === "length") return CUT_OFF;
  if (calls.size === 0) return { is: "text", text: content };
  const made = [...calls.values()];
  return {
    is: "tools",
    message: { role: "assistant", content, tool_calls: made, ...(reasoning && { reasoning_content: reasoning }) },
    calls: made.map(({ id, function: called }) => ({ id, name: called.name, input: parseJson(called.arguments) })),
  };
}
