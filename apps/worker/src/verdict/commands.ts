import { expectEcho } from "@council/records";
import {
  type Command,
  type Comment,
  HOLD_LABEL,
  hasLabel,
  isAfterLast,
  type Pull,
  pullKey,
  readCommand,
  type TimelineEvent,
} from "@council/rules";
import type { VerdictContext } from "../context.ts";

export interface OpenCommand {
  comment: Comment;
  command: Command;
}

function keyOf(pull: Pull, comment: Comment): string {
  return `${pullKey(pull)}|${comment.id}`;
}

/** Commands, by anyone, that the store does not remember as dealt with. */
export async function unsettledCommands(
  { records }: VerdictContext,
  pull: Pull,
  comments: Comment[],
): Promise<OpenCommand[]> {
  const commands = comments.flatMap((comment) => {
    const command = readCommand(comment);
    // Asking for a review of a draft waits until it is ready.
    return command === null || (command === "review" && pull.draft) ? [] : [{ comment, command }];
  });
  const settled = await records.commands.getMany(commands.map(({ comment }) => keyOf(pull, comment)));
  // Commands are carried out in order, so all before one that is settled are over too.
  return commands.slice(settled.findLastIndex((each) => each !== null) + 1);
}

/** The clerk's reaction is the forge's record that a command was carried out. */
export async function unacknowledged(
  context: VerdictContext,
  pull: Pull,
  commands: OpenCommand[],
): Promise<OpenCommand[]> {
  for (const [index, { comment }] of [...commands.entries()].toReversed()) {
    if (!(await context.forge.acknowledged(pull, comment.id, context.account))) continue;
    await context.records.commands.put(keyOf(pull, comment), true);
    return commands.slice(index + 1);
  }
  return commands;
}

/** A review is asked for one revision, so a later push voids the request. */
export function stillApplies({ comment, command }: OpenCommand, timeline: TimelineEvent[]): boolean {
  return command !== "review" || isAfterLast(["push", "retarget"], { kind: "comment", id: comment.id }, timeline);
}

function holdWanted(commands: OpenCommand[]): "on" | "off" | null {
  const last = commands.findLast(({ command }) => command !== "review");
  return last === undefined ? null : last.command === "hold" ? "on" : "off";
}

/** The pull request as it will be once the commands are carried out, so that a hold stops this very decision. */
export function withCommands(pull: Pull, commands: OpenCommand[]): Pull {
  const wanted = holdWanted(commands);
  if (wanted === null || hasLabel(pull, HOLD_LABEL) === (wanted === "on")) return pull;
  const others = pull.labels.filter((label) => label.toLowerCase() !== HOLD_LABEL);
  return { ...pull, labels: wanted === "on" ? [...others, HOLD_LABEL] : others };
}

export async function applyHold(
  { forge, queue, account }: VerdictContext,
  pull: Pull,
  commands: OpenCommand[],
): Promise<void> {
  const wanted = holdWanted(commands);
  if (wanted === null) return;
  await expectEcho(queue.store, { pull, senderId: account.id, event: "label" });
  await forge.ensureLabel(pull, HOLD_LABEL, wanted);
}

export async function acknowledge(
  { forge, records, log }: VerdictContext,
  pull: Pull,
  commands: OpenCommand[],
): Promise<void> {
  for (const { comment, command } of commands) {
    // The store goes first: a forge that refuses reactions must not have one command paid for again and again.
    await records.commands.put(keyOf(pull, comment), true);
    try {
      await forge.acknowledge(pull, comment.id);
    } catch (error) {
      log.warn({ command, err: error }, "carried out a command, but could not react to it");
    }
  }
}
