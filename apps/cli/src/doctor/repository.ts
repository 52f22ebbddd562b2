import { devNull, tmpdir } from "node:os";
import { isolatedGit, run, withSettings } from "@council/changes/git";
import { type Bench, childEnvironment, readRepositorySettings, SettingsError } from "@council/config";
import { onRefusal } from "@council/forge/client";
import { type Inspector, LEAST_ROLE, type RepoFacts, type Role, reaches } from "@council/forge/inspect";
import { type RepoName, SETTINGS_FILE, seatsOf } from "@council/rules";
import { nameList } from "@council/wording";
import { noChecksAdvice, showsChecks } from "../init/survey.ts";
import type { Holder, Holders } from "./accounts.ts";
import { attempt, type Finding, fault, ok, together, unchecked, warning } from "./findings.ts";
import type { Settings } from "./settings.ts";

/** Findings say this in place of a repository's name, so that those of many repositories can share a line. */
export const HERE = "\u0000repository";

const MISNAMED = [".council.yaml", "council.yml"];
const GIT_DEADLINE_MS = 30_000;

export interface Visit extends Holders {
  settings: Settings;
  clerk: Holder;
  /** The admin's view where one was given, else the clerk's. */
  best: Inspector;
  repo: RepoName;
}

function checkRole({ setting, account, part }: Holder, facts: RepoFacts | null): Finding[] {
  const who = `${account.login} (${setting})`;
  const role = LEAST_ROLE[part];
  if (facts === null)
    return [fault(`${who} cannot see ${HERE}. Give it the ${role} role there, or correct TIME_REPOS.`)];
  if (facts.role === null || reaches(facts.role, role)) return [];
  return [fault(`${who} may only read ${HERE}, so it cannot merge. Give it the ${role} role there.`)];
}

async function checkWriters({ clerk, seats, repo }: Visit): Promise<Finding[]> {
  const own = new Set([clerk, ...seats.values()].map(({ account }) => account.id));
  const doubtful = ((await clerk.forge.unconfirmedWriters?.(repo)) ?? []).filter(({ id }) => !own.has(id));
  if (doubtful.length === 0) return [];
  return [
    warning(
      `The clerk cannot tell whether ${nameList(doubtful.map(({ login }) => login))} may push to ${HERE}, so their approvals do not count and their pull requests are a stranger's. If any of them may push, add ${clerk.account.login} (${clerk.setting}) to each team there.`,
    ),
  ];
}

async function checkSettingsFile({ clerk, seats, repo }: Visit, bench: Bench): Promise<Finding[]> {
  const [text = null, ...others] = await Promise.all(
    [SETTINGS_FILE, ...MISNAMED].map((path) => clerk.forge.file(repo, null, path)),
  );
  const misnamed = MISNAMED.filter((_, index) => others[index] !== null).map((path) =>
    (text === null ? fault : warning)(`${path} in ${HERE} is not read. The file's name is ${SETTINGS_FILE}.`),
  );
  if (text === null) return misnamed;
  try {
    const { standing, tieBreak, quorum } = await readRepositorySettings(text, bench);
    const identityOf = (seat: string): unknown => seats.get(seat)?.account.id ?? seat;
    const votes = new Set(seatsOf({ standing, tieBreak }).map(identityOf)).size;
    const twin = standing.find((seat) => tieBreak !== null && identityOf(seat) === identityOf(tieBreak));
    const faults = [
      quorum > votes && `its quorum is ${quorum}, but its seats can give only ${votes}. Lower it, or add a seat.`,
      twin && `its tie-break ${tieBreak} and its seat ${twin} post as one account. Choose another tie-break.`,
    ];
    return [...misnamed, ...faults.flatMap((text) => (text ? [fault(`${SETTINGS_FILE} in ${HERE}: ${text}`)] : []))];
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    return [
      ...misnamed,
      ...error.faults.map((text) => fault(`Nothing merges in ${HERE} until this is fixed: ${text}`)),
    ];
  }
}

async function checkBranch({ settings, clerk, repo }: Visit, name: string): Promise<Finding[]> {
  const { forge, setting } = clerk;
  const [branch, pulls] = await Promise.all([forge.branch(repo, name), forge.openPulls(repo)]);
  const seen = await showsChecks(forge, repo, branch.tip, pulls).catch(onRefusal([403], "refused"));
  if (seen === "refused") {
    return [
      fault(
        `${setting} cannot read the check runs or statuses of ${HERE}, so nothing merges. A fine-grained token never can on a private repository: use a classic token, or an App with checks: read.`,
      ),
    ];
  }
  const queued = `${name} of ${HERE} requires a merge queue, so approved pull requests are handed to a person.`;
  return [
    ...(seen || settings.policy?.requireChecks === "off" ? [] : [warning(noChecksAdvice(HERE))]),
    ...(branch.requiresMergeQueue ? [warning(queued)] : []),
  ];
}

async function checkProtection(visit: Visit, facts: RepoFacts, seatRoles: (Role | null)[]): Promise<Finding[]> {
  const { clerk, best, repo, settings } = visit;
  const own = await clerk.inspector.protection(repo, facts.defaultBranch);
  if (own === null || settings.policy?.automerge === "off") return [];
  const branch = `${facts.defaultBranch} of ${HERE}`;
  const who = `${clerk.account.login} (${clerk.setting})`;
  if (clerk.forge.kind === "github") {
    return [
      unchecked(
        `${branch} is protected, and GitHub shows an admin alone how. If dismissals are restricted, add ${who} to that list; a seat's approval counts towards required ones only if it may write contents.`,
      ),
    ];
  }
  const findings: Finding[] = [];
  if (own.mayMerge === false) {
    findings.push(
      fault(
        `Protection does not let ${who} merge into ${branch}. Add it to the merge allowlist, or set TIME_AUTOMERGE=off.`,
      ),
    );
  }
  const counted = seatRoles.filter((role) => reaches(role ?? "read", "write")).length;
  if ((own.requiredApprovals ?? 0) > counted) {
    findings.push(
      warning(
        `Protection of ${branch} requires ${own.requiredApprovals} approval(s), and ${counted} of the seats' count for it, so each merge needs a person. To merge without one, give the seats' accounts the write role.`,
      ),
    );
  }
  const blocks = facts.role === "admin" ? false : (await best.protection(repo, facts.defaultBranch))?.blocksOnObjection;
  const fix = `Give ${who} the admin role there, so that it can dismiss one, or switch off "Block merge on rejected reviews".`;
  // An objection blocks only if its author may write.
  if (counted > 0 && blocks) {
    findings.push(warning(`Protection of ${branch} lets an outvoted objection block the merge. ${fix}`));
  }
  if (counted > 0 && blocks === null) {
    findings.push(
      unchecked(
        `Whether protection of ${branch} lets an outvoted objection block the merge. Run council doctor --admin LOGIN.`,
      ),
    );
  }
  return findings;
}

/** Gitea can have git over HTTP switched off, and git has its own certificates and proxy. */
export function checkClone({ settings, clerk, repo }: Visit): Promise<Finding[]> {
  const lead = `git cannot read ${repo} with ${clerk.setting}. Allow git over HTTP at TIME_FORGE_URL, and name a private authority in GIT_SSL_CAINFO:`;
  return attempt(lead, async () => {
    const { url, authorization } = await clerk.forge.gitRemote(repo);
    const git = withSettings(isolatedGit(devNull, devNull, childEnvironment(settings.environment)), {
      "http.extraHeader": `Authorization: ${authorization}`,
      "http.followRedirects": "false",
    });
    await run({ ...git, cwd: tmpdir() }, ["ls-remote", "--", url, "HEAD"], { deadlineMs: GIT_DEADLINE_MS });
    return [ok(`git can read ${repo} from the forge.`)];
  });
}

/** Says only what is amiss. `usable` is whether the clerk sees a repository that can have pull requests. */
export async function checkRepository(visit: Visit): Promise<{ usable: boolean; findings: Finding[] }> {
  const { clerk, repo, settings } = visit;
  const lead = `${clerk.setting} cannot read all that it needs of ${HERE}. Check its scopes and role:`;
  let usable = false;
  const findings = await attempt(lead, async () => {
    const facts = await clerk.inspector.repository(repo);
    if (facts === null) return checkRole(clerk, null);
    if (facts.obstacle !== null)
      return [warning(`${HERE} ${facts.obstacle}, so there is nothing to review. Change that, or TIME_REPOS.`)];
    usable = true;
    const seatRoles: (Role | null)[] = [];
    const ofSeats = await together(
      [...new Set(visit.seats.values())].map((seat) =>
        attempt(`${seat.setting} cannot read ${HERE}. Check its scopes:`, async () => {
          const seen = seat === clerk ? facts : await seat.inspector.repository(repo);
          seatRoles.push(seen?.role ?? null);
          return seat === clerk ? [] : checkRole(seat, seen);
        }),
      ),
    );
    const { bench } = settings;
    const ofRepository = await together([
      attempt(lead, () => checkWriters(visit)),
      attempt(lead, () => checkBranch(visit, facts.defaultBranch)),
      attempt(lead, () => checkProtection(visit, facts, seatRoles)),
      ...(bench === null ? [] : [attempt(lead, () => checkSettingsFile(visit, bench))]),
    ]);
    return [...checkRole(clerk, facts), ...ofSeats, ...ofRepository];
  });
  return { usable, findings };
}
