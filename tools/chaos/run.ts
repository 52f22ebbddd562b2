import { setTimeout as sleep } from "node:timers/promises";
import { giteaLab, type LabRepo, type TestGitea, type TestRedis } from "@council/testkit";
import { type Interceptor, startFaultProxy } from "@council/testkit/fault-proxy";
import { createWorld } from "@council/testkit/world";
import { hasEnded } from "./check.ts";
import type { Injected } from "./faults.ts";
import { type Member, startFleet } from "./fleet.ts";
import { openGate } from "./gate.ts";
import { planHavoc } from "./havoc.ts";
import { type PlayedPull, play } from "./play.ts";
import { seededRandom } from "./random.ts";
import { type Recorded, readRecords } from "./record.ts";
import { SCRIPTS, SEATS } from "./scripts.ts";
import { answerLoser, hasLanded, webhookRelay, writeOf } from "./traffic.ts";

/** After each merge Gitea tests every open pull request of that repository for conflicts again. */
const PULLS_PER_REPO = 8;
const SWEEP_SECONDS = 10;
/** Reading the record slows Gitea, so it is read only once the service has written nothing for this long. */
const QUIET_MS = 3_000;
/** Far longer than any back-off after a passing fault, and shorter than the council's five-minute second look. */
const GIVE_UP_MS = 90_000;
/** From the last opening. A service that goes on writing for this long is in a loop. */
const REST_MS_PER_PULL = 10_000;
const POLL_MS = 250;

export interface RunPlan {
  seed: number;
  pulls: number;
  dist: string;
  gitea: TestGitea;
  redis: TestRedis;
  injected: Injected;
  /** For a fault of the run itself. */
  fail(error: unknown): void;
}

export interface RunResult {
  recorded: Recorded[];
  fleet: Member[];
  modelCalls: number;
  /** False when the service was still writing at the deadline. */
  cameToRest: boolean;
}

/** Plays the scripts against the service under every fault, and returns what the forge then holds. */
export async function runChaos({ seed, pulls, dist, gitea, redis, injected, fail }: RunPlan): Promise<RunResult> {
  const world = await createWorld({
    lab: giteaLab(gitea),
    dist,
    redisUrl: redis.url,
    seats: [...SEATS],
    suffix: "",
    settings: { TIME_SWEEP_SECONDS: String(SWEEP_SECONDS) },
  });
  const gate = openGate();
  const targets = {
    redis,
    restartGitea: (): Promise<void> => gate.closeFor(gitea.restart),
    whileGiteaIsUp: gate.through,
  };
  const havoc = planHavoc(targets, pulls, seededRandom(seed, "havoc"), injected, fail);
  const loseSome = answerLoser(seed, injected);
  const playing = new Map<string, Promise<PlayedPull>>();
  let lastWriteAt = Date.now();

  function interceptorFor(member: Member): Interceptor {
    return async (call, forward) => {
      const write = writeOf(call);
      const [, repo, number] = /\/repos\/(.+)\/(?:pulls|issues)\/(\d+)/.exec(call.path) ?? [];
      const played = write === null ? undefined : await playing.get(`${repo}#${number}`);
      if (write === "merge") await played?.merging();
      const answer = await forward();
      if (write === "review" || write === "comment") played?.written().catch(fail);
      if (!hasLanded(answer)) return answer;
      havoc.offer(member, write === null ? "read" : write === "review" ? "review" : "write");
      if (write === null) return answer;
      lastWriteAt = Date.now();
      return loseSome(write, answer);
    };
  }

  const relay = await startFaultProxy(world.url, webhookRelay(seededRandom(seed, "webhooks"), injected));
  const repos: LabRepo[] = [];
  while (repos.length * PULLS_PER_REPO < pulls) repos.push(await world.createRepo({ webhook: `${relay.url}/webhook` }));
  const fleet = await startFleet(world, interceptorFor);

  const random = seededRandom(seed, "models");
  const vendorFault = random.deck([429, 500, ...Array<null>(10).fill(null)] as const);
  const nextScript = seededRandom(seed, "scripts").deck(SCRIPTS);
  for (let id = 0; id < pulls; id++) {
    const repo = repos[id % repos.length] as LabRepo;
    // The service may write before the call that opens it has returned, so its number is worked out beforehand.
    const played = play({ world, gate, random, vendorFault, injected }, nextScript(), repo, id);
    playing.set(`${repo.name}#${Math.floor(id / repos.length) + 1}`, played);
    // Two at a time, which are never in one repository.
    if (id % 2 === 1) await Promise.all(playing.values());
  }

  const all = await Promise.all(playing.values());
  const read = (some: PlayedPull[]): Promise<Recorded[]> => gate.through(() => readRecords(gitea, world.folder, some));
  let unfinished = all;
  const deadline = Date.now() + pulls * REST_MS_PER_PULL;
  for (let readAt = 0; Date.now() < Math.min(lastWriteAt + GIVE_UP_MS, deadline); await sleep(POLL_MS)) {
    if (havoc.isBusy() || Date.now() - lastWriteAt < QUIET_MS) continue;
    if (unfinished.length === 0) break;
    if (readAt > lastWriteAt) continue;
    readAt = Date.now();
    const recorded = await read(unfinished);
    unfinished = recorded.flatMap(({ played, record }) => (hasEnded(played.script, record) ? [] : [played]));
  }

  const cameToRest = Date.now() < deadline;
  // Draining lets a write that was about to be doubled land, and be seen.
  await Promise.all(fleet.map((member) => member.stop()));
  const recorded = await read(all);
  await Promise.all([relay.stop(), world.stop()]);
  return { recorded, fleet, cameToRest, modelCalls: world.models.calls.length };
}
