import type { Council } from "@council/rules";
import { z } from "zod";
import { type Catalogue, findSeats, readCatalogue } from "./catalogue.ts";
import { type Environment, list, setting, splitList } from "./environment.ts";
import { gather, SettingsError } from "./faults.ts";
import type { Seat } from "./seat.ts";

/** Who sits, unless a repository chooses otherwise. */
export interface Bench {
  catalogue: Catalogue;
  standing: Seat[];
  tieBreak: Seat | null;
  quorum: number;
  /** The standing seats, the tie-break, and those that only repositories' own settings call on. */
  enabled: Seat[];
}

export type Policy = Pick<Council, "trustedLogins" | "protectedPaths" | "automerge" | "requireChecks">;

export interface Caps {
  dailyUsd: number;
  monthlyUsd: number;
}

/** Several patterns run together would match nothing, and so protect nothing. */
const RUN_TOGETHER = /[;"]|[*/]\s/;

export const pathPatterns = z.array(
  z
    .string()
    .trim()
    .min(1)
    .regex(/^[^!]/, "a pattern cannot start with !")
    .refine((pattern) => !RUN_TOGETHER.test(pattern), "separate patterns with commas"),
);

const onOffOrList = z
  .string()
  .default("on")
  .transform((text): "on" | "off" | string[] => {
    const items = splitList(text);
    if (/^(on|true|yes|1)$/i.test(items.join())) return "on";
    return /^(off|false|no|0|none)$/i.test(items.join()) ? "off" : items;
  })
  .refine((value) => value.length > 0);

export function readBench(environment: Environment): Bench {
  const read = (name: string, schema: z.ZodType<string[]>, fix: string): Seat[] => {
    const specs = setting(environment, name, schema, fix);
    return findSeats(specs, readCatalogue(environment), name);
  };
  const { catalogue, standing, tieBreaks, optional, quorum } = gather({
    catalogue: () => readCatalogue(environment),
    standing: () =>
      read(
        "TIME_REVIEW",
        list.refine((specs) => specs.length > 0),
        'the standing seats, such as "claude:haiku, codex"',
      ),
    tieBreaks: () =>
      read(
        "TIME_REVIEW_TIEBREAK",
        list
          .refine((specs) => specs.length <= 1)
          .transform((specs) => specs.filter((spec) => !/^(none|off)$/i.test(spec)))
          .default([]),
        "one seat, such as venice:kimi",
      ),
    optional: () => read("TIME_REVIEW_OPTIONAL", list.default([]), "a list of seats"),
    quorum: () =>
      setting(
        environment,
        "TIME_REVIEW_QUORUM",
        z.coerce.number().int().min(1).default(1),
        "a whole number, 1 or more",
      ),
  });
  const tieBreak = tieBreaks[0] ?? null;
  if (standing.some(({ name }) => name === tieBreak?.name)) {
    throw new SettingsError(
      `TIME_REVIEW_TIEBREAK names ${tieBreak?.name}, which is in TIME_REVIEW too. Choose another seat.`,
    );
  }
  const enabled = new Map([...standing, ...tieBreaks, ...optional].map((seat) => [seat.name, seat]));
  return { catalogue, standing, tieBreak, quorum, enabled: [...enabled.values()] };
}

export function readPolicy(environment: Environment): Policy {
  return gather<Policy>({
    trustedLogins: () =>
      splitList(environment.TIME_TRUSTED ?? "").map((login) => login.replace(/^@/, "").toLowerCase()),
    protectedPaths: () =>
      setting(
        environment,
        "TIME_PROTECTED",
        list.pipe(pathPatterns).default([]),
        "comma-separated globs such as infra/**, none starting with !",
      ),
    automerge: () => setting(environment, "TIME_AUTOMERGE", onOffOrList, "on, off, or globs of base branches"),
    requireChecks: () => setting(environment, "TIME_REQUIRE_CHECKS", onOffOrList, "on, off, or the names of checks"),
  });
}

export function readCaps(environment: Environment): Caps {
  const dollars = z
    .string()
    .regex(/^\$?(\d+\.?\d*|\.\d+)$/)
    .transform((text) => Number(text.replace("$", "")));
  const fix = "US dollars as a plain number, such as 12.50";
  return gather<Caps>({
    dailyUsd: () => setting(environment, "TIME_DAILY_USD", dollars.default(10), fix),
    monthlyUsd: () => setting(environment, "TIME_MONTHLY_USD", dollars.default(200), fix),
  });
}

/** `identities` is how many separate accounts the seats vote from. */
export function quorumWarning(quorum: number, identities: number): string | null {
  if (quorum <= identities) return null;
  return `TIME_REVIEW_QUORUM is ${quorum}, but the seats can give only ${identities} ${identities === 1 ? "vote" : "votes"} (seats without a token of their own share one), so every merge will wait for a person's approval. Lower it, add a seat, or give each seat a token.`;
}
