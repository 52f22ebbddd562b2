import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { PROTOCOLS } from "./model-protocols.ts";
import {
  type ModelCall,
  type ModelOutcome,
  type ModelProtocol,
  type ModelScript,
  replyFor,
  type ScriptedStatus,
} from "./model-script.ts";
import { LOOPBACK, listenOnLoopback, stopServer } from "./ports.ts";

export type { ModelCall, ModelOutcome, ModelScript } from "./model-script.ts";

/** Scripted stand-ins for the model vendors, behind the real SDKs and CLIs. */
export interface Models {
  url: string;
  environment: Record<`${"ANTHROPIC" | "VENICE" | "CODEX"}_${"API_KEY" | "BASE_URL"}`, string>;
  /** Decides every later call. Until then, each approves. */
  script(script: ModelScript): void;
  /** Calls to a model, in the order they arrived. Key checks are not among them. */
  calls: ModelCall[];
  stop(): Promise<void>;
}

const KEYS = {
  ANTHROPIC_API_KEY: "dummy-anthropic-key-0001",
  VENICE_API_KEY: "dummy-venice-key-0002",
  CODEX_API_KEY: "dummy-codex-key-0003",
};

const ENDINGS: [string, ModelProtocol][] = [
  ["/messages", "messages"],
  ["/chat/completions", "chat"],
  ["/responses", "responses"],
];

export async function startModels(): Promise<Models> {
  const calls: ModelCall[] = [];
  let script: ModelScript = () => "approve";

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ""] = (request.url ?? "").split("?");
    const protocol = ENDINGS.find(([ending]) => path.endsWith(ending))?.[1];
    if (request.method !== "POST" || !protocol) return sendStatus(response, checkKey(path, request));
    const hangUp = new AbortController();
    response.on("close", () => response.writableEnded || hangUp.abort());
    const body = (await json(request)) as Record<string, unknown>;
    const prompt = textsIn([body.system, body.instructions, body.messages, body.input]).join("\n");
    const call = { model: String(body.model), protocol, prompt, body, headers: request.headers, signal: hangUp.signal };
    calls.push(call);
    send(response, call, await script(call));
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error) => sendStatus(response, { status: 500, body: errorBody(String(error)) }));
  });
  // A busy client may otherwise reuse a connection just as the server closes it.
  server.keepAliveTimeout = 0;
  const url = `http://${LOOPBACK}:${await listenOnLoopback(server)}`;
  return {
    url,
    environment: { ...KEYS, ANTHROPIC_BASE_URL: url, VENICE_BASE_URL: `${url}/api/v1`, CODEX_BASE_URL: `${url}/v1` },
    calls,
    script(next: ModelScript): void {
      script = next;
    },
    stop: () => stopServer(server),
  };
}

function send(response: ServerResponse, call: ModelCall, outcome: ModelOutcome): void {
  if (outcome === "drop") {
    response.destroy();
    return;
  }
  if (typeof outcome === "object" && "status" in outcome) {
    sendStatus(response, outcome);
    return;
  }
  const speech = outcome === "approve" || outcome === "object" ? { reply: replyFor(outcome, call.prompt) } : outcome;
  const events = PROTOCOLS[call.protocol](call, speech);
  // Every route asks for a stream.
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  }
  response.end(call.protocol === "chat" ? "data: [DONE]\n\n" : "");
}

function sendStatus(response: ServerResponse, { status, headers, body }: ScriptedStatus): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body ?? errorBody(`Scripted status ${status}`)));
}

function errorBody(message: string): object {
  return { type: "error", error: { type: "api_error", message } };
}

/** The vendors' free endpoints, which take only the keys of `environment`. */
function checkKey(path: string, { headers }: IncomingMessage): ScriptedStatus {
  if (!/\/(models|api_keys\/rate_limits)$/.test(path)) return { status: 404 };
  const key = headers["x-api-key"] ?? headers.authorization?.replace("Bearer ", "");
  if (!Object.values(KEYS).includes(String(key))) return { status: 401, body: errorBody("Invalid API key") };
  return { status: 200, body: { data: path.endsWith("/rate_limits") ? { accessPermitted: true } : [] } };
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  if (typeof value !== "object" || value === null) return [];
  const { text, content, output } = value as Record<string, unknown>;
  return textsIn([text, content, output]);
}
