import type { Summary } from "@council/records";
import { lastReviewId, type PullRef, readRecords, statusUrl } from "@council/rules";
import { failureReason } from "@council/wording";
import type { VerdictContext } from "../context.ts";
import { describe } from "./status.ts";

/** Shows a job that failed for good on the board and, if the forge answers, on the pull request. The sweep tries again. */
export async function reportFailure(
  context: VerdictContext,
  ref: PullRef,
  earlier: Summary | null,
  message: string,
): Promise<void> {
  const { forge, records, account, log } = context;
  const reason = failureReason(message);
  const failed = { state: "error", reason, fingerprint: "", recheckAt: 0 } as const;
  const summaries = records.summaries(ref.repo);
  const since = earlier?.state === "error" ? earlier.since : Date.now();
  if (earlier !== null) await summaries.put(`${ref.number}`, { ...earlier, ...failed, since });
  try {
    const [pull, reviews] = await Promise.all([forge.pull(ref), forge.reviews(ref)]);
    if (pull.state !== "open") return;
    if (earlier === null) {
      const unread = { seats: [], approvals: 0, objections: 0, verdict: null };
      await summaries.put(`${ref.number}`, {
        ...pull,
        author: pull.author?.login ?? null,
        ...unread,
        ...failed,
        since,
      });
    }
    const last = readRecords((await forge.checks(ref.repo, pull.head)).council, pull, account).at(-1);
    if (last?.state === "error") return;
    const url = statusUrl(pull, { after: lastReviewId(reviews), awaits: last?.awaits });
    await forge.postStatus(ref.repo, pull.head, { state: "error", description: describe(context, reason), url });
  } catch (error) {
    log.warn({ err: error }, "could not show the failure on the pull request");
  }
}
