import { GITEA_SCOPES, GITHUB_PERMISSIONS, LEAST_ROLE } from "@council/forge/inspect";
import type { Answers } from "./answers.ts";
import type { Member } from "./members.ts";

function giteaAccountStep({ forge, repos }: Answers, { title, login, part, setting }: Member): string[] {
  return [
    `Create the account ${login} for ${title}, at ${forge.url}/user/sign_up or through an admin.`,
    `Give it the ${LEAST_ROLE[part]} role on ${repos.join(", ")}, under each repository's Settings → Collaborators.`,
    `Sign in as it, and make a token at ${forge.url}/user/settings/applications with ${GITEA_SCOPES[part].join(", ")}.`,
    `Put the token in .env as ${setting}.`,
  ];
}

function githubAppStep({ forge, repos }: Answers, { title, login, part, setting }: Member): string[] {
  const permissions = Object.entries(GITHUB_PERMISSIONS[part]);
  const form = new URLSearchParams([
    ["name", `${repos[0]?.split("/")[0]}-${login}`],
    ["url", forge.url],
    ["webhook_active", "false"],
    ...permissions,
  ]);
  const prefix = part === "clerk" ? "TIME" : setting;
  return [
    `Create a GitHub App for ${title}. For an organisation's, put /organizations/NAME before /settings:`,
    `${forge.url}/settings/apps/new?${form}`,
    `Its repository permissions are ${permissions.map(([name, level]) => `${name}: ${level}`).join(", ")}.`,
    `Generate a private key, and install the App on ${repos.join(", ")}.`,
    `Put its id in .env as ${prefix}_APP_ID, and the path of the key's file as ${prefix}_APP_KEY.`,
    `Or use an account with the Write role, and put its classic token with the scope repo in ${setting}.`,
  ];
}

function webhookStep({ forge, repos }: Answers, url: string): string[] {
  const pages = repos.map((pattern) => {
    const organisations = forge.kind === "github" ? "organizations" : "org";
    const holder = pattern.endsWith("/*") ? `${organisations}/${pattern.slice(0, -2)}` : pattern;
    return `${forge.url}/${holder}/settings/hooks`;
  });
  const events =
    forge.kind === "github"
      ? "Pull requests, Pull request reviews, Issue comments, Statuses, Check runs and Check suites"
      : "Pull Request with its Synchronized, Labeled, Comment and Reviewed events, and Statuses";
  return [
    `Unless it is there already, add a webhook at ${pages.join(" and ")}.`,
    `It posts application/json to ${url}, and its secret is TIME_WEBHOOK_SECRET from .env.`,
    `Its events are ${events}.`,
  ];
}

/** What is left for the operator to do where init has no admin to do it. Each step is some lines. */
export function stepsByHand(answers: Answers, members: Member[]): string[][] {
  const accountStep = answers.forge.kind === "github" ? githubAppStep : giteaAccountStep;
  return [
    ...members.filter(({ forge }) => forge === null).map((member) => accountStep(answers, member)),
    ...(answers.webhookUrl === null ? [] : [webhookStep(answers, answers.webhookUrl)]),
  ];
}
