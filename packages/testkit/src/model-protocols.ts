import { randomUUID } from "node:crypto";
import { type ModelCall, type ModelProtocol, type ModelSpeech, textOf, tokensIn } from "./model-script.ts";

type ServerEvent = Record<string, unknown>;

export const PROTOCOLS: Record<ModelProtocol, (call: ModelCall, speech: ModelSpeech) => ServerEvent[]> = {
  messages: answerMessages,
  chat: answerChat,
  responses: answerResponses,
};

function isToolCall(speech: ModelSpeech): speech is { tool: string; input: unknown } {
  return typeof speech === "object" && "tool" in speech;
}

function answerMessages(call: ModelCall, speech: ModelSpeech): ServerEvent[] {
  const block = messagesBlock(call, speech);
  const ending = block.type === "tool_use" ? "tool_use" : "end_turn";
  const stop = { stop_reason: speech === "refusal" ? "refusal" : speech === "cut-off" ? "max_tokens" : ending };
  const usage = { input_tokens: tokensIn(call.body), output_tokens: tokensIn(block) };
  const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model: call.model, usage };
  const [start, delta] =
    block.type === "tool_use"
      ? [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }]
      : [{ text: "" }, { type: "text_delta", text: block.text }];
  return [
    { type: "message_start", message: { ...message, content: [], stop_reason: null } },
    { type: "content_block_start", index: 0, content_block: { ...block, ...start } },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: stop, usage },
    { type: "message_stop" },
  ];
}

type MessagesBlock = { type: "text"; text: string } | { type: "tool_use"; id: string; name: string; input: unknown };

function messagesBlock(call: ModelCall, speech: ModelSpeech): MessagesBlock {
  const offered = ((call.body.tools ?? []) as { name: string }[]).map((tool) => tool.name);
  const use = { type: "tool_use", id: `toolu_${randomUUID()}` } as const;
  if (isToolCall(speech)) {
    // Claude Code puts the name of an MCP server before those of its tools.
    return {
      ...use,
      name: offered.find((name) => name.endsWith(`__${speech.tool}`)) ?? speech.tool,
      input: speech.input,
    };
  }
  // Claude Code takes a structured reply only as the input of this tool.
  if (typeof speech === "object" && "reply" in speech && offered.includes("StructuredOutput")) {
    return { ...use, name: "StructuredOutput", input: speech.reply };
  }
  return { type: "text", text: textOf(speech) };
}

function answerChat(call: ModelCall, speech: ModelSpeech): ServerEvent[] {
  const [message, finish] = chatMessage(speech);
  const usage = { prompt_tokens: tokensIn(call.body), completion_tokens: tokensIn(message) };
  const chunk = { id: `chatcmpl-${randomUUID()}`, object: "chat.completion.chunk", created: 0, model: call.model };
  return [
    { ...chunk, choices: [{ index: 0, delta: message, finish_reason: null }] },
    { ...chunk, choices: [{ index: 0, delta: {}, finish_reason: finish }] },
    { ...chunk, choices: [], usage },
  ];
}

function chatMessage(speech: ModelSpeech): [message: object, finish: string] {
  const role = "assistant";
  if (isToolCall(speech)) {
    const called = { name: speech.tool, arguments: JSON.stringify(speech.input) };
    const toolCall = { index: 0, id: `call_${randomUUID()}`, type: "function", function: called };
    return [{ role, content: null, tool_calls: [toolCall] }, "tool_calls"];
  }
  if (speech === "refusal") return [{ role, content: null, refusal: textOf(speech) }, "stop"];
  return [{ role, content: textOf(speech) }, speech === "cut-off" ? "length" : "stop"];
}

function answerResponses(call: ModelCall, speech: ModelSpeech): ServerEvent[] {
  const item = responsesItem(speech);
  const [input, output] = [tokensIn(call.body), tokensIn(item)];
  const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
  const response = { id: `resp_${randomUUID()}`, usage };
  if (speech === "refusal") {
    const error = { code: "invalid_prompt", message: "Invalid prompt: it was flagged as violating our usage policy." };
    return [{ type: "response.failed", response: { ...response, error } }];
  }
  const ending =
    speech === "cut-off"
      ? { type: "response.incomplete", response: { ...response, incomplete_details: { reason: "max_output_tokens" } } }
      : { type: "response.completed", response };
  return [{ type: "response.output_item.done", item }, ending];
}

function responsesItem(speech: ModelSpeech): object {
  if (!isToolCall(speech)) {
    return { type: "message", role: "assistant", content: [{ type: "output_text", text: textOf(speech) }] };
  }
  // Codex's models reach every tool through `exec`, whose input is JavaScript.
  const input =
    speech.tool === "exec"
      ? speech.input
      : `text(await tools.mcp__council__${speech.tool}(${JSON.stringify(speech.input)}))`;
  return { type: "custom_tool_call", call_id: `call_${randomUUID()}`, name: "exec", namespace: "functions", input };
}
