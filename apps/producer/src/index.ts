export type { ProducerContext } from "./context.ts";
export { startSweep } from "./sweep.ts";
export { registerWebhook } from "./webhook.ts";
