import { setTimeout as sleep } from "node:timers/promises";
import type { Files, LabRepo } from "@council/testkit";
import type { ModelCall, ModelOutcome } from "@council/testkit/models";
import { CHECK, type World, type WorldPull } from "@council/testkit/world";
import type { Injected } from "./faults.ts";
import type { Gate } from "./gate.ts";
import type { Random } from "./random.ts";
import { type Script, type ScriptedRevision, SEATS, type Seat, STANDING } from "./scripts.ts";

const LONGEST_THOUGHT_MS = 1_000;
const CHECK_STATES = { green: "success", red: "failure", late: "pending" } as const;
/** In the pushed file, where it tells the scripted model which revision it is reading. */
const PUSHED = "the second revision";

export interface Stage {
  world: World;
  gate: Gate;
  random: Random;
  vendorFault(): 429 | 500 | null;
  injected: Injected;
}

/** A pull request whose author, CI and maintainer follow a script. */
export interface PlayedPull {
  script: Script;
  pull: WorldPull;
  heads: string[];
  /** A review or comment was sent. The forge is asked what landed, since a restart can cut off its answer. */
  written(): Promise<void>;
  /** The merge call is held until this resolves. */
  merging(): Promise<void>;
}

export async function play(stage: Stage, script: Script, repo: LabRepo, id: number): Promise<PlayedPull> {
  const { world, gate, random, injected } = stage;
  const heads: string[] = [];
  let pushed: Promise<void> | undefined;
  let voted: Promise<void> | undefined;

  function filesWith(text: string): Files {
    return { [script.isProtected ? `.gitea/workflows/${id}.txt` : `src/change-${id}.ts`]: `// ${text} of ${id}\n` };
  }

  async function report(head: string, { check }: ScriptedRevision): Promise<void> {
    heads.push(head);
    await repo.setCheck(head, CHECK, CHECK_STATES[check]);
  }

  async function pushIfDue(moment: NonNullable<Script["push"]>["when"]): Promise<void> {
    if (script.push?.when !== moment) return;
    const { to } = script.push;
    const pull = await opened;
    pushed ??= gate.through(async () => {
      await report(await pull.push(filesWith(PUSHED)), to);
      injected(`push ${moment}`);
    });
    await pushed;
  }

  async function afterVotes(): Promise<void> {
    await pushIfDue("after the votes");
    await gate.through(async () => {
      if (script.vetoed) await pull.review(world.users.maintainer, "object");
      if (script.first.check === "late") await repo.setCheck(heads[0] as string, CHECK, "success");
    });
  }

  async function answer(seat: Seat, { prompt }: ModelCall): Promise<ModelOutcome> {
    const status = stage.vendorFault();
    if (status !== null) {
      injected(`model answered ${status}`);
      return { status, headers: status === 429 ? { "retry-after": "1" } : {} };
    }
    await Promise.all([sleep(random.fraction() * LONGEST_THOUGHT_MS), pushIfDue("during a review")]);
    const say = (prompt.includes(PUSHED) && script.push ? script.push.to : script.first).says[seat];
    return say === "abstain" ? "refusal" : say;
  }

  const answers = Object.fromEntries(SEATS.map((seat) => [seat, (call: ModelCall) => answer(seat, call)]));
  const opened = gate.through(async () => {
    const pull = await world.openPull({ repo, answers, files: filesWith("the first revision"), check: null });
    await report(await repo.tip(pull.branch), script.first);
    return pull;
  });
  const pull = await opened;

  return {
    script,
    pull,
    heads,
    async written(): Promise<void> {
      if (script.push?.when === "after the split" && (await gate.through(pull.comments)).length > 0) {
        await pushIfDue("after the split");
      }
      if (script.first.check !== "late") return;
      const reviews = await gate.through(pull.reviews);
      if (STANDING.every((seat) => reviews.some(({ login }) => login === seat))) voted ??= afterVotes();
      await voted;
    },
    merging: () => pushIfDue("at the merge call"),
  };
}
