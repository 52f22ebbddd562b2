import { expect, test } from "vitest";
import { throttleErrors } from "./throttle.ts";

test("a repeated error is told once a minute, and a stream of different ones is capped", () => {
  const told = [];
  let now = 0;
  const report = throttleErrors(
    ({ message }) => told.push(message),
    () => now,
  );

  for (; now <= 60_000; now += 1000) report(new Error("down"));
  expect(told).toEqual(["down", "down"]);

  for (let job = 0; job < 100; job++) report(new Error(`job ${job}`));
  expect(told).toHaveLength(11);
});
