import { once } from "node:events";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import {
  childEnvironment,
  keyVariableOf,
  loadEnvironment,
  readBench,
  readModelAccess,
  SettingsError,
} from "@council/config";
import { giteaLab, type Lab, startGitea } from "@council/testkit";
import { unavailableReason } from "@council/testkit/programs";
import { BOARD_PASSWORD, createWorld, type WorldOptions, type WorldPull } from "@council/testkit/world";
import { CASES, type Case, SHOP } from "./cases.ts";

const DIST = fileURLToPath(new URL("../../dist", import.meta.url));
const POLL_MS = 200;
const PATIENCE_MS = { scripted: 120_000, real: 900_000 };

type Seating = Pick<WorldOptions, "seats" | "settings">;

async function startForge(): Promise<{ lab: Lab; name: string; stop(): Promise<void> }> {
  console.log("Starting a throwaway Gitea (the first run may have to fetch it)…");
  try {
    const gitea = await startGitea();
    return { lab: giteaLab(gitea), name: "Gitea", stop: gitea.stop };
  } catch (error) {
    console.log(
      `${unavailableReason(error)}.\nSo this demo runs on the test kit's stand-in for GitHub, which is not a real forge.`,
    );
    const github = await (await import("@council/testkit/github")).startGitHub({ validate: false });
    return { lab: github.lab, name: "GitHub stand-in", stop: github.stop };
  }
}

/** Only a `TIME_REVIEW` in the environment brings in real seats, and then only what they need is passed on. */
function realSeating(): Seating | null {
  if (!process.env.TIME_REVIEW) return null;
  const environment = loadEnvironment(process.env, process.cwd());
  const { enabled } = readBench(environment);
  for (const seat of enabled) readModelAccess(environment, seat);
  const names = [
    ...["REVIEW", "REVIEW_TIEBREAK", "REVIEW_QUORUM", "DAILY_USD", "MONTHLY_USD"].map((name) => `TIME_${name}`),
    ...["ANTHROPIC", "VENICE", "CODEX"].flatMap((vendor) => [`${vendor}_API_KEY`, `${vendor}_BASE_URL`]),
    ...enabled.flatMap((seat) => [keyVariableOf(seat) ?? [], seat.passVariables ?? []].flat()),
    "CLAUDE_CODE_OAUTH_TOKEN",
  ];
  const settings = {
    ...childEnvironment(environment),
    ...Object.fromEntries(names.map((name) => [name, environment[name] ?? ""])),
    TIME_SEATS_FILE: environment.TIME_SEATS_FILE ? resolve(environment.TIME_SEATS_FILE) : "",
  };
  return { seats: enabled.map(({ name }) => name), settings };
}

/** How the pull request ended, or null while the council is still at it. */
async function endOf(pull: WorldPull): Promise<string | null> {
  const [{ state, labels }, statuses] = await Promise.all([pull.view(), pull.statuses()]);
  const { state: shown, description = "" } = statuses.at(-1) ?? {};
  if (state === "merged") return "merged";
  if (shown === "failure") return description.includes("split") ? "split" : "objected";
  if (description.includes("reach the quorum")) return "short of the quorum";
  return labels.includes("needs-human") && description.startsWith("no vote") ? "handed over" : null;
}

async function tell(story: Case, pull: WorldPull, scripted: boolean): Promise<boolean> {
  const deadline = Date.now() + (scripted ? PATIENCE_MS.scripted : PATIENCE_MS.real);
  let end = await endOf(pull);
  for (; end === null && Date.now() < deadline; end = await endOf(pull)) await sleep(POLL_MS);
  console.log(`\n#${pull.number} ${story.title}${scripted ? `  (${story.shows})` : ""}`);
  for (const { login, state } of await pull.reviews()) {
    console.log(`   ${login.padEnd(8)} ${{ approve: "approves", object: "objects", comment: "abstains" }[state]}`);
  }
  const reason = (await pull.statuses()).at(-1)?.description;
  console.log(`   → ${end === "merged" ? "merged" : (reason ?? "no answer from the council")}\n   ${pull.url}`);
  return scripted ? end === story.ends : end !== null;
}

async function demo(): Promise<boolean> {
  const real = realSeating();
  const forge = await startForge();
  const seating = real ?? { seats: ["haiku", "opus", "kimi"] };
  const world = await createWorld({ lab: forge.lab, dist: DIST, redisUrl: null, suffix: "", ...seating });
  try {
    console.log(
      real === null
        ? "Model answers are scripted, and cost nothing. Set TIME_REVIEW and the seats' keys to have real seats review."
        : `Real seats review, at your cost: ${real.seats.join(", ")}.`,
    );
    console.log("Starting `council serve` on its embedded store…");
    const service = world.start(["serve"]);
    await Promise.all([service.ready, world.createRepo({ name: "shop", files: SHOP, public: true })]);
    let asExpected = true;
    for (const story of CASES)
      asExpected = (await tell(story, await world.openPull(story), real === null)) && asExpected;

    console.log(
      `\n${forge.name}: ${forge.lab.url}${forge.lab.kind === "gitea" ? `/${world.owner}/shop/pulls?state=all` : ""}`,
    );
    console.log(`Board: ${world.url}/board  (user admin, password ${BOARD_PASSWORD})`);
    if (!asExpected)
      console.error(`Not every story ended as it should. The service's log:\n${(await service.stop()).stdout}`);
    else if (process.stdout.isTTY && process.stdin.isTTY) {
      console.log("Both stay up until you press Ctrl-C.");
      await Promise.race([once(process, "SIGINT"), service.ended]);
    }
    return asExpected;
  } finally {
    await world.stop();
    await forge.stop();
  }
}

try {
  process.exit((await demo()) ? 0 : 1);
} catch (error) {
  if (!(error instanceof SettingsError)) throw error;
  console.error(error.message);
  process.exit(1);
}
