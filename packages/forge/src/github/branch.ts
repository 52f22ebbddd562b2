import type { Branch } from "@council/rules";
import { z } from "zod";
import { onRefusal } from "../client.ts";
import { ForgeError } from "../forge.ts";
import type { Api } from "./api.ts";

const contexts = z.array(z.object({ context: z.string() }).transform((check) => check.context)).default([]);

/** The protection endpoint is for administrators, but the branch itself shows its required checks to every reader. */
const branch = z.object({
  commit: z.object({ sha: z.string() }),
  protection: z
    .object({
      required_status_checks: z
        .object({ enforcement_level: z.string().optional(), contexts: z.array(z.string()), checks: contexts })
        .optional(),
    })
    .optional(),
});

const rulePage = z.array(
  z.object({
    type: z.string(),
    parameters: z
      .object({ required_status_checks: contexts, allowed_merge_methods: z.array(z.string()).optional() })
      .optional(),
  }),
);

export type Rule = z.output<typeof rulePage>[number];

/** The rules of every active ruleset that covers a branch. */
export async function readRules(api: Api, name: string): Promise<Rule[]> {
  return api.list("/rules/branches/{name}", { name }, rulePage).catch((error: unknown) => {
    // A private repository on a free plan has no rulesets, and nor has an Enterprise Server before 3.11.
    const lacksPlan = error instanceof ForgeError && /upgrade to github/i.test(error.message);
    return onRefusal<Rule[]>(lacksPlan ? [403] : [404], [])(error);
  });
}

export function requiresMergeQueue(rules: Rule[]): boolean {
  return rules.some((rule) => rule.type === "merge_queue");
}

export async function readBranch(api: Api, name: string): Promise<Branch> {
  const [{ commit, protection }, rules] = await Promise.all([
    api.get("/branches/{name}", { name }, branch),
    readRules(api, name),
  ]);
  const classic = protection?.required_status_checks;
  const required = [
    ...(classic && classic.enforcement_level !== "off" ? [...classic.contexts, ...classic.checks] : []),
    ...rules.flatMap((rule) => rule.parameters?.required_status_checks ?? []),
  ];
  return { tip: commit.sha, requiredChecks: [...new Set(required)], requiresMergeQueue: requiresMergeQueue(rules) };
}
