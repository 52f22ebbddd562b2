import { bytesIn } from "../data.ts";
import { limitsOf, MOST_TOOL_CALLS } from "../limits.ts";
import { type Billed, paidCall } from "../paid-call.ts";
import type { Ask, Ending, Question } from "../route.ts";
import type { Toolbox } from "../tools.ts";
import { type Exit, type Folders, inPrivateFolders, runProgram } from "./program.ts";
import { serveTools } from "./tool-server.ts";

/** What is particular to one headless CLI. */
export interface Cli {
  /** Writes its settings into the private home. `toolsUrl` is null for a seat without tools. */
  prepare(folders: Folders, toolsUrl: string | null): Promise<{ command: string[]; variables: Record<string, string> }>;
  read(exit: Exit, toolCalls: number): Billed<Ending>;
}

/** What a CLI adds to each request: its own instructions and tools. */
const CLI_BYTES = 20_000;

/** A run reads its conversation once at the full price, and then some ten times from the cache at a tenth of it. */
const PASSES_WITH_TOOLS = 2;

/** A CLI runs its own loop, so a model that ignores the end of its allowance is stopped from outside. */
const CALLS_PAST_ALLOWANCE = 4;

export function askCli(question: Question, cli: Cli): Ask {
  const { seat, access, system, toolbox } = question;

  async function runOnce(input: string, deadline: AbortSignal): Promise<Billed<Ending>> {
    const overrun = new AbortController();
    let calls = 0;
    const counted = (tools: Toolbox): Toolbox => ({
      ...tools,
      run(name: string, given: unknown): Promise<string> {
        calls += 1;
        if (calls > MOST_TOOL_CALLS + CALLS_PAST_ALLOWANCE) overrun.abort();
        return tools.run(name, given);
      },
    });
    const server = toolbox && (await serveTools(counted(toolbox)));
    const run = await inPrivateFolders(async (folders) => {
      const { command, variables } = await cli.prepare(folders, server?.url ?? null);
      const environment = { ...access.environment, ...bypassProxy(access.environment), ...variables };
      return runProgram({ command, input, environment, folders, signal: AbortSignal.any([deadline, overrun.signal]) });
    }).finally(() => server?.stop());
    if (overrun.signal.aborted)
      return { result: { is: "declined", why: "The model kept calling tools and gave no reply." }, tokens: null };
    return run.is === "exit" ? cli.read(run, calls) : run.billed;
  }

  return async (complaint) => {
    const input = [question.prompt, complaint].filter(Boolean).join("\n");
    const first = bytesIn(system + input) + CLI_BYTES;
    const bytes = toolbox ? (first + limitsOf(seat).tools) * PASSES_WITH_TOOLS : first;
    const { result, usage } = await paidCall(question, bytes, (signal) => runOnce(input, signal));
    return { ending: result, usage };
  };
}

/** A proxy cannot reach the tool server. */
function bypassProxy(environment: Record<string, string>): Record<string, string> {
  const hosts = [environment.no_proxy ?? environment.NO_PROXY, "127.0.0.1"].filter(Boolean).join(",");
  return { NO_PROXY: hosts, no_proxy: hosts };
}
