import { type Environment, readClerkCredential, readPolicy, readWebhookUrl, splitList } from "@council/config";
import type { GiteaAdmin } from "@council/forge/gitea/admin";
import { openInspector } from "@council/forge/inspect";
import type { Answers } from "./answers.ts";
import { stepsByHand } from "./by-hand.ts";
import type { InitFlags } from "./command.ts";
import type { Member } from "./members.ts";
import { accountSteps, resolveScope, roleSteps, type Step, webhookSteps } from "./steps.ts";
import { type Survey, survey } from "./survey.ts";

interface Wishes {
  flags: InitFlags;
  answers: Answers;
  members: Member[];
  /** What `.env` held at the start. */
  saved: Environment;
  webhookSecret: string;
  save(values: Record<string, string>): Promise<void>;
}

interface Plan {
  steps: Step[];
  /** Null while no account can read the repositories. */
  found: Survey | null;
  byHand: string[][];
  notes: string[];
}

function trustedLogins({ answers, members }: Wishes): string[] {
  return [...readPolicy(answers.environment).trustedLogins, ...members.map(({ login }) => login)];
}

export async function planWithAdmin(admin: GiteaAdmin, wishes: Wishes): Promise<Plan> {
  const { flags, answers, members, saved, webhookSecret: secret } = wishes;
  const scope = await resolveScope(admin, answers.repos);
  const accounts = await accountSteps(admin, members, splitList(flags.adopt?.toLowerCase() ?? ""), wishes.save);
  const roles = await roleSteps(admin, scope, members, accounts.absent, flags.prefix);
  const earlierUrl = readWebhookUrl(saved);
  const secretIsInUse = earlierUrl !== null && saved.TIME_WEBHOOK_SECRET === secret;
  const hooks = await webhookSteps(admin, scope, { url: answers.webhookUrl, earlierUrl, secret, secretIsInUse });
  return {
    steps: [...accounts.steps, ...roles, ...hooks],
    found: await survey(admin, scope.all, trustedLogins(wishes)),
    byHand: [],
    notes: scope.users.map(
      (user) => `Run council init again when ${user} has a new repository, to let the council in.`,
    ),
  };
}

export async function planWithoutAdmin(wishes: Wishes): Promise<Plan> {
  const { answers, members } = wishes;
  const plan = { steps: [], found: null, byHand: stepsByHand(answers, members), notes: [] };
  const clerk = members[0]?.forge;
  if (!clerk) return plan;
  const { kind, url } = answers.forge;
  const { repository } = await openInspector(kind, { url, credential: readClerkCredential(answers.environment) });
  const lists = answers.repos.map((each) => (each.endsWith("/*") ? clerk.repositories(each.slice(0, -2)) : [each]));
  const repos = new Set((await Promise.all(lists)).flat());
  return { ...plan, found: await survey({ ...clerk, repository }, [...repos], trustedLogins(wishes)) };
}
