import { SettingsError } from "@council/config";
import { printable } from "./terminal.ts";

/** These are the program's own mistakes, where the stack is the useful part. */
const BUGS = [TypeError, ReferenceError, RangeError];

export function describeFailure(error: unknown): string {
  if (error instanceof SettingsError && error.faults.length > 1) {
    return printable(
      `council: ${error.faults.length} things need fixing:\n${error.faults.map((fault) => `  - ${fault}\n`).join("")}`,
    );
  }
  if (!(error instanceof Error)) return `council: ${String(error)}\n`;
  return printable(`council: ${BUGS.some((bug) => error instanceof bug) ? error.stack : error.message}\n`);
}
