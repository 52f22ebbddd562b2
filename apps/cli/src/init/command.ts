import type { Command } from "commander";

export interface AdminFlags {
  /** False for `--no-admin`. */
  admin?: string | false;
  adminPassword?: string;
  adminPasswordStdin?: boolean;
}

export interface InitFlags extends AdminFlags {
  forgeUrl?: string;
  forge?: string;
  repos?: string;
  review?: string;
  tiebreak?: string;
  key?: string[];
  webhookUrl?: string;
  requireChecks?: string;
  prefix: string;
  adopt?: string;
  yes?: boolean;
  dryRun?: boolean;
}

const EXAMPLES = `
It asks for what the flags and the settings leave open, and is safe to run again.

Examples:
  council init
  council init --forge-url https://git.example.com --repos 'acme/*' \\
    --review claude:haiku,codex --tiebreak venice:kimi \\
    --admin root --admin-password-stdin --yes < password.txt`;

export function defineAdminPassword(command: Command): void {
  command
    .option("--admin-password <password>", "the admin's password; COUNCIL_ADMIN_PASSWORD keeps it off the process list")
    .option("--admin-password-stdin", "read the admin's password from standard input");
}

export function defineInit(command: Command): void {
  command
    .description("create the council's accounts, tokens and webhook, and write .env")
    .option("--forge-url <url>", "the forge's address as a browser shows it")
    .option("--forge <kind>", "gitea (which covers Forgejo) or github")
    .option("--repos <list>", "owner/name or owner/*, comma-separated")
    .option("--review <seats>", "the standing seats, comma-separated")
    .option("--tiebreak <seat>", "the tie-break seat, or none")
    .option("--key <NAME=value...>", "a model key to save, such as ANTHROPIC_API_KEY=…")
    .option("--webhook-url <url>", "where the forge reaches the council, or none")
    .option("--require-checks <checks>", "on, the names of checks, or off for repositories with no CI")
    .option("--admin <login>", "a Gitea site admin, whose credentials are used once and not stored")
    .option("--no-admin", "print the steps to take by hand");
  defineAdminPassword(command);
  command
    .option("--prefix <text>", "how the names of new accounts and teams start", "council-")
    .option("--adopt <logins>", "existing accounts that init may take over, comma-separated")
    .option("-y, --yes", "take the defaults, and carry out the plan without asking")
    .option("--dry-run", "show the plan and change nothing")
    .addHelpText("after", EXAMPLES)
    .action(async (flags: InitFlags): Promise<void> => {
      await (await import("./init.ts")).init(flags);
    });
}
