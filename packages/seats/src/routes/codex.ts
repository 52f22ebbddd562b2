import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ModelAccess, Seat } from "@council/config";
import { z } from "zod";
import { NO_TOKENS } from "../cost.ts";
import { faultOf } from "../faults.ts";
import type { Billed } from "../paid-call.ts";
import { parseJson, REPLY_SCHEMA } from "../reply.ts";
import { SeatFault } from "../request.ts";
import { type Ask, CUT_OFF, type Ending, type Question, type Route } from "../route.ts";
import { TOOLS } from "../tools.ts";
import { type Addresses, askCli } from "./cli.ts";
import { checkEndpoint, OPENAI_URL, requireKey, under } from "./http.ts";
import { checkVersion, type Exit, lastWords } from "./program.ts";
import { TOOL_SERVER } from "./tool-server.ts";

export const route: Route = { open, check };

const PROGRAM = ["codex"];

/** All that would run a command, read a file, reach the network or retry by itself. */
const FEATURES_OFF = [
  "shell_tool",
  "plugins",
  "unbounded_connection_retries",
  "apps",
  "remote_plugin",
  "hooks",
  "goals",
  "view_image",
  "image_generation",
  "browser_use",
  "computer_use",
  "tool_suggest",
  "sleep_tool",
  "shell_snapshot",
  "daemon_auto_start",
];

/** Codex leaves MCP tools out of the request, for the model to discover. */
const TOOL_HINT = `The working directory is empty. Your tools, inside \`exec\`:\n${TOOLS.map(
  ({ name, description, schema }) =>
    `tools.mcp__${TOOL_SERVER}__${name}({${Object.keys(schema.properties)}}): ${description}`,
).join("\n")}`;

function open(question: Question): Ask {
  const { seat, access, system } = question;
  const key = requireKey(access, "CODEX_API_KEY");
  return askCli(question, {
    baseUrl: access.baseUrl ?? OPENAI_URL,
    read,
    async prepare({ home, work }, addresses) {
      const [instructions, schema] = [join(home, "instructions.md"), join(home, "schema.json")];
      await mkdir(join(home, ".codex"));
      await writeFile(instructions, addresses.tools ? `${system}\n\n${TOOL_HINT}` : system);
      await writeFile(schema, JSON.stringify(REPLY_SCHEMA));
      await writeFile(join(home, ".codex", "config.toml"), settings(seat, addresses, { instructions, work }));
      // No `--sandbox`: it would override the permissions profile, and open the whole disk to reading.
      const flags = ["--json", "--ephemeral", "--skip-git-repo-check", "--strict-config", "--ignore-rules"];
      const command = [
        ...(seat.command ?? PROGRAM),
        "exec",
        ...flags,
        "--model",
        seat.model,
        "--output-schema",
        schema,
        "-",
      ];
      return { command, variables: { CODEX_API_KEY: key } };
    },
  });
}

function settings(seat: Seat, { model, tools }: Addresses, run: { instructions: string; work: string }): string {
  const values = {
    model_provider: "council",
    model_instructions_file: run.instructions,
    ...(seat.effort && { model_reasoning_effort: seat.effort }),
    approval_policy: "never",
    check_for_update_on_startup: false,
    project_doc_max_bytes: 0,
    project_root_markers: [],
    web_search: "disabled",
    default_permissions: "review",
    "analytics.enabled": false,
    "feedback.enabled": false,
    "agents.enabled": false,
    "skills.include_instructions": false,
    "skills.bundled.enabled": false,
    "shell_environment_policy.inherit": "core",
    ...Object.fromEntries(FEATURES_OFF.map((feature) => [`features.${feature}`, false])),
    'permissions.review.filesystem.":minimal"': "read",
    [`permissions.review.filesystem.${JSON.stringify(run.work)}`]: "read",
    "model_providers.council.name": "council",
    "model_providers.council.base_url": model,
    "model_providers.council.env_key": "CODEX_API_KEY",
    "model_providers.council.wire_api": "responses",
    "model_providers.council.request_max_retries": 0,
    "model_providers.council.stream_max_retries": 0,
    ...(tools && {
      [`mcp_servers.${TOOL_SERVER}.url`]: tools,
      [`mcp_servers.${TOOL_SERVER}.required`]: true,
    }),
  };
  // These values are written alike in JSON and TOML.
  return Object.entries(values)
    .map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`)
    .join("");
}

const eventShape = z.object({
  type: z.string(),
  item: z.object({ type: z.string(), text: z.string().optional() }).optional(),
  error: z.object({ message: z.string() }).optional(),
  usage: z
    .object({
      input_tokens: z.number(),
      output_tokens: z.number(),
      cached_input_tokens: z.number().optional(),
      cache_write_input_tokens: z.number().optional(),
    })
    .optional(),
});

function read({ code, stdout, stderr }: Exit): Billed<Ending> {
  const events = stdout.split("\n").flatMap((line) => eventShape.safeParse(parseJson(line)).data ?? []);
  const failure = events.findLast(({ type }) => type === "turn.failed")?.error?.message;
  if (failure !== undefined) return readFailure(failure);
  const usage = events.findLast(({ type }) => type === "turn.completed")?.usage;
  if (!usage) {
    const words = `Codex exited with ${code}: ${lastWords(stderr)}`;
    if (events.length > 0) return { result: new SeatFault("unfinished", words), tokens: null };
    return { result: new SeatFault("seat", words), tokens: NO_TOKENS };
  }
  const { input_tokens: input, output_tokens: output } = usage;
  const cached = { cacheRead: usage.cached_input_tokens, cacheWrite: usage.cache_write_input_tokens };
  const text = events.findLast(({ item }) => item?.type === "agent_message")?.item?.text ?? "";
  return { result: { is: "text", text }, tokens: { input, output, ...cached } };
}

/** Codex reports a failure in words only. */
function readFailure(words: string): Billed<Ending> {
  if (/max_output_tokens/.test(words)) return { result: CUT_OFF, tokens: null };
  const status = Number(/status:? (\d{3})/.exec(words)?.[1]) || null;
  return { result: faultOf(status, words, null), tokens: NO_TOKENS };
}

async function check(seat: Seat, access: ModelAccess): Promise<void> {
  await checkVersion(seat.command ?? PROGRAM, access);
  const authorization = `Bearer ${requireKey(access, "CODEX_API_KEY")}`;
  await checkEndpoint(under(access.baseUrl ?? OPENAI_URL, "models"), { authorization });
}
