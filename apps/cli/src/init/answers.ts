import {
  type Bench,
  checkSpelling,
  type Environment,
  type ForgeAddress,
  gather,
  keyVariableOf,
  readBench,
  readForgeAddress,
  readListenSettings,
  readPolicy,
  readRepos,
  readWebhookUrl,
  SettingsError,
} from "@council/config";
import type { InitFlags } from "./command.ts";
import type { Terminal } from "./prompts.ts";
import { reachOf } from "./webhook-advice.ts";

const RECOMMENDED = { review: "claude:haiku, codex", tieBreak: "venice:kimi" };

export interface Answers {
  /** The settings as they will be. */
  environment: Environment;
  /** Those of them that belong in `.env`. An empty one is unset. */
  values: Record<string, string>;
  forge: ForgeAddress;
  repos: string[];
  bench: Bench;
  webhookUrl: string | null;
  /** The variables of model keys that are still missing. */
  missingKeys: string[];
}

interface Question {
  name: string;
  flag: string;
  given: string | undefined;
  text: string;
  /** Offered at the prompt, and taken where there is none. Absent when an answer is needed. */
  fallback?(environment: Environment): string;
  /** Throws a `SettingsError` for a wrong answer. */
  check(environment: Environment): unknown;
}

function questionsFor(flags: InitFlags, before: Environment): Question[] {
  return [
    {
      name: "TIME_FORGE_URL",
      flag: "--forge-url",
      given: flags.forgeUrl ?? before.TIME_FORGE_URL,
      text: "The forge's address, as a browser shows it",
      check: readForgeAddress,
    },
    {
      name: "TIME_REPOS",
      flag: "--repos",
      given: flags.repos ?? before.TIME_REPOS,
      text: "Repositories (owner/name or owner/*, comma-separated)",
      check: readRepos,
    },
    {
      name: "TIME_REVIEW",
      flag: "--review",
      given: flags.review ?? before.TIME_REVIEW,
      text: "Standing seats",
      fallback: () => RECOMMENDED.review,
      check: (environment) => readBench({ ...environment, TIME_REVIEW_TIEBREAK: "none" }),
    },
    {
      name: "TIME_REVIEW_TIEBREAK",
      flag: "--tiebreak",
      // An operator who has chosen seats and no tie-break is not given one.
      given: flags.tiebreak ?? before.TIME_REVIEW_TIEBREAK ?? ("TIME_REVIEW" in before ? "" : undefined),
      text: "Tie-break seat, or none",
      fallback: ({ TIME_REVIEW }) => (TIME_REVIEW === RECOMMENDED.review ? RECOMMENDED.tieBreak : "none"),
      check: readBench,
    },
    {
      name: "TIME_WEBHOOK_URL",
      flag: "--webhook-url",
      // Asked again after a run that died, since it is saved only once the webhook stands.
      given: flags.webhookUrl ?? before.TIME_WEBHOOK_URL,
      text: "The council's address as the forge reaches it, or none to rely on the sweep",
      fallback: (environment) =>
        reachOf(readForgeAddress(environment).url) === "loopback"
          ? `http://127.0.0.1:${readListenSettings(environment).port}/webhook`
          : "none",
      check: readWebhookUrl,
    },
  ];
}

function laidOver(environment: Environment, values: Record<string, string>): Environment {
  return Object.fromEntries(Object.entries({ ...environment, ...values }).filter(([, value]) => value !== ""));
}

async function askUntilRight(question: Question, environment: Environment, terminal: Terminal): Promise<string> {
  const fallback = question.fallback?.(environment) ?? "";
  for (;;) {
    const answer = await terminal.ask(question.text, fallback);
    try {
      question.check(laidOver(environment, { [question.name]: answer }));
      return answer;
    } catch (error) {
      // A fault in another setting is not cured by asking again.
      if (!(error instanceof SettingsError && error.faults.every((fault) => fault.startsWith(`${question.name} `))))
        throw error;
      terminal.tell(error.message);
    }
  }
}

function keysFrom(pairs: string[]): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, name, value] = /^([A-Z][A-Z0-9_]*)=(.+)$/.exec(pair) ?? [];
      if (name === undefined || value === undefined)
        throw new SettingsError("--key takes NAME=value, such as ANTHROPIC_API_KEY=….");
      return [name, value];
    }),
  );
}

function missingKeysOf(bench: Bench, environment: Environment): string[] {
  const names = new Set(bench.enabled.flatMap((seat) => keyVariableOf(seat) ?? []));
  if ("CLAUDE_CODE_OAUTH_TOKEN" in environment) names.delete("ANTHROPIC_API_KEY");
  return [...names].filter((name) => !(name in environment));
}

/** A flag comes first, then the present setting, then the prompt. */
export async function gatherAnswers(
  flags: InitFlags,
  before: Environment,
  terminal: Terminal | null,
): Promise<Answers> {
  const questions = questionsFor(flags, before);
  const needed = questions.filter(({ given, fallback }) => given === undefined && fallback === undefined);
  if (terminal === null && needed.length > 0) {
    const names = needed.map(({ flag }) => flag).join(" and ");
    throw new SettingsError(`There is no terminal to ask on. Give ${names}; council init --help has an example.`);
  }
  const values = keysFrom(flags.key ?? []);
  if (flags.forge !== undefined) values.TIME_FORGE = flags.forge;
  if (flags.requireChecks !== undefined) values.TIME_REQUIRE_CHECKS = flags.requireChecks;
  for (const question of questions) {
    const soFar = laidOver(before, values);
    const asks = terminal !== null && (!flags.yes || needed.includes(question));
    values[question.name] =
      question.given ?? (asks ? await askUntilRight(question, soFar, terminal) : (question.fallback?.(soFar) ?? ""));
  }

  const chosen = laidOver(before, values);
  const { forge, repos, bench, webhookUrl } = gather({
    forge: () => readForgeAddress(chosen),
    repos: () => readRepos(chosen),
    bench: () => readBench(chosen),
    webhookUrl: () => readWebhookUrl(chosen),
    policy: () => readPolicy(chosen),
    spelling: () => checkSpelling(chosen),
  });
  for (const name of missingKeysOf(bench, chosen)) {
    const asks = terminal !== null && !flags.yes;
    values[name] = asks ? (await terminal.askSecret(`${name}, or nothing to add it later`)).trim() : "";
  }
  const environment = laidOver(before, values);
  return { environment, values, forge, repos, bench, webhookUrl, missingKeys: missingKeysOf(bench, environment) };
}
