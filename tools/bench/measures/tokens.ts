import assert from "node:assert/strict";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { readDiff } from "../bare.ts";
import { changeOf, codeLines, MEDIUM } from "../changes.ts";
import type { Bench } from "../measure.ts";
import { openPull } from "../pulls.ts";
import { isReview } from "../traffic.ts";

const BRANCH = "change";
const FIXED_FILE = `src/${BRANCH}/part-0.ts`;

export async function tokens(bench: Bench): Promise<void> {
  const stage = await bench.stage({ seats: ["haiku"] });
  const { world } = stage;
  await stage.serve();
  await stage.idle();
  const { before, after } = changeOf(BRANCH, MEDIUM);
  const fixed = { ...after, [FIXED_FILE]: after[FIXED_FILE] + codeLines("fix-up", 5) };
  const repo = await world.createRepo({ files: before });
  const head = await repo.commit(BRANCH, after);

  /** Of the whole body of every request that the step caused. */
  async function spent<Result>(step: () => Promise<Result>): Promise<[tokens: number, result: Result]> {
    const watch = stage.watch();
    const result = await step();
    await watch.nth(1, isReview);
    await stage.idle();
    const calls = world.models.calls.splice(0);
    return [calls.reduce((sum, { body }) => sum + encode(JSON.stringify(body)).length, 0), result];
  }

  const [opening, pull] = await spent(() => openPull(stage, { repo, name: BRANCH, head }));
  const diff = await readDiff(stage, pull);
  const measure = `One seat's prompt for ${MEDIUM.name} (${Math.round(diff.length / 1000)} kB), against the diff alone`;
  bench.row({ measure, unit: "tokens", council: opening, bare: encode(diff).length });

  const pushes = {
    "a five-line fix-up": () => repo.commit(BRANCH, fixed),
    "a rebase": () =>
      repo.commit("main", { "NEWS.md": "News.\n" }).then(() => repo.commit(BRANCH, fixed, { from: "main" })),
    "an empty commit": () => repo.commit(BRANCH, {}),
  };
  for (const [name, push] of Object.entries(pushes)) {
    const [council, pushed] = await spent(push);
    const { commit, state } = (await pull.reviews()).at(-1) ?? {};
    assert.deepEqual({ commit, state }, { commit: pushed, state: "approve" });
    bench.row({ measure: `… then ${name}, against the first review`, unit: "tokens", council, bare: opening });
  }
}
