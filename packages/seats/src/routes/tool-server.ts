import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { TOOLS, TOOLS_SPENT, type Toolbox } from "../tools.ts";
import { type Loopback, listenOnLoopback } from "./loopback.ts";

/** The name under which the CLIs know the server. */
export const TOOL_SERVER = "council";

const messageShape = z.object({
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string(),
  params: z.object({ name: z.string().optional(), arguments: z.unknown().optional() }).optional(),
});

/** The revision of MCP whose plain JSON answers over HTTP are all that this speaks. */
const MCP_VERSION = "2025-06-18";

/** Serves a toolbox to a CLI over MCP on loopback, so that it needs no shell and no file of the change is on disk. */
export async function serveTools(toolbox: Toolbox, outOfSteps: () => boolean): Promise<Loopback> {
  const run: Toolbox["run"] = async (name, input) => (outOfSteps() ? TOOLS_SPENT : toolbox.run(name, input));
  // The path is a secret of one run, since any process on the host can reach the port.
  const path = `/${randomUUID()}`;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.url !== path) return void response.writeHead(404).end();
    if (request.method !== "POST") return void response.writeHead(405).end();
    const message = messageShape.parse(await json(request));
    if (message.id === undefined) return void response.writeHead(202).end();
    const result = await answer(run, message);
    const outcome = result ? { result } : { error: { code: -32601, message: "Method not found" } };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ jsonrpc: "2.0", id: message.id, ...outcome }));
  }

  const server = await listenOnLoopback((request, response) =>
    handle(request, response).catch(() => response.writeHead(400).end()),
  );
  return { ...server, url: server.url + path };
}

async function answer(run: Toolbox["run"], { method, params }: z.infer<typeof messageShape>): Promise<object | null> {
  switch (method) {
    case "initialize":
      return {
        protocolVersion: MCP_VERSION,
        capabilities: { tools: {} },
        serverInfo: { name: TOOL_SERVER, version: "1" },
      };
    case "ping":
      return {};
    case "tools/list": {
      const annotations = { readOnlyHint: true, openWorldHint: false };
      return { tools: TOOLS.map(({ schema, ...tool }) => ({ ...tool, inputSchema: schema, annotations })) };
    }
    case "tools/call":
      return { content: [{ type: "text", text: await run(params?.name ?? "", params?.arguments ?? {}) }] };
    default:
      return null;
  }
}
