import { createHmac } from "node:crypto";
import { createRequire } from "node:module";
import { describe, expect, test } from "vitest";
import { readDelivery } from "./webhook.ts";

const SECRET = "shared with the forge";
const FORM = { "content-type": "application/x-www-form-urlencoded" };
const definitions = createRequire(import.meta.url)("@octokit/webhooks-examples");

const sign = (body, secret = SECRET) => createHmac("sha256", secret).update(body).digest("hex");
const examples = (event) => definitions.find(({ name }) => name === event).examples;
const asForm = (json) => new URLSearchParams({ payload: json }).toString();

function fromGitHub(event, body, headers = {}) {
  const signed = { "x-github-event": event, "x-hub-signature-256": `sha256=${sign(body)}`, ...headers };
  return readDelivery("github", SECRET, signed, Buffer.from(body));
}

describe("GitHub's published payloads", () => {
  const pull = (payload, number, event, fresh = false) => ({
    is: "nudge",
    nudge: { about: "pull", pull: { repo: payload.repository.full_name.toLowerCase(), number }, fresh },
    senderId: payload.sender.id,
    event,
    says:
      fresh && !payload.pull_request.draft
        ? expect.objectContaining({ head: payload.pull_request.head.sha })
        : undefined,
  });
  const commit = (payload, head) => ({
    is: "nudge",
    nudge: { about: "commit", repo: payload.repository.full_name.toLowerCase(), head },
    senderId: payload.sender.id,
    event: "other",
  });
  const expectations = {
    pull_request: (it) =>
      !/assigned|milestoned/.test(it.action) &&
      pull(it, it.number, /labeled/.test(it.action) ? "label" : "other", /^(opened|synchronize)$/.test(it.action)),
    pull_request_review: (it) => pull(it, it.pull_request.number, "review"),
    issue_comment: (it) => it.issue.pull_request && pull(it, it.issue.number, "comment"),
    status: (it) => it.state !== "pending" && commit(it, it.sha),
    check_run: (it) => it.action === "completed" && commit(it, it.check_run.head_sha),
    check_suite: (it) => it.action === "completed" && commit(it, it.check_suite.head_sha),
  };

  test.each(Object.keys(expectations))("%s, as JSON and as a form", (event) => {
    expect(examples(event)).not.toHaveLength(0);
    for (const payload of examples(event)) {
      const expected = expectations[event](payload) || { is: "ignored" };
      expect(fromGitHub(event, JSON.stringify(payload))).toEqual(expected);
      expect(fromGitHub(event, asForm(JSON.stringify(payload)), FORM)).toEqual(expected);
    }
  });

  test("a comment on a pull request is a nudge", () => {
    const [comment] = examples("issue_comment");
    const payload = { ...comment, issue: { ...comment.issue, pull_request: { url: "" } } };

    expect(fromGitHub("issue_comment", JSON.stringify(payload))).toEqual(
      pull(payload, comment.issue.number, "comment"),
    );
  });

  test("every other event is ignored", () => {
    const others = definitions.filter(({ name }) => !(name in expectations));

    const answers = others.flatMap(({ name, examples }) =>
      examples.map((it) => fromGitHub(name, JSON.stringify(it)).is),
    );

    expect(new Set(answers)).toEqual(new Set(["ignored"]));
  });
});

describe("what is not believed", () => {
  const status = { repository: { full_name: "Team/App" }, sha: "a".repeat(40), state: "success", context: "ci" };
  const body = JSON.stringify(status);

  test("Forgejo's own headers are enough", () => {
    const headers = { "x-forgejo-event": "status", "x-forgejo-signature": sign(body) };

    expect(readDelivery("gitea", SECRET, headers, Buffer.from(body))).toEqual({
      is: "nudge",
      nudge: { about: "commit", repo: "team/app", head: status.sha },
      senderId: null,
      event: "other",
    });
  });

  test.each([
    ["no signature", "gitea", SECRET, {}],
    ["another secret", "gitea", SECRET, { "x-gitea-signature": sign(body, "other") }],
    ["another body", "github", SECRET, { "x-hub-signature-256": `sha256=${sign(`${body} `)}` }],
    ["a cut signature", "gitea", SECRET, { "x-gitea-signature": sign(body).slice(2) }],
    ["the other forge's header", "github", SECRET, { "x-gitea-signature": sign(body) }],
    ["an empty secret", "gitea", "", { "x-gitea-signature": sign(body, "") }],
  ])("%s is a bad signature", (_, kind, secret, signature) => {
    const headers = { "x-gitea-event": "status", "x-github-event": "status", ...signature };

    expect(readDelivery(kind, secret, headers, Buffer.from(body))).toEqual({ is: "bad-signature" });
  });

  test.each([
    "{",
    "null",
    JSON.stringify({ ...status, sha: "--upload-pack=x" }),
    ...["team/..", "../app", "a/b/c", "app", "team/app?x"].map((full_name) =>
      JSON.stringify({ ...status, repository: { full_name } }),
    ),
  ])("%s is malformed", (text) => {
    expect(fromGitHub("status", text)).toEqual({ is: "malformed" });
  });

  test.each([{ context: "council" }, { state: "pending" }])("a status with %o is ignored", (change) => {
    expect(fromGitHub("status", JSON.stringify({ ...status, ...change }))).toEqual({ is: "ignored" });
  });
});
