import { createHmac, randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { seatTokenName } from "@council/config";
import shipped from "../../../seats.json" with { type: "json" };
import { type CouncilPlan, type CouncilProcess, type Ended, startCouncil } from "./council-process.ts";
import type { Files, Lab, LabPull, LabRepo, LabUser } from "./lab.ts";
import { type ModelCall, type ModelOutcome, type Models, startModels } from "./models.ts";
import { freePort, LOOPBACK } from "./ports.ts";
import { scratchFolder } from "./programs-lifetime.ts";

export const WEBHOOK_SECRET = "dummy-webhook-secret-0004";
export const BOARD_PASSWORD = "dummy-board-password-0005";
/** The one check that a world requires. */
export const CHECK = "ci";

export interface WorldOptions {
  lab: Lab;
  dist: string;
  /** Null for the embedded store. */
  redisUrl: string | null;
  /** Those that get an account and a token. */
  seats: string[];
  /** Laid over the world's own, which make every seat but `kimi` stand, and `kimi` the tie-break. */
  settings?: Record<string, string>;
  /** Fields laid over the shipped seats'. */
  seatFields?: Record<string, object>;
  /** Ends every login and the organisation's name, to keep worlds on one forge apart. */
  suffix?: string;
}

/** What each seat says. A seat that is left out approves. */
export type Answers = Record<string, ModelOutcome | ((call: ModelCall) => ModelOutcome | Promise<ModelOutcome>)>;

export interface PullPlan {
  answers?: Answers;
  files?: Files;
  repo?: LabRepo;
  by?: LabUser;
  base?: string;
  title?: string;
  body?: string;
  /** The state of the check on each head. Null leaves it unreported. */
  check?: "success" | "pending" | "failure" | null;
}

export interface WorldPull extends LabPull {
  repo: LabRepo;
  /** `owner/name#12` */
  name: string;
  /** Changing these changes later calls. */
  answers: Answers;
  /** The model calls that a seat has made about this pull request. */
  calls(seat: string): ModelCall[];
  /** Commits to its branch, and reports the plan's check on the new head. */
  push: (files: Files, options?: Parameters<LabRepo["commit"]>[2]) => Promise<string>;
}

/** An organisation on a forge, its people and seats, scripted models, and the settings of a council that serves it. */
export interface World extends CouncilPlan {
  lab: Lab;
  owner: string;
  users: Record<"clerk" | "author" | "maintainer" | "stranger", LabUser>;
  seats: Record<string, LabUser>;
  models: Models;
  /** Where the service listens. */
  url: string;
  /** A repository on which the stranger may read, and everybody else write. */
  createRepo(options?: { name?: string; files?: Files; public?: boolean; webhook?: string | null }): Promise<LabRepo>;
  /** Without a `repo` in the plan, it goes to the first that was created. */
  openPull(plan?: PullPlan): Promise<WorldPull>;
  /** Sends a signed webhook about a pull request, as the forge would. */
  deliver(pull: { repo: { name: string }; number: number }, to?: string): Promise<Response>;
  start(args: string[], settings?: Record<string, string>): CouncilProcess;
  run(args: string[], settings?: Record<string, string>): Promise<Ended>;
  /** Ends what `start` started. */
  stop(): Promise<void>;
}

/** Tells the scripted models which pull request a prompt is about. */
const TAG = /\[case (\d+)\]/;

function seatOf({ model }: ModelCall): string {
  return Object.entries(shipped.seats).find(([, seat]) => seat.model === model)?.[0] ?? model;
}

export async function createWorld(options: WorldOptions): Promise<World> {
  const { lab, dist, redisUrl, suffix = `-${randomUUID().slice(0, 8)}` } = options;
  const user = (name: string, part: "seat" | "clerk" | "person"): Promise<LabUser> =>
    lab.createUser(name + suffix, part);
  const [folder, models, port, clerk, author, maintainer, stranger, ...seatUsers] = await Promise.all([
    scratchFolder(tmpdir(), "world"),
    startModels(),
    freePort(),
    user("council", "clerk"),
    user("author", "person"),
    user("maintainer", "person"),
    user("stranger", "person"),
    ...options.seats.map((seat) => user(seat, "seat")),
  ]);
  const seats = Object.fromEntries(options.seats.map((seat, index) => [seat, seatUsers[index] as LabUser]));
  const owner = `acme${suffix}`;
  const url = `http://${LOOPBACK}:${port}`;
  const seatsFile = join(folder.path, "seats.json");
  // A scripted endpoint has no rate limit to respect.
  await writeFile(
    seatsFile,
    JSON.stringify({ seats: { kimi: { requestsPerMinute: 100_000 }, ...options.seatFields } }),
  );
  const settings: Record<string, string> = {
    ...models.environment,
    ...Object.fromEntries(Object.entries(seats).map(([seat, { token }]) => [seatTokenName(seat), token])),
    TIME_FORGE: lab.kind,
    TIME_FORGE_URL: lab.url,
    TIME_TOKEN: clerk.token,
    TIME_REPOS: `${owner}/*`,
    TIME_REVIEW: options.seats.filter((seat) => seat !== "kimi").join(", "),
    TIME_REVIEW_TIEBREAK: "kimi" in seats ? "venice:kimi" : "",
    TIME_SEATS_FILE: seatsFile,
    TIME_REQUIRE_CHECKS: CHECK,
    TIME_DAILY_USD: "10000",
    TIME_MONTHLY_USD: "10000",
    TIME_WEBHOOK_SECRET: WEBHOOK_SECRET,
    TIME_BOARD_PASSWORD: BOARD_PASSWORD,
    TIME_PORT: String(port),
    REDIS_URL: redisUrl ?? "",
    ...options.settings,
  };

  const cases: { answers: Answers; calls: ModelCall[] }[] = [];
  models.script((call) => {
    const about = cases[Number(TAG.exec(call.prompt)?.[1])];
    about?.calls.push(call);
    const answer = about?.answers[seatOf(call)] ?? "approve";
    return typeof answer === "function" ? answer(call) : answer;
  });

  const repos: LabRepo[] = [];
  const processes: CouncilProcess[] = [];
  let created = 0;

  function start(args: string[], more: Record<string, string> = {}): CouncilProcess {
    const started = startCouncil({ dist, folder: folder.path, settings: { ...settings, ...more } }, args);
    processes.push(started);
    return started;
  }

  return {
    lab,
    dist,
    folder: folder.path,
    settings,
    owner,
    users: { clerk, author, maintainer, stranger },
    seats,
    models,
    url,
    start,
    run: (args, more) => start(args, more).ended,
    async createRepo({ name = `shop-${++created}`, webhook = `${url}/webhook`, ...content } = {}) {
      const repo = await lab.createRepo(`${owner}/${name}`, content);
      for (const writer of [clerk, author, maintainer, ...seatUsers]) await repo.grant(writer, "write");
      await repo.grant(stranger, "read");
      if (webhook !== null) await repo.addWebhook(webhook, WEBHOOK_SECRET);
      repos.push(repo);
      return repo;
    },
    async openPull({ answers = {}, repo = repos[0] as LabRepo, by = author, check = "success", ...plan } = {}) {
      const about = { answers, calls: [] as ModelCall[] };
      const id = cases.push(about) - 1;
      const branch = `change-${id}`;
      const push: WorldPull["push"] = async (files, commitOptions) => {
        const head = await repo.commit(branch, files, commitOptions);
        if (check !== null) await repo.setCheck(head, CHECK, check);
        return head;
      };
      const { base = "main", title = `Change ${id}` } = plan;
      await push(plan.files ?? { [`src/change-${id}.ts`]: `export const change = ${id};\n` }, {
        from: base,
        message: title,
      });
      const pull = await repo.openPull(by, {
        branch,
        base,
        title,
        body: `${plan.body ?? ""}\n\n<!-- [case ${id}] -->`.trimStart(),
      });
      const calls = (seat: string): ModelCall[] => about.calls.filter((call) => seatOf(call) === seat);
      return { ...pull, repo, name: `${repo.name}#${pull.number}`, answers, calls, push };
    },
    deliver({ repo, number }, to = url) {
      const body = JSON.stringify({
        action: "edited",
        number,
        pull_request: { number },
        repository: { full_name: repo.name },
      });
      const signature = createHmac("sha256", WEBHOOK_SECRET).update(body).digest("hex");
      const headers = {
        "content-type": "application/json",
        "x-gitea-event": "pull_request",
        "x-gitea-signature": signature,
        "x-github-event": "pull_request",
        "x-hub-signature-256": `sha256=${signature}`,
      };
      return fetch(`${to}/webhook`, { method: "POST", headers, body });
    },
    async stop() {
      await Promise.all(processes.map((each) => each.stop("SIGKILL")));
      await models.stop();
      await folder.remove();
    },
  };
}
