#!/usr/bin/env node
import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { defineDoctor } from "./doctor/command.ts";
import { defineInit } from "./init/command.ts";

// Each action loads its own code, so that `council --help` starts as quickly as Node does.

const USAGE_EXIT = 2;

function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}\n`;
}

const program = new Command("council")
  .description("Several AI seats review every pull request, vote, and merge it or hand it over to a person.")
  .version(manifest.version)
  .hook("preAction", async () => (await import("./engine.ts")).tuneEngine())
  .showHelpAfterError("(add --help for usage)")
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : USAGE_EXIT))
  .addHelpText(
    "after",
    `${examples("council init", "council doctor", "council serve")}\nSettings come from the environment, or from .env in the working directory.`,
  );

defineInit(program.command("init"));
defineDoctor(program.command("doctor"));

program
  .command("serve")
  .description("Run the service")
  .argument("[role...]", "producer, verdict, board, seats or seat:<name> (default: all)")
  .option("--once", "sweep, work until idle, and exit")
  .option("--dry-run", "log what would be written to the forge, and write nothing (seats still call their models)")
  .addHelpText("after", examples("council serve", "council serve seat:haiku", "council serve --once --dry-run"))
  .action(async (roles, options) => (await import("./serve/serve.ts")).serve(roles, options));

program
  .command("explain")
  .description("Show a pull request's votes, verdict and gates, and what happens next")
  .argument("<pull>", "owner/name#12, or its address")
  .option("--json", "print JSON")
  .addHelpText(
    "after",
    examples("council explain acme/shop#12", "council explain https://git.example.com/acme/shop/pulls/12 --json"),
  )
  .action(async (pull, options) => (await import("./explain.ts")).explain(pull, options));

program
  .command("enqueue")
  .description("Have the council look at a pull request now")
  .argument("<pull>", "owner/name#12, or its address")
  .option("--again", "as /council review: ask the seats that abstained, or review a stranger's pull request")
  .addHelpText("after", examples("council enqueue acme/shop#12 --again"))
  .action(async (pull, options) => (await import("./enqueue.ts")).enqueue(pull, options));

program
  .command("review")
  .description("Have the council review the local branch, with no forge")
  .argument("[base]", "the branch that it would be merged into (default: the remote's default branch)")
  .option("--json", "print JSON")
  .addHelpText(
    "after",
    `${examples("council review", "council review origin/release --json")}\nExits 0 on approval, 1 on an objection or a split, and 2 on an error.`,
  )
  .action(async (base, options) => (await import("./review/review.ts")).reviewBranch(base, options));

program
  .command("seats")
  .description("List the seats, their models and their prices")
  .option("--json", "print JSON")
  .addHelpText("after", examples("council seats"))
  .action(async (options) => (await import("./seats.ts")).listSeats(options));

// A reader that has seen enough, as `head` has, is no fault.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write((await import("./failure.ts")).describeFailure(error));
  // For `review`, 1 is an objection.
  process.exit(program.args[0] === "review" ? USAGE_EXIT : 1);
}
