import { type Environment, gather, loadEnvironment, readBench, readPolicy, readSeatCredential } from "@council/config";
import { openClient } from "@council/queue";
import { openCounters, openRecords } from "@council/records";
import type { Account, SeatName } from "@council/rules";
import type { Redactor } from "@council/wording";
import { readSituation, settingsReader } from "@council/worker";
import { explanationLines, explanationOf } from "./explanation.ts";
import { gitCacheIn } from "./git-cache.ts";
import { openLog } from "./log.ts";
import { seatLogin } from "./logins.ts";
import { notFound, type PullSettings, readPullSettings } from "./pull-command.ts";
import { redactorFor } from "./secrets.ts";
import { signIn } from "./sign-in.ts";
import { print, printJson } from "./terminal.ts";

/** The account of a seat whose worker has not announced it. With Redis, a token that is not here may be elsewhere. */
async function accountFromToken(
  environment: Environment,
  { address, store }: PullSettings,
  secrets: Redactor,
  seat: SeatName,
): Promise<Account | null> {
  if (store.redisUrl !== null && readSeatCredential(environment, seat) === null) return null;
  return (await signIn(address, seatLogin(environment, seat), secrets)).account;
}

/** Reads and decides exactly as the verdict job does, and carries nothing out. */
export async function explain(typed: string, { json = false }: { json?: boolean }): Promise<void> {
  const environment = loadEnvironment(process.env, process.cwd());
  const { settings, bench, policy } = gather({
    settings: () => readPullSettings(environment, typed),
    bench: () => readBench(environment),
    policy: () => readPolicy(environment),
  });
  const { address, store, pull, repos } = settings;
  const secrets = redactorFor(environment, bench.enabled);
  const [clerk, queue] = await Promise.all([
    signIn(address, settings.clerk, secrets),
    openClient({ ...store, onError: () => {} }),
  ]);
  try {
    const context = {
      ...clerk,
      repos,
      bench,
      policy,
      queue,
      records: openRecords(queue.store),
      counters: openCounters(queue.store),
      git: gitCacheIn(store.dataDir, environment),
      settings: settingsReader(clerk.forge, bench),
      log: openLog("error", secrets.redact, 2),
      redact: secrets.redact,
      unannounced: (seat: SeatName): Promise<Account | null> => accountFromToken(environment, settings, secrets, seat),
    };
    const explanation = explanationOf(await readSituation(context, pull, null).catch(notFound(pull)));
    if (json) printJson(explanation);
    else print(explanationLines(explanation));
  } finally {
    await queue.close();
  }
}
