import type { GiteaAccess, LabRepo, LabUser } from "@council/testkit";
import { describeWith, sharedGitea, uniqueName } from "@council/testkit/availability";
import { giteaApi } from "@council/testkit/gitea-api";
import { giteaLab } from "@council/testkit/gitea-lab";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { hostileText, payloads } from "./fixtures/hostile.ts";
import { inert, inertBlock } from "./inert.ts";

const PLAIN_TAGS = new Set(["p", "br", "ul", "ol", "li", "code", "pre", "div"]);
const SAMPLES = 300;

describeWith(["gitea"], "inert text on a real Gitea", () => {
  let gitea: GiteaAccess, repo: LabRepo, author: LabUser, target: LabUser, texts: string[];

  beforeAll(async () => {
    gitea = sharedGitea();
    const lab = giteaLab(gitea);
    repo = await lab.createRepo(`${uniqueName("org")}/inert`, { public: true });
    [author, target] = await Promise.all(
      ["author", "target"].map((stem) => lab.createUser(uniqueName(stem), "person")),
    );
    await repo.grant(author, "write");
    await repo.openIssue(author, "The issue that must not be touched", "");
    const aims = [target.login, `${gitea.url}/${repo.name}/issues/1`] as const;
    const wrapped = payloads(...aims).flatMap((text) => [
      text,
      `\`${text}\``,
      `a\`${text}\` \`${text}\``,
      `\`|${text}\``,
    ]);
    texts = [...wrapped, ...fc.sample(hostileText(...aims), { seed: 1, numRuns: SAMPLES })];
  });

  async function render(Text) {
    const response = await fetch(`${gitea.url}/api/v1/repos/${repo.name}/markup`, {
      method: "POST",
      headers: { authorization: `token ${gitea.admin.token}`, "content-type": "application/json" },
      body: JSON.stringify({ Text, Mode: "comment", Context: `/${repo.name}` }),
    });
    expect(response.status).toBe(200);
    return response.text();
  }

  const tagsOf = (html) => [...html.matchAll(/<([^\s/>]+)/g)].map((match) => match[1]);

  test("a block renders as plain text and code, and what follows it is unharmed", async () => {
    expect(tagsOf(await render(texts.join("\n\n")))).toEqual(expect.arrayContaining(["a", "img"]));
    for (const text of texts) {
      const html = await render(`${inertBlock(text)}\n\n**end**`);
      expect(
        tagsOf(html).filter((tag) => !PLAIN_TAGS.has(tag)),
        JSON.stringify(text),
      ).toEqual(["strong"]);
      expect(html, JSON.stringify(text)).not.toMatch(/language-(math|mermaid|suggestion)/);
    }
  });

  test("a line stays in its table cell or its paragraph", async () => {
    const table = await render(`|a|b|\n|-|-|\n${texts.map((text) => `| ${inert(text)} | end |`).join("\n")}`);
    expect(table.match(/<td>end<\/td>/g)).toHaveLength(texts.length);
    expect(new Set(tagsOf(table))).toEqual(new Set(["table", "thead", "tbody", "tr", "th", "td", "code"]));
    expect(new Set(tagsOf(await render(texts.map(inert).join("\n\n"))))).toEqual(new Set(["p", "code"]));
  });

  test("a reader sees the words that were written", async () => {
    const text = String.raw`@a, #1, src/__tests__/**/*.ts, Map<K, V> && a[0](b) || $x$ \n ~y~ &lt; http://a.invalid`;
    const entities = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };
    const seen = (await render(inert(text)))
      .replace(/<\/?p[^>]*>|\u200B/g, "")
      .replace(/&\w+;/g, (name) => entities[name]);
    expect(seen.trim()).toBe(text);
  });

  test("nobody is notified and no issue is referred to, as they are by the raw text", async () => {
    const admin = giteaApi(gitea.url, `token ${gitea.admin.token}`);
    const post = (body) => repo.openIssue(author, "A post", body);
    await post(texts.map(inertBlock).join("\n\n"));
    await post(texts.map(inert).join("\n\n"));
    const control = await post(`@${target.login} see #1`);

    const timeline = await admin("GET", `/repos/${repo.name}/issues/1/timeline`);
    expect(timeline.flatMap((event) => event.ref_issue?.number ?? [])).toEqual([control]);
    const mentioned = await admin("GET", `/repos/${repo.name}/issues?mentioned_by=${target.login}`);
    expect(mentioned.map((issue) => issue.number)).toEqual([control]);
  });
});
