import { type CommitStatus, type PullRef, type Sha, STATUS_CONTEXT } from "@council/rules";
import { onRefusal } from "../client.ts";
import type { NewReview } from "../forge.ts";
import { labelPage } from "./answers.ts";
import type { Api } from "./api.ts";
import { readReviews } from "./pulls.ts";

/** GitHub refuses longer ones with a 422. */
const LONGEST_BODY = 65_536;
const LONGEST_DESCRIPTION = 140;

/** Room for a body's last line, which is its marker. */
const LONGEST_LAST_LINE = 4_096;
const CUT_NOTICE = "\n\n(Cut here, at GitHub's limit on length.)\n\n";

const EVENTS = { approve: "APPROVE", object: "REQUEST_CHANGES", comment: "COMMENT" } as const;

/** Keeps the start and the last line, so that a long text costs neither the vote nor its marker. */
export function fitBody(body: string): string {
  if (body.length <= LONGEST_BODY) return body;
  const lastLine = body.slice(body.trimEnd().lastIndexOf("\n") + 1).slice(-LONGEST_LAST_LINE);
  return start(body, LONGEST_BODY - CUT_NOTICE.length - lastLine.length) + CUT_NOTICE + lastLine;
}

/** Never ends on half a character. */
function start(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

export async function postReview(api: Api, number: number, review: NewReview): Promise<void> {
  function post(body: string, comments: object[]): Promise<unknown> {
    const fields = { commit_id: review.head, event: EVENTS[review.state], body: fitBody(body), comments };
    return api.write("POST /pulls/{number}/reviews", { number, ...fields });
  }
  const anchored = review.comments.map(({ path, line, body }) => ({ path, line, side: "RIGHT", body }));
  // One bad anchor loses the whole review, in words that vary. A 422 stores nothing, so this cannot post twice.
  const posted = await post(review.body, anchored).catch(onRefusal(anchored.length > 0 ? [422] : [], null));
  if (posted === null) await post(review.bodyWithoutAnchors, []);
}

export async function dismissReview(
  api: Api,
  pull: PullRef,
  id: number,
  message: string,
): Promise<"dismissed" | "not-allowed"> {
  const answer = await api
    .write("PUT /pulls/{number}/reviews/{id}/dismissals", { number: pull.number, id, message })
    .catch(onRefusal([403, 404, 422], null));
  if (answer !== null) return "dismissed";
  // Dismissing a review twice is refused too.
  const review = (await readReviews(api, "", pull)).find((each) => each.id === id);
  return review?.state === "dismissed" ? "dismissed" : "not-allowed";
}

export async function ensureLabel(api: Api, number: number, name: string, wanted: "on" | "off"): Promise<void> {
  const labels = await api.list("/issues/{number}/labels", { number }, labelPage);
  const present = labels.find((label) => label.toLowerCase() === name.toLowerCase());
  if (wanted === "on" && present === undefined) {
    // GitHub creates a label that the repository lacks.
    await api.write("POST /issues/{number}/labels", { number, labels: [name] });
  } else if (wanted === "off" && present !== undefined) {
    await api.write("DELETE /issues/{number}/labels/{name}", { number, name: present }).catch(onRefusal([404], null));
  }
}

export async function postStatus(api: Api, head: Sha, { state, description, url }: CommitStatus): Promise<void> {
  // GitHub refuses a description with a four-byte character, such as an emoji in a check's name.
  const plain = description.replaceAll(/[\u{10000}-\u{10ffff}]/gu, "\ufffd");
  await api.write("POST /statuses/{head}", {
    head,
    state,
    context: STATUS_CONTEXT,
    description: plain.slice(0, LONGEST_DESCRIPTION),
    target_url: url || null,
  });
}
