import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openClient, type QueueClient } from "@council/queue";
import { queueNames } from "@council/records";
import { type GiteaAccess, giteaLab, startRedis } from "@council/testkit";
import type { CouncilProcess } from "@council/testkit/council-process";
import { startGitHub } from "@council/testkit/github";
import type { ModelScript } from "@council/testkit/models";
import { createWorld, type World, type WorldOptions } from "@council/testkit/world";
import { type Inbox, startInbox } from "./inbox.ts";
import { type Call, startTap } from "./tap.ts";
import { MODEL, type Watch, watchFrom } from "./traffic.ts";

const IDLE_POLL_MS = 50;
/** Queues are counted one after another, so a job on its way from one to the next can be missed once. */
const IDLE_POLLS = 3;
const IDLE_DEADLINE_MS = 600_000;

export interface StagePlan extends Pick<WorldOptions, "seatFields"> {
  forge?: "gitea" | "github";
  store?: "redis" | "embedded";
  /** All of them stand. */
  seats?: string[];
  /** Without it, every model approves at once. */
  script?: ModelScript;
}

/** What all the stages of a run share. */
export interface Venue {
  dist: string;
  gitea(): Promise<GiteaAccess>;
  /** Laid over the settings of each `serve`. */
  serveSettings: Record<string, string>;
  untilQuiet(): Promise<void>;
}

/** A world whose forge stands behind a tap, with no sweep but the one at start-up. */
export interface Stage {
  world: World;
  /** The forge's address for whoever is to be watched. */
  tapUrl: string;
  inbox: Inbox;
  watch(from?: "now" | "start"): Watch;
  /** Resolves when it is ready. */
  serve(roles?: string[], settings?: Record<string, string>): Promise<CouncilProcess>;
  withQueue<Result>(use: (queue: QueueClient) => Promise<Result>): Promise<Result>;
  /** Waits until no job runs or waits. */
  idle(): Promise<void>;
  /** Waits until the council is idle and the machine is quiet. */
  settle(): Promise<void>;
  untilQuiet(): Promise<void>;
  /** What the services have logged as a warning or worse. */
  complaints(): string[];
  stop(): Promise<void>;
}

export async function openStage(venue: Venue, plan: StagePlan): Promise<Stage> {
  const { forge = "gitea", store = "redis", seats = ["haiku", "opus"], seatFields, script } = plan;
  const github = forge === "github" ? await startGitHub({ validate: false }) : null;
  const lab = github?.lab ?? giteaLab(await venue.gitea());
  const log: Call[] = [];
  const [redis, tap, inbox] = await Promise.all([
    store === "redis" ? startRedis() : null,
    startTap(lab.url, (call) => log.push(call)),
    startInbox(),
  ]);
  const redisUrl = redis?.url ?? null;
  const settings = {
    TIME_FORGE_URL: tap.url,
    TIME_REVIEW: seats.join(", "),
    TIME_REVIEW_TIEBREAK: "",
    TIME_SWEEP_SECONDS: "86400",
  };
  const world = await createWorld({ lab, dist: venue.dist, redisUrl, seats, seatFields, settings });
  world.models.script(async (call) => {
    const began = performance.now();
    const outcome = (await script?.(call)) ?? "approve";
    log.push({ method: MODEL, path: call.model, status: 200, began, ended: performance.now() });
    return outcome;
  });
  const services: CouncilProcess[] = [];

  async function withQueue<Result>(use: (queue: QueueClient) => Promise<Result>): Promise<Result> {
    const queue = await openClient({ redisUrl, dataDir: join(world.folder, ".council"), onError: () => {} });
    return use(queue).finally(queue.close);
  }

  const idle = (): Promise<void> => withQueue((queue) => untilIdle(queue, seats));
  return {
    world,
    tapUrl: tap.url,
    inbox,
    withQueue,
    idle,
    untilQuiet: venue.untilQuiet,
    settle: (): Promise<void> => idle().then(venue.untilQuiet),
    watch: (from = "now"): Watch => watchFrom(log, from === "now" ? log.length : 0),
    async serve(roles = [], more = {}): Promise<CouncilProcess> {
      const service = world.start(["serve", ...roles], { ...venue.serveSettings, ...more });
      services.push(service);
      await service.ready;
      return service;
    },
    complaints: (): string[] =>
      services
        .flatMap((service) => service.log.filter(({ level }) => level !== "info"))
        .map((line) => JSON.stringify(line)),
    async stop(): Promise<void> {
      // A service that is killed writes no profile.
      await Promise.all(services.map((service) => service.stop()));
      await world.stop();
      tap.stop();
      inbox.stop();
      await Promise.all([redis?.stop(), github?.stop()]);
    },
  };
}

async function untilIdle(queue: QueueClient, seats: string[]): Promise<void> {
  const deadline = Date.now() + IDLE_DEADLINE_MS;
  for (let idle = 0; idle < IDLE_POLLS; await sleep(IDLE_POLL_MS)) {
    const counts = await Promise.all(queueNames(seats).map((name) => queue.counts(name)));
    idle = counts.some(({ waiting, active }) => waiting + active > 0) ? 0 : idle + 1;
    if (Date.now() > deadline) throw new Error("The council's queues never emptied.");
  }
}
