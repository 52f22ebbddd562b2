import { dirname, resolve } from "node:path";
import type { SeatName } from "@council/rules";
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import shipped from "../../../seats.json" with { type: "json" };
import { address, type Environment, readTextFile } from "./environment.ts";
import { gatherList, SettingsError } from "./faults.ts";
import { parseMapping } from "./mapping.ts";
import { ROUTES, type RouteName, type Seat } from "./seat.ts";

const NAME = /^[a-z][a-z0-9-]{0,38}$/;
const word = z.string().trim().toLowerCase().min(1);
const count = z.int().positive();
const price = z.number().nonnegative();

export const seatSchema = z.strictObject({
  provider: word.optional().describe("The first half of `provider:seat`. The seat's own name, if left out."),
  family: word.optional().describe("Seats of one family tend to share blind spots. The provider, if left out."),
  route: word.pipe(z.enum(ROUTES)).describe(`How the model is reached: ${ROUTES.join(", ")}.`),
  model: z.string().min(1).optional().describe("The model's id. Only a command may leave it out."),
  contextTokens: count.min(4_000).default(128_000),
  maxOutputTokens: count.optional().describe("16,000 or a quarter of the context, whichever is less, if left out."),
  prices: z
    .strictObject({
      input: price,
      output: price,
      cacheRead: price.optional(),
      cacheWrite: price.optional(),
      longPrompt: z.strictObject({ overTokens: count, factor: z.number().min(1) }).optional(),
      estimate: z.boolean().optional(),
    })
    .optional()
    .describe("US dollars for a million tokens. Only a command may leave them out."),
  timeoutSeconds: z.number().positive().max(3_600).default(600).describe("The deadline of one call or run."),
  concurrency: count.default(16).describe("Reviews at once, across all workers."),
  workerConcurrency: count.default(4).describe("Reviews at once in one worker."),
  requestsPerMinute: count.optional().describe("Model requests a minute, across all workers."),
  effort: word.optional(),
  tools: z.boolean().default(true).describe("False for a model that cannot call tools."),
  baseUrl: address.optional().describe("The endpoint of an `openai` route."),
  keyVariable: z.string().min(1).optional().describe("The variable that holds the key of an `openai` route."),
  command: z.array(z.string()).min(1).optional().describe("Program and arguments. `./` is this file's folder."),
  passVariables: z.array(z.string()).optional().describe("Variables that a command is handed."),
});

export const seatsFileSchema = z.strictObject({
  $schema: z.string().optional(),
  defaults: z.record(word, word).default({}),
  seats: z.record(z.string(), z.record(z.string(), z.unknown())).default({}),
});

export interface Catalogue {
  seats: Map<SeatName, Seat>;
  /** The seat that a provider's name alone stands for. */
  defaults: Record<string, SeatName>;
}

function fieldsNeededOn(route: RouteName): string[] {
  if (route === "command") return ["command"];
  return route === "openai" ? ["model", "prices", "baseUrl"] : ["model", "prices"];
}

function completeSeat(name: string, fields: z.output<typeof seatSchema>, where: string, folder: string): Seat {
  const faults = fieldsNeededOn(fields.route)
    .filter((key) => !(key in fields))
    .map(
      (key) =>
        `${where} needs "${key}" on the ${fields.route} route${key === "prices" ? " (zeros for a free model)" : ""}.`,
    );
  if (!NAME.test(name)) faults.push(`${where}: a seat's name is letters, digits and dashes, and starts with a letter.`);
  if (faults.length > 0) throw new SettingsError(...faults);
  const provider = fields.provider ?? name;
  return {
    ...fields,
    name,
    provider,
    family: fields.family ?? provider,
    model: fields.model ?? name,
    prices: fields.prices ?? { input: 0, output: 0 },
    maxOutputTokens: fields.maxOutputTokens ?? Math.min(16_000, Math.floor(fields.contextTokens / 4)),
    // A command runs in an empty folder, where a relative path would find nothing.
    command: fields.command?.map((part) => (/^\.\.?\//.test(part) ? resolve(folder, part) : part)),
  };
}

/** The operator's seats, laid field by field over the shipped ones. */
function buildCatalogue(json: unknown, path: string): Catalogue {
  const own = parseMapping(seatsFileSchema, json, path);
  const base = new Map<string, object>(Object.entries(shipped.seats));
  const layers = new Map<string, object>([...base.keys()].map((name) => [name, {}]));
  const overlays = Object.entries(own.seats).map(([name, fields]) => [name.trim().toLowerCase(), fields] as const);
  const twice = overlays.find(([name], index) => overlays.findIndex(([other]) => other === name) < index);
  if (twice !== undefined) throw new SettingsError(`${path} has the seat ${twice[0]} twice. Keep one.`);
  for (const [name, fields] of overlays) layers.set(name, fields);
  const seats = gatherList(
    [...layers].map(([name, fields]) => (): Seat => {
      const where = `${path}, seat ${name}`;
      const parsed = parseMapping(seatSchema, fields, where, base.get(name));
      return completeSeat(name, parsed, where, dirname(resolve(path)));
    }),
  );
  for (const [provider, name] of Object.entries(own.defaults)) {
    if (seats.some((seat) => seat.name === name && seat.provider === provider)) continue;
    throw new SettingsError(`${path}, defaults: ${provider} has no seat "${name}". Name one of its seats.`);
  }
  return { seats: new Map(seats.map((seat) => [seat.name, seat])), defaults: { ...shipped.defaults, ...own.defaults } };
}

export function readCatalogue(environment: Environment): Catalogue {
  const path = environment.TIME_SEATS_FILE;
  if (path === undefined) return buildCatalogue({}, "seats.json");
  const text = readTextFile(path, "TIME_SEATS_FILE");
  try {
    return buildCatalogue(JSON.parse(text), path);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const reason = error.message.replace(/\s+/g, " ");
    throw new SettingsError(
      `TIME_SEATS_FILE: ${path} is not JSON (${reason}). JSON has no comments or trailing commas.`,
    );
  }
}

/** `provider:seat`, a seat alone, or a provider alone. Case and spaces do not matter. */
export function findSeat(spec: string, { seats, defaults }: Catalogue, where: string): Seat {
  const specs = new Map<string, Seat>();
  for (const seat of seats.values()) {
    if (!specs.has(seat.provider) || defaults[seat.provider] === seat.name) specs.set(seat.provider, seat);
  }
  for (const seat of seats.values()) specs.set(seat.name, seat).set(`${seat.provider}:${seat.name}`, seat);
  const typed = spec.toLowerCase().replace(/\s/g, "");
  const seat = specs.get(typed);
  if (seat !== undefined) return seat;
  const misfiled = seats.get(typed.split(":").at(-1) ?? "");
  const nearest = misfiled ? `${misfiled.provider}:${misfiled.name}` : closest(typed, [...specs.keys()]);
  throw new SettingsError(`${where} names the unknown seat "${spec}". Did you mean "${nearest}"?`);
}

export function findSeats(specs: string[], catalogue: Catalogue, where: string): Seat[] {
  const found = new Set<Seat>();
  return gatherList(
    specs.map((spec) => (): Seat => {
      const seat = findSeat(spec, catalogue, where);
      if (found.has(seat)) throw new SettingsError(`${where} names the seat ${seat.name} twice. Keep one.`);
      found.add(seat);
      return seat;
    }),
  );
}
