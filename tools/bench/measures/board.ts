import assert from "node:assert/strict";
import { PATHS } from "@council/board/paths";
import { BOARD_PASSWORD } from "@council/testkit/world";
import { gatherCrowd, release } from "../crowd.ts";
import type { Bench } from "../measure.ts";
import { figure } from "../report.ts";
import { medianMs } from "../sampling.ts";

const PAGES = [PATHS.pulls, PATHS.seats, `${PATHS.queues}/api/queues`, PATHS.metrics];
const PAGE_DEADLINE_MS = 30_000;

async function load(url: string): Promise<void> {
  const headers = { authorization: `Basic ${btoa(`admin:${BOARD_PASSWORD}`)}` };
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(PAGE_DEADLINE_MS) });
  await response.arrayBuffer();
  assert.equal(response.status, 200, `${url} answered ${response.status}`);
}

export async function board(bench: Bench): Promise<void> {
  for (const [store, name] of [
    ["redis", "Redis"],
    ["embedded", "the embedded store"],
  ] as const) {
    const stage = await bench.stage({ forge: "github", store });
    const { url, users } = stage.world;
    await stage.serve();
    const loadAll = async (): Promise<number[]> => {
      await stage.settle();
      const times = [];
      for (const page of PAGES) times.push(await medianMs(bench.size(11, 3), () => load(url + page)));
      return times;
    };

    const few = 10;
    await release(stage, await gatherCrowd(stage, { repos: 1, each: few }));
    const small = await loadAll();
    // A stranger's pull request is listed like any other, and needs no review to set up.
    const more = await gatherCrowd(stage, { repos: 3, each: bench.size(330, 10), by: users.stranger });
    await release(stage, more);
    const sizes = `${figure(few + more.pulls.length)} open pull requests against ${few}`;
    for (const [index, council] of (await loadAll()).entries()) {
      bench.row({ measure: `\`${PAGES[index]}\` on ${name}, ${sizes}`, unit: "ms", council, bare: small[index] });
    }
  }
}
