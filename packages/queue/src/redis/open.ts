import type { Backend, QueueClient } from "../backend.ts";
import { createBackend } from "../bull-backend.ts";
import { createClient } from "../client.ts";
import { openRedisDriver } from "./driver.ts";

export async function openRedisBackend(url: string, onError: (error: Error) => void): Promise<Backend> {
  return createBackend(await openRedisDriver(url, onError));
}

export async function openRedisClient(url: string): Promise<QueueClient> {
  // A command runs nothing in the background, so each fault reaches it through a call.
  const driver = await openRedisDriver(url, () => undefined);
  try {
    await driver.call(driver.ping);
  } catch (error) {
    await driver.close();
    throw error;
  }
  return createClient(driver);
}
