import type { TestProject } from "vitest/node";
import { unavailableReason } from "./programs.ts";
import { dockerAnswers } from "./programs-docker.ts";
import { redisProgram } from "./redis.ts";

/** Finds out once whether Redis can be had. Each test starts its own, which takes milliseconds. */
export async function setup(project: TestProject): Promise<void> {
  const reason = (await dockerAnswers()) ? null : await redisProgram().then(() => null, unavailableReason);
  project.provide("redisUnavailable", reason);
}
