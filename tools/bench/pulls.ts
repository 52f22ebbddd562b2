import assert from "node:assert/strict";
import type { LabPull, LabUser } from "@council/testkit";
import { CHECK } from "@council/testkit/world";
import type { Branch } from "./checkout.ts";
import type { Stage } from "./stage.ts";

export interface Pull extends LabPull, Pick<Branch, "repo" | "head"> {}

export async function openPull(
  { world }: Stage,
  { repo, name, head }: Branch,
  by: LabUser = world.users.author,
): Promise<Pull> {
  return { ...(await repo.openPull(by, { branch: name })), repo, head };
}

export function turnGreen({ repo, head }: Pick<Branch, "repo" | "head">): Promise<void> {
  return repo.setCheck(head, CHECK, "success");
}

/** The tap sees that a review was posted. This asks the forge what it said. */
export async function assertApproved({ world }: Stage, pull: Pull): Promise<void> {
  const votes = (await pull.reviews()).map(({ login, state }) => `${login}: ${state}`);
  const wanted = Object.values(world.seats).map(({ login }) => `${login}: approve`);
  assert.deepEqual(votes.sort(), wanted.sort(), `${pull.url} should have one approval from each seat: ${votes}`);
}

export async function assertMerged(pull: Pull): Promise<void> {
  assert.equal((await pull.view()).state, "merged", `${pull.url} should be merged`);
}
