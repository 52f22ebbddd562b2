import { GitError } from "@council/changes";
import { SettingsError } from "@council/config";
import { ForgeError } from "@council/forge";
import { StoreError } from "@council/queue";

export interface Finding {
  level: "ok" | "warning" | "fault" | "unchecked";
  text: string;
}

export function ok(text: string): Finding {
  return { level: "ok", text };
}

export function warning(text: string): Finding {
  return { level: "warning", text };
}

export function fault(text: string): Finding {
  return { level: "fault", text };
}

export function unchecked(text: string): Finding {
  return { level: "unchecked", text };
}

/** `lead` says what was being tried, for an error that does not name a setting itself. A bug is thrown again. */
export function faultsOf(error: unknown, lead = ""): Finding[] {
  if (error instanceof SettingsError) return error.faults.map(fault);
  if (error instanceof ForgeError || error instanceof GitError || error instanceof StoreError) {
    return [fault(`${lead} ${error.message}`.trim())];
  }
  throw error;
}

/** Runs a check so that its failure is a finding, and stops no other. */
export async function attempt(lead: string, check: () => Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    return faultsOf(error, lead);
  }
}

export async function together(checks: Promise<Finding[]>[]): Promise<Finding[]> {
  return (await Promise.all(checks)).flat();
}
