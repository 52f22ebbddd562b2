import assert from "node:assert/strict";
import { startCouncil } from "@council/testkit/council-process";
import type { Checkout } from "./checkout.ts";
import { medianMs } from "./sampling.ts";
import type { Stage } from "./stage.ts";

/** The median time of a command that must succeed. */
export function commandMs({ world }: Stage, rounds: number, args: string[], folder = world.folder): Promise<number> {
  return medianMs(rounds, async () => {
    const { code, stdout, stderr } = await startCouncil({ ...world, folder }, args).ended;
    assert.equal(code, 0, `council ${args.join(" ")} ended with ${code}:\n${stdout}${stderr}`);
  });
}

export async function reviewMs(stage: Stage, rounds: number, checkout: Checkout, branch: string): Promise<number> {
  await checkout.git("checkout", "--quiet", "--force", branch);
  return commandMs(stage, rounds, ["review", "main"], checkout.folder);
}
