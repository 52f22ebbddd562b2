import { openRecords } from "@council/records";
import { startFaultProxy } from "@council/testkit/fault-proxy";
import { afterAll } from "vitest";
import { openQueue, useWorld } from "./world.ts";

/**
 * A world whose service reaches the forge through a proxy. `world.intercept(pull, "POST reviews", interceptor)` takes
 * over one kind of call about one pull request, and `world.records` is the service's own store.
 */
export function useFaultyWorld(forge, options = {}) {
  const rules = [];
  const world = useWorld(forge, {
    seats: ["haiku"],
    ...options,
    async before() {
      world.proxy = await startFaultProxy(world.lab.url, (call, forward) => {
        const rule = rules.findLast(({ pattern }) => pattern.test(`${call.method} ${call.path}`));
        return rule === undefined ? forward() : rule.interceptor(call, forward);
      });
      world.settings.TIME_FORGE_URL = world.proxy.url;
      world.queue = await openQueue(world);
      world.records = openRecords(world.queue.store);
    },
  });
  afterAll(() => Promise.all([world.proxy?.stop(), world.queue?.close()]));

  world.intercept = ({ repo, number }, call, interceptor) => {
    const [method, resource] = call.split(" ");
    const pattern = new RegExp(`^(${method}) .*/${repo.name}/(pulls|issues)/${number}/${resource}(\\?|$)`);
    const rule = { pattern, interceptor };
    rules.push(rule);
    return () => void rules.splice(rules.indexOf(rule), 1);
  };

  /** Takes over the next such call only, and resolves with it when it comes. */
  world.interceptOnce = (pull, call, interceptor) =>
    new Promise((resolve) => {
      const end = world.intercept(pull, call, (proxied, forward) => {
        end();
        resolve(proxied);
        return interceptor(proxied, forward);
      });
    });
  return world;
}

/** Answers each call with the next outcome, and then with the last for ever. `times` has when each was asked. */
export function inOrder(...outcomes) {
  const times = [];
  function answer(call) {
    const outcome = outcomes[Math.min(times.push(Date.now()), outcomes.length) - 1];
    return typeof outcome === "function" ? outcome(call) : outcome;
  }
  return Object.assign(answer, { times });
}
