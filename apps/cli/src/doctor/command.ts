import type { Command } from "commander";
import { type AdminFlags, defineAdminPassword } from "../init/command.ts";

const EXAMPLES = `
It writes nothing to the forge and pays for no model call. It exits with 1 on a fault, and 0 with only warnings.

Examples:
  council doctor
  council doctor --admin root`;

export function defineDoctor(command: Command): void {
  command
    .description("check the settings, the forge, the seats and the queue")
    .option("--admin <login>", "a Gitea admin, to check the webhook and branch protection too");
  defineAdminPassword(command);
  command.addHelpText("after", EXAMPLES).action(async (flags: AdminFlags): Promise<void> => {
    process.exitCode = await (await import("./doctor.ts")).doctor(flags);
  });
}
