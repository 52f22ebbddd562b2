import { setTimeout as sleep } from "node:timers/promises";
import { loadEnvironment, readBench } from "@council/config";
import { openClient } from "@council/queue";
import { queueNames } from "@council/records";
import { giteaLab, startRedis } from "@council/testkit";
import { describeWith, sharedGitea } from "@council/testkit/availability";
import { startGitHub } from "@council/testkit/github";
import { createWorld } from "@council/testkit/world";
import { afterAll, beforeAll, beforeEach, expect, inject } from "vitest";

/** Each look costs Gitea about 30 ms, so quicker polling would starve what it waits for. */
const PATIENCE = { timeout: 90_000, interval: 300 };

/** Declares the same stories on the real Gitea and on the GitHub stand-in. */
export function onEachForge(name, suite) {
  describeWith(["gitea", "redis"], `${name} (Gitea)`, () => suite("gitea"));
  describeWith(["redis"], `${name} (GitHub stand-in)`, () => suite("github"));
}

/**
 * A world for one suite, with one repository and the built `council serve` running. The sweep is slow unless a story
 * sets it, so that stories show what webhooks alone do. `serve: false` leaves starting it to the story.
 */
export function useWorld(forge, { serve = true, store = "redis", webhook, lab, before, ...options } = {}) {
  const world = {};
  beforeAll(async () => {
    world.github = forge === "github" ? await startGitHub() : null;
    world.redis = store === "redis" ? await startRedis() : null;
    const created = await createWorld({
      lab: (await lab?.()) ?? world.github?.lab ?? giteaLab(sharedGitea()),
      dist: inject("dist"),
      redisUrl: world.redis?.url ?? null,
      seats: ["haiku", "opus", "kimi"],
      ...options,
      settings: { TIME_SWEEP_SECONDS: "3600", ...options.settings },
    });
    Object.assign(world, created);
    world.repo = await world.createRepo({ webhook });
    await before?.(world);
    if (serve) await serveIn(world);
  });
  beforeEach(({ onTestFailed }) => {
    const from = world.service?.log.length ?? 0;
    onTestFailed(() =>
      console.error(
        world.service?.log
          .slice(from)
          .map((line) => JSON.stringify(line))
          .join("\n"),
      ),
    );
  });
  afterAll(async () => {
    await world.stop?.();
    await world.redis?.stop();
    await world.github?.stop();
  });
  return world;
}

export async function serveIn(world, settings) {
  world.service = world.start(["serve"], settings);
  await world.service.ready;
}

/** The queues and the store of the world's service. The caller closes it. */
export function openQueue(world) {
  return openClient({ redisUrl: world.redis?.url ?? null, dataDir: `${world.folder}/.council`, onError: () => {} });
}

/** A concurrent test passes its own `expect`. */
export function eventually(read, own = expect) {
  return own.poll(read, PATIENCE);
}

export async function stateOf(pull) {
  return (await pull.view()).state;
}

export function untilMerged(pull, own = expect) {
  return eventually(() => stateOf(pull), own).toBe("merged");
}

export async function statusOf(pull) {
  return (await pull.statuses()).at(-1);
}

export function untilStatus(pull, words, own = expect) {
  return eventually(async () => (await statusOf(pull))?.description ?? "", own).toContain(words);
}

export async function commentsWith(pull, words) {
  return (await pull.comments()).filter(({ body }) => body.includes(words));
}

export async function reviewsBy(pull, user) {
  return (await pull.reviews()).filter(({ login }) => login === user.login);
}

/** Has the council look again, and waits until no job is left to run. What has not happened by then is not coming. */
export async function settled(world, pull) {
  const queue = await openQueue(world);
  expect((await world.deliver(pull)).status).toBe(202);
  const { enabled } = readBench(loadEnvironment(world.settings, world.folder));
  const names = queueNames(enabled.map(({ name }) => name));
  for (let quiet = 0; quiet < 3; await sleep(30)) {
    const counts = await Promise.all(names.map((name) => queue.counts(name)));
    quiet = counts.some(({ waiting, active }) => waiting + active > 0) ? 0 : quiet + 1;
  }
  await queue.close();
}

/** An answer that a seat gives only once the story lets it. */
export function held(outcome) {
  let release = null;
  const released = new Promise((resolve) => {
    release = () => resolve(outcome);
  });
  return Object.assign(() => released, { release });
}
