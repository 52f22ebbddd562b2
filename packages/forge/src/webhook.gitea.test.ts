import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { giteaLab } from "@council/testkit";
import { describeWith, sharedGitea, uniqueName } from "@council/testkit/availability";
import { giteaApi } from "@council/testkit/gitea-api";
import { listenOnLoopback } from "@council/testkit/ports";
import { expect, onTestFinished, test, vi } from "vitest";
import { readDelivery } from "./webhook.ts";

const SECRET = "shared with the forge";

describeWith(["gitea"], "deliveries from Gitea", () => {
  test("each event is the right nudge, as JSON and as a form", async () => {
    const received = { "/json": [], "/form": [] };
    const server = createServer(async (request, response) => {
      const body = await buffer(request);
      received[request.url].push(readDelivery("gitea", SECRET, request.headers, body));
      response.end();
    });
    onTestFinished(() => server.close().closeAllConnections());
    const url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
    const lab = giteaLab(sharedGitea());
    const repo = await lab.createRepo(`${uniqueName("Hooks")}/App`);
    const author = await lab.createUser(uniqueName("author"), "person");
    const maintainer = await lab.createUser(uniqueName("maintainer"), "person");
    for (const user of [author, maintainer]) await repo.grant(user, "write");
    await repo.addWebhook(`${url}/json`, SECRET);
    await giteaApi(lab.url, `token ${sharedGitea().admin.token}`)("POST", `/repos/${repo.name}/hooks`, {
      type: "gitea",
      active: true,
      events: ["pull_request", "status"],
      config: { url: `${url}/form`, content_type: "form", secret: SECRET },
    });

    async function expectDelivery(expected) {
      for (const deliveries of Object.values(received)) {
        await vi.waitUntil(() => deliveries.length > 0, { timeout: 30_000, interval: 10 });
        expect(deliveries.shift()).toMatchObject(expected);
      }
    }
    const name = repo.name.toLowerCase();
    const aboutPull = (event, fresh) => ({ nudge: { about: "pull", pull: { repo: name, number: 1 }, fresh }, event });

    const head = await repo.commit("topic", { a: "1" });
    const pull = await repo.openPull(author, { branch: "topic", body: "100% + ünïcode & more" });
    const says = { head, base: "main", baseTip: await repo.tip("main"), author: { id: author.id } };
    await expectDelivery({ ...aboutPull("other", true), senderId: author.id, says });
    for (const state of ["approve", "object", "comment"]) {
      await pull.review(maintainer, state);
      await expectDelivery({ ...aboutPull("review", false), senderId: maintainer.id });
    }
    await pull.comment(maintainer, "/council review");
    await expectDelivery(aboutPull("comment", false));
    await pull.label("hold", "on");
    await expectDelivery(aboutPull("label", false));
    await repo.setCheck(head, "ci", "pending");
    await expectDelivery({ is: "ignored" });
    await repo.setCheck(head, "council", "success");
    await expectDelivery({ is: "ignored" });
    await repo.setCheck(head, "ci", "success");
    await expectDelivery({ nudge: { about: "commit", repo: name, head } });
    await repo.commit("topic", { a: "2" });
    await expectDelivery(aboutPull("other", true));
  });
});
