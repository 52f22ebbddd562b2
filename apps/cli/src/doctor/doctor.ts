import { loadEnvironment } from "@council/config";
import type { Inspector } from "@council/forge/inspect";
import { signInAsAdmin } from "../init/admin.ts";
import type { AdminFlags } from "../init/command.ts";
import { findTerminal } from "../init/prompts.ts";
import { redactorFor } from "../secrets.ts";
import { columns, print } from "../terminal.ts";
import { attempt, type Finding, together, unchecked } from "./findings.ts";
import { checkForge } from "./forge.ts";
import { checkGit, checkQueue, checkSeat } from "./machine.ts";
import { readSettings } from "./settings.ts";

function summary(findings: Finding[]): string {
  const count = (wanted: Finding["level"]): number => findings.filter(({ level }) => level === wanted).length;
  return `Faults: ${count("fault")}. Warnings: ${count("warning")}. Not checked: ${count("unchecked")}.`;
}

export async function doctor(flags: AdminFlags): Promise<number> {
  const environment = loadEnvironment(process.env, process.cwd());
  const { settings, findings: ofSettings } = readSettings(environment);
  const { forge, seats, store } = settings;
  const secrets = redactorFor(environment, seats);
  let admin: Inspector | null = null;
  const ofAdmin = await attempt("", async () => {
    if (forge && flags.admin) ({ admin } = await signInAsAdmin(forge, flags.admin, flags, findTerminal()));
    return [];
  });
  const skipped = async (what: string): Promise<Finding[]> => [unchecked(`${what}, until its settings are right.`)];
  const checked = await together([
    forge === null ? skipped("The forge") : checkForge(settings, forge, admin, secrets),
    ...seats.map((seat) => checkSeat(environment, seat)),
    checkGit(environment),
    store === null ? skipped("The queue") : checkQueue(store),
  ]);
  // One missing key, or a forge that is down, is met by several checks.
  const findings = [...new Map([...ofSettings, ...ofAdmin, ...checked].map((each) => [each.text, each])).values()];
  print([...columns(findings.map(({ level, text }) => [level, secrets.redact(text)])), "", summary(findings)]);
  return findings.some(({ level }) => level === "fault") ? 1 : 0;
}
