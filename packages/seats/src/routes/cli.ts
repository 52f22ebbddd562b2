import { NO_TOKENS } from "../cost.ts";
import { bytesIn } from "../data.ts";
import { retryDelay } from "../faults.ts";
import { limitsOf, MOST_TOOL_STEPS } from "../limits.ts";
import { type Billed, paidCall } from "../paid-call.ts";
import { SeatFault } from "../request.ts";
import type { Ask, Ending, Question } from "../route.ts";
import { failureOf } from "./http.ts";
import type { Loopback } from "./loopback.ts";
import { type Exit, type Folders, inPrivateFolders, runProgram } from "./program.ts";
import { relayTo, type Traffic } from "./relay.ts";
import { serveTools } from "./tool-server.ts";

export interface Addresses {
  model: string;
  /** Null for a seat without tools. */
  tools: string | null;
}

/** What is particular to one headless CLI. */
export interface Cli {
  baseUrl: string;
  /** Writes its settings into the private home. */
  prepare(folders: Folders, addresses: Addresses): Promise<{ command: string[]; variables: Record<string, string> }>;
  read(exit: Exit): Billed<Ending>;
}

/** What a CLI adds to each request: its own instructions and tools. */
const CLI_BYTES = 20_000;

/** A run reads its conversation once at the full price, and then some ten times from the cache at a tenth of it. */
const PASSES_WITH_TOOLS = 2;

/** The steps of looking around, the reply, and the few times that a CLI asks again by itself. */
const MOST_REQUESTS = MOST_TOOL_STEPS + 6;

const OVERRUN: Ending = { is: "declined", why: "The model kept calling tools and gave no reply." };

export function askCli(question: Question, cli: Cli): Ask {
  const { seat, system, toolbox } = question;
  return async (complaint) => {
    const input = [question.prompt, complaint].filter(Boolean).join("\n");
    const first = bytesIn(system + input) + CLI_BYTES;
    const [bytes, passes] = toolbox ? [first + limitsOf(seat).tools, PASSES_WITH_TOOLS] : [first, 1];
    const { result, usage } = await paidCall(question, bytes * passes, (signal) =>
      runCli(question, cli, input, signal),
    );
    return { ending: result, usage };
  };
}

async function runCli(
  { access, toolbox }: Question,
  cli: Cli,
  input: string,
  deadline: AbortSignal,
): Promise<Billed<Ending>> {
  const traffic: Traffic = { requests: 0, status: null, headers: new Headers(), error: null };
  const overrun = new AbortController();
  const signal = AbortSignal.any([deadline, overrun.signal]);
  let relay: Loopback | null = null;
  let tools: Loopback | null = null;
  try {
    // The relay cannot use a proxy, and the CLIs can.
    const proxied = Object.keys(access.environment).some((name) => /^(https|all)_proxy$/i.test(name));
    if (!proxied) relay = await relayTo(cli.baseUrl, traffic, MOST_REQUESTS, () => overrun.abort());
    if (toolbox) {
      // An API seat's tools are withheld after its last step; a CLI's can only say that they are spent.
      tools = await serveTools(toolbox, () => traffic.requests > MOST_TOOL_STEPS);
    }
    const addresses = { model: relay?.url ?? cli.baseUrl, tools: tools?.url ?? null };
    const run = await inPrivateFolders(async (folders) => {
      const { command, variables } = await cli.prepare(folders, addresses);
      const environment = { ...access.environment, ...bypassProxy(access.environment), ...variables };
      return runProgram({ command, input, environment, folders, signal });
    });
    if (overrun.signal.aborted) return { result: OVERRUN, tokens: null };
    return run.is === "exit" ? correct(cli.read(run), traffic, toolbox?.wasUsed() ?? false) : run.billed;
  } finally {
    relay?.stop();
    tools?.stop();
  }
}

/** How the CLIs say that an answer began and never ended, for runs with no relay. */
const BROKE_OFF = /disconnected|dropped|ECONNRESET|timed out|mid-response/i;

/** Adds what the relay saw to what the CLI said. */
function correct(
  billed: Billed<Ending>,
  { requests, status, headers, error }: Traffic,
  looked: boolean,
): Billed<Ending> {
  const { result } = billed;
  // Codex counts nothing for a run that fails, though its earlier steps were paid for.
  const uncounted = billed.tokens === NO_TOKENS && (looked || requests > 1);
  const tokens = uncounted || !billed.tokens ? null : { ...billed.tokens, requests: Math.max(1, requests) };
  if (!(result instanceof SeatFault)) return { result, tokens };
  if (error) {
    const failure = failureOf(error);
    return { result: failure.result, tokens: failure.tokens && tokens };
  }
  if (result.kind === "passing" && (status === null ? BROKE_OFF.test(result.message) : status === 200)) {
    return { result: new SeatFault("unfinished", result.message), tokens: null };
  }
  return { result: new SeatFault(result.kind, result.message, retryDelay(status, headers, Date.now())), tokens };
}

/** A proxy cannot reach the servers on loopback. */
function bypassProxy(environment: Record<string, string>): Record<string, string> {
  const hosts = [environment.no_proxy ?? environment.NO_PROXY, "127.0.0.1"].filter(Boolean).join(",");
  return { NO_PROXY: hosts, no_proxy: hosts };
}
