import { coversRepo } from "@council/config";
import type { Delivery, ForgeKind } from "@council/forge";
import { readDelivery } from "@council/forge/webhook";
import { headKey, isEcho, nudge } from "@council/records";
import { pullKey } from "@council/rules";
import type { FastifyInstance } from "fastify";
import type { ProducerContext } from "./context.ts";

/** GitHub sends nothing larger. */
const MOST_BODY_BYTES = 25 * 1024 * 1024;

/** Returns whether anything was queued. */
async function enqueue(
  { repos, queue, records }: ProducerContext,
  delivery: Delivery & { is: "nudge" },
): Promise<boolean> {
  const { nudge: about, senderId, event, says } = delivery;
  if (about.about === "commit") {
    if (!coversRepo(repos, about.repo)) return false;
    const numbers = (await records.heads.get(headKey(about.repo, about.head))) ?? [];
    await Promise.all(numbers.map((number) => nudge(queue, { repo: about.repo, number }, "urgent")));
    return numbers.length > 0;
  }
  const { pull, fresh } = about;
  if (!coversRepo(repos, pull.repo)) return false;
  if (event !== "other" && senderId !== null && (await isEcho(queue.store, { pull, senderId, event }))) return false;
  await Promise.all([
    says && records.expectations.put(pullKey(pull), { ...says, fetchWith: says.baseTip }),
    nudge(queue, pull, fresh ? "fair" : "urgent"),
  ]);
  return true;
}

/** `POST /webhook`. It answers 202 only once the nudge is in the queue, since forges do not deliver twice. */
export function registerWebhook(
  server: FastifyInstance,
  context: ProducerContext,
  kind: ForgeKind,
  secret: string,
): void {
  server.register(async (scope) => {
    // The signature covers the bytes as they were sent.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
    scope.post<{ Body: Buffer | undefined }>("/webhook", { bodyLimit: MOST_BODY_BYTES }, async (request, reply) => {
      const delivery = readDelivery(kind, secret, request.headers, request.body ?? Buffer.alloc(0));
      if (delivery.is === "bad-signature")
        return reply.code(401).send("The signature does not match TIME_WEBHOOK_SECRET.\n");
      if (delivery.is === "malformed") return reply.code(400).send("The body is not the JSON of a delivery.\n");
      try {
        const queued = delivery.is === "nudge" && (await enqueue(context, delivery));
        return reply.code(queued ? 202 : 200).send(queued ? "Queued.\n" : "Nothing to do.\n");
      } catch (error) {
        context.log.debug({ err: error }, "could not queue a webhook");
        return reply.code(503).send("The queue cannot be reached. The sweep will catch up.\n");
      }
    });
  });
}
