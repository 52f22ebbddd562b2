import { once } from "node:events";
import { createServer, request } from "node:http";
import { describeWith } from "@council/testkit/availability";
import { findOnPath } from "@council/testkit/programs";
import { type Browser, chromium } from "playwright-core";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { putHistory, putPulls, samplePull, seatCouncil } from "./fixtures/sample.ts";
import { failJob, PASSWORD, startBoard, suiteRedis } from "./fixtures/service.ts";

const HOSTILE = `"'><img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp;${"w".repeat(300)}`;
/** Both are loopback. A browser sends no Sec-Fetch-Site to a plain HTTP address that has a name. */
const [PROXY_HOST, OTHER_HOST] = ["council.test", "other.test"];
const PATIENT = { timeout: 30_000 };

const manyPulls = () => Array.from({ length: 500 }, (_, index) => samplePull(index));

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

/** Like nginx's default, it rewrites Host and forwards nothing in its place. */
async function proxyTo(origin) {
  const port = await serve((incoming, outgoing) => {
    const options = { method: incoming.method, headers: { ...incoming.headers, host: new URL(origin).host } };
    const onward = request(origin + incoming.url, options, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  return `http://${PROXY_HOST}:${port}`;
}

describeWith(["redis"], "in Chromium", () => {
  const redis = suiteRedis();
  let browser: Browser;

  beforeAll(async () => {
    const executablePath = await findOnPath("chromium");
    if (executablePath === null) throw new Error("These tests need chromium on PATH.");
    const rules = `MAP ${PROXY_HOST} 127.0.0.1, MAP ${OTHER_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`;
    browser = await chromium.launch({ executablePath, args: [`--host-resolver-rules=${rules}`, "--no-proxy-server"] });
    return () => browser.close();
  });

  /** `faults` collects outside requests, and whatever the console complains of, which includes the CSP. */
  async function visit({ redisUrl = redis().url, proxied = false, ...options } = {}) {
    const board = await startBoard(redisUrl);
    const direct = await board.server.listen({ host: "127.0.0.1", port: 0 });
    const origin = proxied ? await proxyTo(direct) : direct;
    const httpCredentials = { username: "admin", password: PASSWORD };
    const page = await browser.newPage({ baseURL: origin, httpCredentials, ...options });
    onTestFinished(() => page.context().close());
    const faults = [];
    page.on("request", (sent) => sent.url().startsWith(origin) || faults.push(sent.url()));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    return { ...board, origin, page, faults };
  }

  test.each([
    ["light", 1280, "rgb(246, 247, 249)"],
    ["dark", 360, "rgb(16, 18, 22)"],
  ])(
    "both pages, empty and full, %s at %i px: all text stays text and fits",
    async (colorScheme, width, background) => {
      const { backend, records, page, faults } = await visit({ colorScheme, viewport: { width, height: 800 } });
      async function look(path, text) {
        await page.goto(path);
        expect(await page.locator("main").textContent()).toContain(text);
        const seen = await page.evaluate(() => ({
          ran: "ran" in window,
          injected: document.querySelectorAll("main img, main script").length,
          width: document.documentElement.scrollWidth,
          background: getComputedStyle(document.documentElement).backgroundColor,
        }));
        expect(seen).toEqual({ ran: false, injected: 0, width, background });
      }
      await look("/board", "The council has not sat yet");
      await look("/board/seats", "No seat has been heard from");

      await seatCouncil(backend);
      await putHistory(backend);
      const seats = [{ seat: "haiku", tieBreak: false, is: "abstain", url: HOSTILE, note: HOSTILE }];
      const hostile = samplePull(0, { title: HOSTILE, author: HOSTILE, reason: HOSTILE, seats });
      await putPulls(backend, [...manyPulls(), hostile]);
      await records.pauses.put("kimi", { message: HOSTILE, until: Date.now() + 600_000, byVendor: false });

      await look("/board", HOSTILE);
      expect(await page.locator("tbody tr").count()).toBe(500);
      expect(await page.getByRole("link", { name: HOSTILE }).getAttribute("href")).toBe(hostile.url);
      await look(`/board?q=${encodeURIComponent(HOSTILE)}`, HOSTILE);
      expect(await page.getByRole("searchbox").inputValue()).toBe(HOSTILE);
      await look("/board/seats", HOSTILE);
      expect(faults).toEqual([]);
    },
  );

  test("a refresh brings the news, and keeps the reader's place, focus and typing", async () => {
    const { backend, page, faults } = await visit();
    await seatCouncil(backend);
    await putPulls(backend, manyPulls().slice(0, 200));
    await page.goto("/board");
    await page.getByRole("searchbox").fill("half a wo");
    const link = page.locator("tbody .title a").nth(100);
    const reading = await link.elementHandle();
    await link.focus();
    const { y } = await reading.boundingBox();

    await putPulls(backend, [samplePull(0, { number: 999, title: "News" }), samplePull(2, { state: "error" })]);
    await page.getByRole("link", { name: "News" }).waitFor();

    expect(Math.abs((await reading.boundingBox()).y - y)).toBeLessThan(2);
    expect(await reading.evaluate((node) => node === document.activeElement)).toBe(true);
    expect(await page.getByRole("searchbox").inputValue()).toBe("half a wo");
    expect(await page.title()).toBe("(8) Needs you · Council");
    const patched = await page.locator("tbody th").allTextContents();
    await page.reload();
    expect(patched).toEqual(await page.locator("tbody th").allTextContents());
    expect(faults).toEqual([]);
  });

  test("a page that cannot refresh says so, keeps what it has, and recovers", async () => {
    const { backend, page, server } = await visit();
    await seatCouncil(backend);
    await putHistory(backend);
    await page.goto("/board/seats");
    await page.getByText("Figures by day").click();
    const status = () => page.locator("#stale").textContent();

    await redis().pause();
    try {
      await expect.poll(status, PATIENT).toMatch(/^Not updated since .* Cannot reach Redis/);
      expect(await page.locator("main").textContent()).toContain("haiku and terra");
    } finally {
      await redis().resume();
    }
    await expect.poll(status, PATIENT).toBe("");
    expect(await page.getByText("Day (UTC)", { exact: true }).isVisible()).toBe(true);
    await server.close();
    await expect.poll(status, PATIENT).toContain("The service does not answer.");
  });

  test("Bull Board, opened during an outage, comes up once the store is back", async () => {
    const { page } = await visit();
    await redis().pause();
    await page.goto("/board/queues").finally(redis().resume);
    await page.getByText("The store cannot be reached").waitFor();
    await page.getByRole("link", { name: "verdict" }).first().waitFor();
  });

  test.each([
    ["on Redis", {}],
    ["on the embedded store", { redisUrl: null }],
    ["behind a plain HTTP proxy", { proxied: true }],
  ])("Bull Board retries a failed job %s, and loads nothing from outside", async (_where, options) => {
    const { backend, page, faults } = await visit(options);
    await seatCouncil(backend);
    await failJob(backend, "verdict", "acme/api#4", HOSTILE);
    await page.goto("/board");

    await page.getByRole("link", { name: "1 failed job in verdict" }).click();
    await page.getByRole("link", { name: "seat-kimi" }).waitFor();
    await page.getByText("onerror").first().waitFor();
    await page.getByRole("button", { name: "Retry all" }).click();
    await page.getByRole("button", { name: "Confirm" }).click();

    await expect.poll(() => backend.counts("verdict"), PATIENT).toMatchObject({ waiting: 1, failed: 0 });
    expect(await page.evaluate(() => "ran" in window)).toBe(false);
    expect(faults).toEqual([]);
  });

  test.each([false, true])("another site changes nothing for one who is signed in (proxy: %s)", async (proxied) => {
    const { backend, origin, page } = await visit({ proxied });
    await page.goto("/board/queues");
    const api = `${origin}/board/queues/api/queues/verdict`;
    const form = `<form method="post" enctype="text/plain" action="${api}/add"><button>Send</button></form>`;
    const port = await serve((_request, response) => response.setHeader("content-type", "text/html").end(form));
    await page.goto(`http://${OTHER_HOST}:${port}`);

    const put = { method: "PUT", credentials: "include", headers: { "x-xsrf-token": "board" } };
    await expect(page.evaluate(([url, init]) => fetch(url, init), [`${api}/pause`, put])).rejects.toThrow(
      "Failed to fetch",
    );
    await page.getByRole("button").click();

    await page.getByText("Only the board's own pages may change anything.").waitFor();
    expect(await backend.bullQueue("verdict").isPaused()).toBe(false);
  });
});
