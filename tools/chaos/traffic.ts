import { setTimeout as sleep } from "node:timers/promises";
import type { Interceptor, Passage, ProxiedCall } from "@council/testkit/fault-proxy";
import type { Injected } from "./faults.ts";
import { type Random, seededRandom } from "./random.ts";

const LONGEST_DELAY_MS = 4_000;

const WRITES = {
  review: /\/pulls\/\d+\/reviews$/,
  comment: /\/issues\/(\d+\/comments|comments\/\d+)$/,
  label: /\/issues\/\d+\/labels(\/\d+)?$/,
  status: /\/statuses\/\w+$/,
  merge: /\/pulls\/\d+\/merge$/,
};

export type Write = keyof typeof WRITES;

export function writeOf({ method, path }: ProxiedCall): Write | null {
  return method === "GET" ? null : ((Object.keys(WRITES) as Write[]).find((kind) => WRITES[kind].test(path)) ?? null);
}

export function hasLanded(passage: Passage): boolean {
  return passage !== "lost" && passage.status < 300;
}

/** Loses the answer to the first landed write of each kind and then one in four, as a broken connection or as a gateway's time-out. */
export function answerLoser(seed: number, injected: Injected): (write: Write, answer: Passage) => Passage {
  const decks = new Map(
    Object.keys(WRITES).map((write) => [write, seededRandom(seed, write).deck([true, false, false, false])]),
  );
  const loss = seededRandom(seed, "losses").deck<Passage>(["lost", { status: 504 }]);
  const met = new Set<Write>();
  return (write, answer) => {
    if (met.has(write) && !decks.get(write)?.()) return answer;
    met.add(write);
    injected(`answer to a ${write} lost`);
    return loss();
  };
}

/** Stands between Gitea and the producer. A delivery counts as reordered only if a later one did overtake it. */
export function webhookRelay(random: Random, injected: Injected): Interceptor {
  const fate = random.deck(["drop", "repeat", "delay", "pass", "pass", "pass"] as const);
  let received = 0;
  let latestDelivered = 0;

  async function relay(forward: () => Promise<Passage>): Promise<void> {
    const place = ++received;
    const chosen = fate();
    if (chosen === "drop") return injected("webhook dropped");
    if (chosen === "delay") await sleep(random.fraction() * LONGEST_DELAY_MS);
    if (!hasLanded(await forward())) return;
    if (chosen === "delay" && latestDelivered > place) injected("webhook reordered");
    latestDelivered = Math.max(latestDelivered, place);
    if (chosen === "repeat" && hasLanded(await forward())) injected("webhook repeated");
  }

  return async (_call, forward) => {
    void relay(forward);
    return { status: 200 };
  };
}
