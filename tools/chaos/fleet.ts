import { join } from "node:path";
import { freePort } from "@council/testkit";
import type { CouncilProcess } from "@council/testkit/council-process";
import { type Interceptor, startFaultProxy } from "@council/testkit/fault-proxy";
import type { World } from "@council/testkit/world";

export type Role = "producer" | "verdict" | "seats";

const ROLES: Role[] = ["producer", "verdict", "verdict", "seats", "seats"];

/** One container, as it were: it keeps its port, its git cache and its way to the forge when it is started again. */
export interface Member {
  role: Role;
  /** Every process that it has been, the running one last. */
  lives: CouncilProcess[];
  start(): Promise<void>;
  signal(signal: NodeJS.Signals): void;
  stop(): Promise<void>;
}

/** Each member reaches the forge through a proxy of its own, so that a fault can be aimed at the one that is calling. */
export function startFleet(world: World, interceptorFor: (member: Member) => Interceptor): Promise<Member[]> {
  async function startMember(role: Role, index: number): Promise<Member> {
    const lives: CouncilProcess[] = [];
    const member: Member = {
      role,
      lives,
      async start(): Promise<void> {
        await lives.at(-1)?.ended;
        lives.push(world.start(["serve", role], settings));
        await lives.at(-1)?.ready;
      },
      signal: (signal) => lives.at(-1)?.signal(signal),
      async stop(): Promise<void> {
        await lives.at(-1)?.stop();
        await proxy.stop();
      },
    };
    const proxy = await startFaultProxy(world.lab.url, interceptorFor(member));
    const settings = {
      TIME_FORGE_URL: proxy.url,
      TIME_DATA_DIR: join(world.folder, `data-${index}`),
      ...(role !== "producer" && { TIME_PORT: String(await freePort()) }),
    };
    await member.start();
    return member;
  }
  return Promise.all(ROLES.map(startMember));
}
