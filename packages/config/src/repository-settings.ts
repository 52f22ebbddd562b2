import { SETTINGS_FILE, type SeatName } from "@council/rules";
import { z } from "zod";
import { findSeats } from "./catalogue.ts";
import { type Bench, pathPatterns } from "./council-settings.ts";
import { splitList } from "./environment.ts";
import { gather, SettingsError } from "./faults.ts";
import { parseMapping } from "./mapping.ts";

const MAX_FILE_CHARACTERS = 64_000;
/** Instructions go into every prompt, so every review pays for them. */
const MAX_INSTRUCTION_CHARACTERS = 8_000;

const items = z.union([z.array(z.string()), z.string()], "expected a list, or text with commas");

export const repositorySchema = z.strictObject({
  seats: items.optional().describe("The standing seats, from among those that the operator has enabled."),
  tiebreak: z
    .union([z.string(), z.literal(false)])
    .nullish()
    .describe("The tie-break seat, or `none`."),
  quorum: z
    .union([z.int().min(1), z.string().regex(/^[1-9]\d*$/)], "expected a whole number, 1 or more")
    .optional()
    .describe("Approvals needed, net of objections."),
  protected: items.nullish().describe("More paths that need a person's approval."),
  ignored: items.nullish().describe("Paths that seats may skip, unless they are all that changed."),
  instructions: z.string().max(MAX_INSTRUCTION_CHARACTERS).nullish().describe("What seats should look for."),
});

export interface RepositorySettings {
  standing: SeatName[];
  tieBreak: SeatName | null;
  quorum: number;
  protectedPaths: string[];
  ignoredPaths: string[];
  instructions: string | null;
}

function listOf(value: string | string[] | null | undefined): string[] {
  return [value ?? []].flat().flatMap(splitList);
}

function enabledSeats(specs: string[], bench: Bench, key: string): SeatName[] {
  const where = `${SETTINGS_FILE}, ${key}`;
  const names = findSeats(specs, bench.catalogue, where).map(({ name }) => name);
  const enabled = bench.enabled.map(({ name }) => name);
  const others = names.filter((name) => !enabled.includes(name));
  if (others.length === 0) return names;
  throw new SettingsError(
    `${where}: the operator has not enabled ${others.join(", ")}. Choose among ${enabled.join(", ")}.`,
  );
}

function patternsOf(value: string | string[] | null | undefined, key: string): string[] {
  const { data, error } = pathPatterns.safeParse(listOf(value));
  if (data === undefined) throw new SettingsError(`${SETTINGS_FILE}, ${key}: ${error.issues[0]?.message}.`);
  return data;
}

async function parseFile(text: string): Promise<unknown> {
  if (text.length > MAX_FILE_CHARACTERS)
    throw new SettingsError(`${SETTINGS_FILE} is over 64,000 characters. Shorten it.`);
  if (text.includes("\0")) throw new SettingsError(`${SETTINGS_FILE} is not UTF-8 text. Save it as UTF-8.`);
  return (await import("./yaml.ts")).parseYaml(text);
}

/** The operator's council, with a repository's own file (null when it has none) laid over it. */
export async function readRepositorySettings(text: string | null, bench: Bench): Promise<RepositorySettings> {
  const file = text === null ? {} : parseMapping(repositorySchema, await parseFile(text), SETTINGS_FILE);
  const settings = gather<RepositorySettings>({
    standing: () =>
      file.seats === undefined
        ? bench.standing.map(({ name }) => name)
        : enabledSeats(listOf(file.seats), bench, "seats"),
    tieBreak: () => {
      if (file.tiebreak === undefined) return bench.tieBreak?.name ?? null;
      if (!file.tiebreak || /^(none|off|no)$/i.test(file.tiebreak)) return null;
      return enabledSeats([file.tiebreak], bench, "tiebreak")[0] ?? null;
    },
    quorum: () => Number(file.quorum ?? bench.quorum),
    protectedPaths: () => patternsOf(file.protected, "protected"),
    ignoredPaths: () => patternsOf(file.ignored, "ignored"),
    instructions: () => file.instructions?.trim() || null,
  });
  if (settings.standing.length === 0) throw new SettingsError(`${SETTINGS_FILE}, seats: name at least one seat.`);
  if (settings.tieBreak !== null && settings.standing.includes(settings.tieBreak)) {
    throw new SettingsError(
      `${SETTINGS_FILE}: ${settings.tieBreak} is both a standing seat and the tie-break. Set tiebreak to another seat, or to none.`,
    );
  }
  return settings;
}
