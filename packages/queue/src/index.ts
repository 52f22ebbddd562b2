import type { Backend, BackendOptions, CommandClient } from "./backend.ts";
import { throttleErrors } from "./throttle.ts";

export type * from "./backend.ts";
export { StoreError, StoreFormatError, StoreInUseError, StoreUnreachableError } from "./errors.ts";

/** For the service. On Redis it resolves even while Redis is down; the embedded store may throw a `StoreError`. */
export async function openBackend({ redisUrl, dataDir, onError }: BackendOptions): Promise<Backend> {
  const report = throttleErrors(onError);
  if (redisUrl !== null) return (await import("./redis/open.ts")).openRedisBackend(redisUrl, report);
  return (await import("./embedded/open.ts")).openEmbeddedBackend(dataDir, report);
}

/** For a short-lived command. Throws a `StoreError` when the store cannot be had. */
export async function openClient({ redisUrl, dataDir, onError }: BackendOptions): Promise<CommandClient> {
  if (redisUrl === null)
    return (await import("./embedded/open.ts")).openEmbeddedClient(dataDir, throttleErrors(onError));
  return { ...(await (await import("./redis/open.ts")).openRedisClient(redisUrl)), throughService: false };
}
