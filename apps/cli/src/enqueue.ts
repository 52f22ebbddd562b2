import { loadEnvironment } from "@council/config";
import { openClient } from "@council/queue";
import { nudge, openRecords } from "@council/records";
import { pullKey } from "@council/rules";
import { notFound, readPullSettings } from "./pull-command.ts";
import { redactorFor } from "./secrets.ts";
import { signIn } from "./sign-in.ts";
import { print } from "./terminal.ts";

export async function enqueue(typed: string, { again = false }: { again?: boolean }): Promise<void> {
  const environment = loadEnvironment(process.env, process.cwd());
  const { address, clerk, store, pull } = readPullSettings(environment, typed);
  const { forge } = await signIn(address, clerk, redactorFor(environment, []));
  const { head, base, state } = await forge.pull(pull).catch(notFound(pull));
  if (state !== "open") return print([`${pullKey(pull)} is ${state}, so there is nothing to do.`]);

  const queue = await openClient({ ...store, onError: () => {} });
  try {
    const { requests } = openRecords(queue.store);
    const request = { head, base, kind: again ? "review" : "look" } as const;
    await (again ? requests.put(pullKey(pull), request) : requests.claim(pullKey(pull), request));
    await nudge(queue, pull, "urgent");
    const waits = store.redisUrl === null && !queue.throughService;
    print([
      `Queued ${pullKey(pull)}.${waits ? " No service is running, so it waits for the next `council serve`." : ""}`,
    ]);
  } finally {
    await queue.close();
  }
}
