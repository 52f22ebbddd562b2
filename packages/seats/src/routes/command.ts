import { constants, access as mayAccess } from "node:fs/promises";
import { delimiter, resolve } from "node:path";
import type { ModelAccess, Seat } from "@council/config";
import { z } from "zod";
import { NO_TOKENS } from "../cost.ts";
import { bytesIn, redactAll } from "../data.ts";
import { type Billed, paidCall } from "../paid-call.ts";
import { parseJson, REPLY_SCHEMA } from "../reply.ts";
import { SeatFault } from "../request.ts";
import type { Ask, Ending, Question, Route } from "../route.ts";
import { type Exit, inPrivateFolders, lastWords, runProgram } from "./program.ts";

export const route: Route = { open, check };

/** The version of what a command reads. Fields may be added without changing it. */
const PROTOCOL_VERSION = 1;

/** EX_TEMPFAIL and EX_CONFIG of sysexits.h, and a shell's "cannot run" and "not found". */
const EXIT_FAULTS: Record<number, SeatFault["kind"]> = { 75: "passing", 78: "seat", 126: "seat", 127: "seat" };

const usageShape = z.object({ usage: z.object({ inputTokens: z.int().min(0), outputTokens: z.int().min(0) }) });

function open(question: Question): Ask {
  const { seat, access, hooks, request, part, system } = question;
  const { title, description, issue, checks } = request;
  const { files, earlier, claims } = part;
  const about = {
    title,
    description,
    issue,
    checks,
    part: { number: part.number, of: part.of },
    files,
    earlier,
    claims,
  };
  const told = {
    version: PROTOCOL_VERSION,
    seat: seat.name,
    model: seat.model,
    ...redactAll(about, hooks.redact),
  };
  return async (complaint) => {
    const prompt = [question.prompt, complaint].filter(Boolean).join("\n");
    const input = JSON.stringify({ ...told, system, prompt, schema: REPLY_SCHEMA });
    const { result, usage } = await paidCall(question, bytesIn(system + prompt), async (signal) => {
      const launch = { command: seat.command ?? [], input, environment: access.environment, signal };
      const run = await inPrivateFolders((folders) => runProgram({ ...launch, folders }));
      return run.is === "exit" ? readExit(run) : run.billed;
    });
    return { ending: result, usage };
  };
}

function readExit({ code, stdout, stderr }: Exit): Billed<Ending> {
  if (code === 0) {
    const usage = usageShape.safeParse(parseJson(stdout)).data?.usage;
    return {
      result: { is: "text", text: stdout },
      tokens: usage ? { input: usage.inputTokens, output: usage.outputTokens } : null,
    };
  }
  const words = `exited with ${code} (${lastWords(stderr)})`;
  const kind = EXIT_FAULTS[code];
  if (kind) return { result: new SeatFault(kind, `The command ${words}.`), tokens: NO_TOKENS };
  return { result: { is: "unusable", why: `the command ${words}` }, tokens: null };
}

/** Running the command could cost money, so this only finds it. */
async function check(seat: Seat, { environment }: ModelAccess): Promise<void> {
  const [program = ""] = seat.command ?? [];
  const places = (environment.PATH ?? "").split(delimiter).map((folder) => resolve(folder, program));
  await Promise.any(places.map((place) => mayAccess(place, constants.X_OK))).catch(() => {
    throw new SeatFault("seat", `${program} is not installed, or not on the path.`);
  });
}
