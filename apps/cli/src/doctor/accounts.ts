import { type Bench, type ForgeAddress, quorumWarning, seatTokenName } from "@council/config";
import { type Inspector, openInspector, type Part } from "@council/forge/inspect";
import type { SeatName } from "@council/rules";
import { counted, type Redactor } from "@council/wording";
import { type Login, seatLogin } from "../logins.ts";
import { checkTieBreakIdentity, seatsVoting } from "../seating.ts";
import { type Identity, signIn } from "../sign-in.ts";
import { attempt, type Finding, fault, ok, together, unchecked, warning } from "./findings.ts";
import type { Settings } from "./settings.ts";

/** An identity whose credential the forge accepts. */
export interface Holder extends Identity {
  part: Part;
  setting: string;
  inspector: Inspector;
}

export interface Holders {
  clerk: Holder | null;
  /** A seat with no credential of its own has the clerk's. One whose credential fails is left out. */
  seats: Map<SeatName, Holder>;
}

async function checkRights({ part, setting, account, inspector }: Holder, owners: string[]): Promise<Finding[]> {
  const missing = await inspector.missingRights(part, owners);
  const who = `${setting} signs in as ${account.login}`;
  if (missing === null)
    return [unchecked(`${who}, but the forge does not show whether it has a ${part}'s write scopes.`)];
  if (missing.length === 0) return [ok(`${who}, with the rights that a ${part} needs.`)];
  const text = `${who}, but lacks ${missing.join(", ")}. Grant that, or set ${setting} to a token that has it.`;
  // Only a repository with a team that cannot push needs this one, and the check of its writers shows that.
  return [missing.join() === "read:organization" ? warning(text) : fault(text)];
}

async function checkVotes(bench: Bench, { seats }: Holders): Promise<Finding[]> {
  const voting = seatsVoting(bench);
  const loginOf = (seat: SeatName): string | undefined => seats.get(seat)?.account.login;
  const byLogin = new Map<string | undefined, SeatName[]>();
  for (const seat of voting) byLogin.set(loginOf(seat), [...(byLogin.get(loginOf(seat)) ?? []), seat]);
  const tieBreak = await attempt("", async () => {
    checkTieBreakIdentity(bench, (seat) => loginOf(seat) ?? { unknown: seat });
    return [];
  });
  const shared = [...byLogin].flatMap(([login, names]) => {
    const standing = names.filter((name) => name !== bench.tieBreak?.name);
    if (login === undefined || standing.length < 2) return [];
    const fix = `Set ${standing.map(seatTokenName).join(" and ")} to tokens of separate accounts.`;
    return [warning(`${standing.join(" and ")} all post as ${login}, and so have one vote between them. ${fix}`)];
  });
  const short = quorumWarning(bench.quorum, byLogin.size);
  const quorum = byLogin.has(undefined)
    ? unchecked("Whether the quorum can be reached, until every seat's account is known.")
    : short === null
      ? ok(`The seats vote from ${counted(byLogin.size, "account")}, and the quorum is ${bench.quorum}.`)
      : fault(short);
  return [...tieBreak, ...shared, quorum];
}

export async function checkAccounts(
  { environment, clerk, seats, repos, bench }: Settings,
  address: ForgeAddress,
  secrets: Redactor,
): Promise<{ holders: Holders; findings: Finding[] }> {
  const owners = (repos ?? []).map((pattern) => pattern.slice(0, pattern.indexOf("/")));
  const bySetting = new Map<string, Holder>();
  const seatSettings = new Map<SeatName, string>();

  function admit(part: Part, login: Login): Promise<Finding[]> {
    return attempt("", async () => {
      const identity = await signIn(address, login, secrets);
      const options = { url: address.url, credential: login.credential, onSecret: secrets.add };
      const holder = {
        ...identity,
        part,
        setting: login.setting,
        inspector: await openInspector(address.kind, options),
      };
      bySetting.set(login.setting, holder);
      return attempt(`The rights of ${login.setting} cannot be read:`, () => checkRights(holder, owners));
    });
  }

  const findings = await together([
    ...(clerk === null ? [] : [admit("clerk", clerk)]),
    ...seats.map(({ name }) =>
      attempt("", async () => {
        const login = seatLogin(environment, name);
        seatSettings.set(name, login.setting);
        return login.setting === clerk?.setting ? [] : admit("seat", login);
      }),
    ),
  ]);
  const holders: Holders = { clerk: bySetting.get(clerk?.setting ?? "") ?? null, seats: new Map() };
  for (const [seat, setting] of seatSettings) {
    const holder = bySetting.get(setting);
    if (holder !== undefined) holders.seats.set(seat, holder);
  }
  return { holders, findings: [...findings, ...(bench === null ? [] : await checkVotes(bench, holders))] };
}
