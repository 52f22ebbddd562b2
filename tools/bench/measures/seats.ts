import { setTimeout as sleep } from "node:timers/promises";
import { SMALL } from "../changes.ts";
import { type Branch, repoWithBranches } from "../checkout.ts";
import type { Bench } from "../measure.ts";
import { openRound } from "../rounds.ts";
import { turnAbout } from "../sampling.ts";

const MODEL_MS = 2_000;

export async function seats(bench: Bench): Promise<void> {
  const rounds = bench.size(3, 1);

  async function councilOf(names: string[]): Promise<(round: number) => Promise<number>> {
    const stage = await bench.stage({ seats: names, script: () => sleep(MODEL_MS, "approve" as const) });
    await stage.serve();
    const branches = await repoWithBranches(stage.world, SMALL, rounds + 1);
    return async (round) => {
      const { ms, timeline } = await openRound(stage, "council", branches[round] as Branch);
      if (round === rounds) bench.timeline(`Opened → reviewed by ${names.join(", ")}, the last round:\n\n${timeline}`);
      return ms;
    };
  }

  const { five, one } = await turnAbout(rounds, {
    five: await councilOf(["haiku", "sonnet", "opus", "fable", "kimi"]),
    one: await councilOf(["haiku"]),
  });
  bench.row({
    measure: "Opened → all reviews visible, five seats of 2 s against one",
    unit: "ms",
    council: five,
    bare: one,
    target: { of: "ratio", is: "≤", limit: 1.15 },
  });
}
