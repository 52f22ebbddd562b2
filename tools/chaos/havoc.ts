import { setTimeout as sleep } from "node:timers/promises";
import type { TestRedis } from "@council/testkit";
import type { Fault, Injected } from "./faults.ts";
import type { Member, Role } from "./fleet.ts";
import type { Random } from "./random.ts";

/** A lock lasts 8 s, and the job is another worker's within 4 s more. */
const FREEZE_MS = 13_000;
const LONGEST_OUTAGE_MS = 3_000;
/** Each round has every blow once. */
const PULLS_PER_ROUND = 50;
/** Every pull request gets two reviews or more, so there is still work to disturb after this many. */
const REVIEWS_PER_PULL = 1.5;

export interface Targets {
  redis: TestRedis;
  restartGitea(): Promise<void>;
  /** Runs `work` clear of Gitea's restarts. */
  whileGiteaIsUp(work: () => Promise<void>): Promise<void>;
}

interface Blow {
  fault: Fault;
  /** It strikes a member in this role, in the middle of a call to the forge. */
  role: Role | "any";
  /** `write` is the worst moment to die: the write has landed, and the worker does not know. */
  at: "read" | "write";
  strike(member: Member): Promise<void>;
}

export interface Havoc {
  /** Tells it that the forge has answered a member, who has not heard yet. */
  offer(member: Member, call: "read" | "review" | "write"): void;
  /** Whether a blow is under way, or still to come. */
  isBusy(): boolean;
}

function blowsOn({ redis, restartGitea, whileGiteaIsUp }: Targets, random: Random): Blow[] {
  function kill(member: Member): Promise<void> {
    member.signal("SIGKILL");
    // A Gitea that is shutting down calls every token invalid, and a service whose token is refused does not start.
    return whileGiteaIsUp(member.start);
  }
  async function freeze(member: Member): Promise<void> {
    member.signal("SIGSTOP");
    await sleep(FREEZE_MS);
    member.signal("SIGCONT");
  }
  async function restartRedis(): Promise<void> {
    await redis.pause();
    await sleep(random.fraction() * LONGEST_OUTAGE_MS);
    await redis.resume();
  }
  return [
    { fault: "seat worker killed", role: "seats", at: "write", strike: kill },
    { fault: "verdict worker killed", role: "verdict", at: "write", strike: kill },
    { fault: "producer killed", role: "producer", at: "read", strike: kill },
    // It wakes with an answer in hand that is no longer true.
    { fault: "seat worker frozen past its lock", role: "seats", at: "read", strike: freeze },
    { fault: "verdict worker frozen past its lock", role: "verdict", at: "read", strike: freeze },
    { fault: "Redis restarted", role: "any", at: "read", strike: restartRedis },
    { fault: "Redis emptied", role: "any", at: "read", strike: redis.flush },
    { fault: "Gitea restarted", role: "any", at: "read", strike: restartGitea },
  ];
}

/** Blows fall due as reviews land, not by the clock, so that they meet work on a machine of any speed. */
export function planHavoc(
  targets: Targets,
  pulls: number,
  random: Random,
  injected: Injected,
  fail: (error: unknown) => void,
): Havoc {
  const rounds = Array.from({ length: Math.ceil(pulls / PULLS_PER_ROUND) }, () => blowsOn(targets, random));
  const planned = new Set(
    rounds.flat().map((blow) => ({ ...blow, due: random.fraction() * pulls * REVIEWS_PER_PULL })),
  );
  const busy = new Set<Member | string>();
  let reviews = 0;

  return {
    isBusy: () => busy.size + planned.size > 0,
    offer(member, call): void {
      if (call === "review") reviews += 1;
      // A member that is starting signs in, and holds no job yet.
      if (busy.has(member)) return;
      for (const blow of planned) {
        const victim = blow.role === "any" ? blow.fault.replace(/ .*/, "") : member;
        const fits = (blow.role === "any" || blow.role === member.role) && (blow.at === "read") === (call === "read");
        if (blow.due >= reviews || !fits || busy.has(victim)) continue;
        planned.delete(blow);
        busy.add(victim);
        blow.strike(member).then(() => {
          busy.delete(victim);
          injected(blow.fault);
        }, fail);
      }
    },
  };
}
