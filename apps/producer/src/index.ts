export { startSweep } from "./sweep.ts";
export { registerWebhook } from "./webhook.ts";
