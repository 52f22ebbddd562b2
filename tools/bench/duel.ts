import type { ChangeSize } from "./changes.ts";
import { type Branch, repoWithBranches } from "./checkout.ts";
import type { Bench } from "./measure.ts";
import type { Target } from "./report.ts";
import { mergeRound, openRound, type Round, type Side } from "./rounds.ts";
import { median, turnAbout } from "./sampling.ts";
import type { Stage } from "./stage.ts";
import { isForgeCall } from "./traffic.ts";

export interface Duel {
  measure: string;
  span: "open" | "merge";
  size: ChangeSize;
  rounds: number;
  target?: Target;
  callsTarget?: Target;
}

/** Times one span for the council and both bare scripts, turn about, each in a repository of its own. */
export async function duel(bench: Bench, stage: Stage, plan: Duel): Promise<void> {
  const { measure, span, size, rounds, target, callsTarget } = plan;
  const played: Record<Side, Round[]> = { council: [], direct: [], woken: [] };

  async function player(side: Side, webhook?: string | null): Promise<(round: number) => Promise<number>> {
    const branches = await repoWithBranches(stage.world, size, rounds + 1, webhook);
    return async (index) => {
      const opened = await openRound(stage, side, branches[index] as Branch);
      const round = span === "open" ? opened : await mergeRound(stage, side, opened.pull);
      if (index > 0) played[side].push(round);
      return round.ms;
    };
  }

  const [council, direct, woken] = await Promise.all([
    player("council"),
    player("direct", null),
    player("woken", stage.inbox.url),
  ]);
  const ms = await turnAbout(rounds, { council, direct, woken });
  const calls = (side: Side): number => median(played[side].map((round) => round.calls.filter(isForgeCall).length));
  bench.row({ measure, unit: "ms", council: ms.council, bare: ms.direct, target });
  bench.row({
    measure: "… against the bare script woken by a webhook",
    unit: "ms",
    council: ms.council,
    bare: ms.woken,
  });
  bench.row({
    measure: `… forge calls up to and including the ${span === "open" ? "last review" : "merge"}, git's among them`,
    unit: "calls",
    council: calls("council"),
    bare: calls("direct"),
    target: callsTarget,
  });
  bench.timeline(
    `${measure}, the median round:\n\n${played.council.find((round) => round.ms === ms.council)?.timeline}`,
  );
}
