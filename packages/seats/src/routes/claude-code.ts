import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ModelAccess, Seat } from "@council/config";
import { z } from "zod";
import { NO_TOKENS } from "../cost.ts";
import { faultOf } from "../faults.ts";
import type { Billed } from "../paid-call.ts";
import { parseJson, REPLY_SCHEMA } from "../reply.ts";
import { SeatFault } from "../request.ts";
import { type Ask, CUT_OFF, type Ending, type Question, REFUSED, type Route, TOO_LARGE } from "../route.ts";
import { ANTHROPIC_URL, checkAnthropicKey, tokensOf } from "./anthropic-account.ts";
import { askCli } from "./cli.ts";
import { checkVersion, type Exit, lastWords } from "./program.ts";
import { TOOL_SERVER } from "./tool-server.ts";

export const route: Route = { open, check };

const PROGRAM = ["claude"];

/** No `--safe-mode`, which is documented to turn off MCP servers, and so the tools. */
const FLAGS = [
  ["--print", "--output-format", "json", "--no-session-persistence"],
  ["--restricted", "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands"],
  ["--permission-mode", "dontAsk", "--tools", ""],
].flat();

const VARIABLES = {
  // Else `@/etc/passwd` in a diff attaches that file.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
  // Else another model answers in the name of one that refused.
  CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK: "1",
  CLAUDE_CODE_DISABLE_REFUSAL_RETRY: "1",
  CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: "1",
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  CLAUDE_CODE_MAX_RETRIES: "0",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_TELEMETRY: "1",
  DISABLE_ERROR_REPORTING: "1",
  DISABLE_AUTOUPDATER: "1",
};

function credentialOf({ key, subscriptionToken }: ModelAccess): Record<string, string> {
  if (key !== null) return { ANTHROPIC_API_KEY: key };
  if (subscriptionToken !== null) return { CLAUDE_CODE_OAUTH_TOKEN: subscriptionToken };
  throw new SeatFault("seat", "Neither ANTHROPIC_API_KEY nor CLAUDE_CODE_OAUTH_TOKEN is set.");
}

function open(question: Question): Ask {
  const { seat, access, system } = question;
  const variables = {
    ...VARIABLES,
    ...credentialOf(access),
    CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(seat.maxOutputTokens),
  };
  return askCli(question, {
    baseUrl: access.baseUrl ?? ANTHROPIC_URL,
    read,
    async prepare({ home }, { model, tools }) {
      // In files, since every process on the host can read a command line.
      const [instructions, servers] = [join(home, "instructions.md"), join(home, "servers.json")];
      await writeFile(instructions, system);
      await writeFile(
        servers,
        JSON.stringify({ mcpServers: tools ? { [TOOL_SERVER]: { type: "http", url: tools } } : {} }),
      );
      const command = [
        [...(seat.command ?? PROGRAM), ...FLAGS, "--model", seat.model],
        ["--system-prompt-file", instructions, "--json-schema", JSON.stringify(REPLY_SCHEMA)],
        ["--mcp-config", servers, "--allowed-tools", `mcp__${TOOL_SERVER}`],
        seat.effort ? ["--effort", seat.effort] : [],
      ].flat();
      return { command, variables: { ...variables, ANTHROPIC_BASE_URL: model } };
    },
  });
}

const count = z.number().optional();

const resultShape = z.object({
  is_error: z.boolean(),
  subtype: z.string().optional(),
  result: z.string().default(""),
  structured_output: z.unknown().optional(),
  api_error_status: z.number().nullish(),
  terminal_reason: z.string().nullish(),
  stop_reason: z.string().nullish(),
  usage: z.object({
    input_tokens: z.number(),
    output_tokens: z.number(),
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
  }),
});

function read({ code, stdout, stderr }: Exit): Billed<Ending> {
  const output = resultShape.safeParse(parseJson(stdout)).data;
  if (!output) {
    return {
      result: new SeatFault("seat", `Claude Code exited with ${code}: ${lastWords(stderr)}`),
      tokens: NO_TOKENS,
    };
  }
  return { result: endingOf(output), tokens: tokensOf(output.usage) };
}

function endingOf(output: z.infer<typeof resultShape>): Ending | SeatFault {
  const { result, structured_output: reply } = output;
  if (output.stop_reason === "refusal") return REFUSED;
  if (output.terminal_reason === "prompt_too_long") return TOO_LARGE;
  if (output.stop_reason === "max_tokens" || (output.is_error && /output token maximum/.test(result))) return CUT_OFF;
  if (!output.is_error) return { is: "text", text: reply === undefined ? result : JSON.stringify(reply) };
  if (output.subtype?.startsWith("error_max_")) return { is: "unusable", why: "it did not have the shape asked for" };
  return faultOf(output.api_error_status ?? null, result, null);
}

async function check(seat: Seat, access: ModelAccess): Promise<void> {
  credentialOf(access);
  await checkVersion(seat.command ?? PROGRAM, access);
  // A subscription's token has no free endpoint to try it on.
  if (access.key !== null) await checkAnthropicKey(seat, access);
}
