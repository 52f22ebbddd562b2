import { randomBytes } from "node:crypto";
import { loadEnvironment, readListenSettings, readPolicy, SettingsError } from "@council/config";
import { ForgeError } from "@council/forge";
import type { GiteaAdmin } from "@council/forge/gitea/admin";
import { nameList } from "@council/wording";
import { print } from "../terminal.ts";
import { signInAsAdmin } from "./admin.ts";
import { type Answers, gatherAnswers } from "./answers.ts";
import type { InitFlags } from "./command.ts";
import { saveValues } from "./dot-env.ts";
import { findMembers } from "./members.ts";
import { planWithAdmin, planWithoutAdmin } from "./plan.ts";
import { findTerminal, type Terminal } from "./prompts.ts";
import { noChecksAdvice, type Survey } from "./survey.ts";
import { allowedHostAdvice, listenAdvice } from "./webhook-advice.ts";

function freshSecret(): string {
  return randomBytes(24).toString("hex");
}

async function findAdmin(flags: InitFlags, answers: Answers, terminal: Terminal | null): Promise<GiteaAdmin | null> {
  const asks = answers.forge.kind === "gitea" && !flags.yes;
  const login =
    flags.admin ?? (asks && (await terminal?.ask("A site admin's login, or nothing to be shown the steps")));
  if (!login) return null;
  const { admin, isSiteAdmin } = await signInAsAdmin(answers.forge, login, flags, terminal);
  if (isSiteAdmin) return admin;
  throw new SettingsError(`${login} is not a site admin. Give one with --admin, or see the steps with --no-admin.`);
}

function describeWork(found: Survey | null): string {
  if (found === null) return "Once the clerk has a token, council init --dry-run counts the pull requests to review.";
  const count = `Open pull requests that council serve will review, and may merge: ${found.toReview} of ${found.open}.`;
  if (found.toReview === found.open) return count;
  return `${count} The rest are drafts, strangers', idle for 7 days or seen already.`;
}

function closingNotes(
  { environment, forge, webhookUrl, missingKeys }: Answers,
  written: Record<string, string>,
): string[] {
  const shadowed = Object.entries(written).filter(([name, value]) => (process.env[name] || value) !== value);
  return [
    ...(missingKeys.length > 0 ? [`Put ${missingKeys.join(", ")} in .env.`] : []),
    ...shadowed.map(([name]) => `${name} is also set in this shell, which wins over .env. Unset it.`),
    webhookUrl && allowedHostAdvice(forge.kind, webhookUrl),
    webhookUrl && listenAdvice(webhookUrl, readListenSettings(environment)),
  ].filter((note) => note !== null);
}

async function setUp(flags: InitFlags, terminal: Terminal | null, folder: string): Promise<void> {
  if (!/^(?![-_])(?!.*[-_]{2})[a-z0-9_-]*$/.test(flags.prefix)) {
    throw new SettingsError("--prefix takes lower-case letters, digits and single dashes, such as review-.");
  }
  const [saved, before] = [loadEnvironment({}, folder), loadEnvironment(process.env, folder)];
  const answers = await gatherAnswers(flags, before, terminal);
  const admin = await findAdmin(flags, answers, terminal);
  const members = await findMembers(answers, before, flags.prefix);
  const written: Record<string, string> = {};
  const save = (values: Record<string, string>): Promise<void> => saveValues(folder, Object.assign(written, values));
  const webhookSecret = before.TIME_WEBHOOK_SECRET ?? freshSecret();
  const wishes = { flags, answers, members, saved, webhookSecret, save };
  const plan = await (admin ? planWithAdmin(admin, wishes) : planWithoutAdmin(wishes));

  const { TIME_WEBHOOK_URL: _, ...values } = answers.values;
  const unchecked = readPolicy(answers.environment).requireChecks === "off" ? [] : (plan.found?.withoutChecks ?? []);
  if (unchecked.length > 0 && terminal !== null && !flags.yes && !("TIME_REQUIRE_CHECKS" in answers.environment)) {
    terminal.tell(`No CI check was seen on ${nameList(unchecked)}, and by default nothing merges without one.`);
    if (await terminal.confirm("Merge with no check? A red or pending one still blocks."))
      values.TIME_REQUIRE_CHECKS = "off";
  }
  if (unchecked.length > 0 && values.TIME_REQUIRE_CHECKS !== "off")
    plan.notes.push(noChecksAdvice(nameList(unchecked)));
  if (!("TIME_BOARD_PASSWORD" in before)) values.TIME_BOARD_PASSWORD = freshSecret();
  // These two are saved last: a later run takes them as proof that the webhooks stand and have this secret.
  const last = {
    TIME_WEBHOOK_URL: answers.webhookUrl ?? "none",
    ...(answers.webhookUrl !== null && { TIME_WEBHOOK_SECRET: webhookSecret }),
  };
  const changed = (all: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(all).filter(([name, value]) => value !== (saved[name] ?? "")));
  const names = Object.keys(changed({ ...values, ...last }));

  print([
    `Plan for ${answers.forge.url}:`,
    ...members.flatMap(({ forge, setting, login }) => (forge ? [`  - Keep ${setting}, which works as ${login}.`] : [])),
    ...plan.steps.map(({ says }) => `  - ${says}`),
    ...(names.length > 0 ? [`  - Write ${names.join(", ")} to .env, which only you may read.`] : []),
    "",
    describeWork(plan.found),
  ]);
  if (flags.dryRun) return print([...plan.notes, "This was a dry run. Nothing was changed."]);
  if (plan.steps.length + names.length > 0 && !flags.yes) {
    if (terminal === null) throw new SettingsError("Nothing was changed. Add --yes to carry out this plan.");
    if (!(await terminal.confirm("Carry out this plan?"))) throw new SettingsError("Nothing was changed.");
  }

  // Before any token is made, so that a folder which cannot be written to loses none.
  await save(changed(values));
  for (const step of plan.steps) await step.run();
  await save(changed(last));

  const next = "Check the set-up with council doctor, and start the council with council serve.";
  const board = "The board is at /board. Its user is admin, and its password is TIME_BOARD_PASSWORD.";
  const todo = [
    ...plan.byHand,
    ...[...plan.notes, ...closingNotes(answers, written)].map((note) => [note]),
    [next, board],
  ];
  print(["", "Done. What is left for you:", ...todo.map((lines, index) => `  ${index + 1}. ${lines.join("\n     ")}`)]);
}

export async function init(flags: InitFlags): Promise<void> {
  try {
    await setUp(flags, findTerminal(), process.cwd());
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    throw new SettingsError(
      `The forge in TIME_FORGE_URL failed: ${error.message}`,
      "Put that right and run council init again. It keeps what is done.",
    );
  }
}
