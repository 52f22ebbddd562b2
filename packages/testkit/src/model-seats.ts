import type { ChangedFile, Tree } from "@council/changes";
import type { ModelAccess, RouteName, Seat } from "@council/config";
import type { Usage } from "@council/rules";
import type { ReviewHooks, ReviewRequest } from "@council/seats";
import type { Models } from "./models.ts";

/** Seats, requests and hooks for tests that call `review` with no forge. */

export function testSeat(route: RouteName, fields: Partial<Seat> = {}): Seat {
  const models: Partial<Record<RouteName, string>> = { codex: "gpt-6.1-terra", "claude-code": "claude-haiku-5-5" };
  return {
    name: "tester",
    provider: "test",
    family: "test",
    route,
    model: models[route] ?? "test-model",
    contextTokens: 200_000,
    maxOutputTokens: 8_000,
    prices: { input: 2, output: 10 },
    timeoutSeconds: 50,
    concurrency: 1,
    workerConcurrency: 1,
    tools: true,
    ...fields,
  };
}

export function testAccess({ environment }: Models, route: RouteName, path = ""): ModelAccess {
  const vendor =
    route === "anthropic" || route === "claude-code" ? "ANTHROPIC" : route === "venice" ? "VENICE" : "CODEX";
  return {
    key: environment[`${vendor}_API_KEY`],
    subscriptionToken: null,
    baseUrl: environment[`${vendor}_BASE_URL`],
    environment: { PATH: path },
  };
}

export function addedFile(path: string, lines: string[], fields: Partial<ChangedFile> = {}): ChangedFile {
  const hunks =
    lines.length > 0 ? [{ oldStart: 0, newStart: 1, heading: "", lines: lines.map((line) => `+${line}`) }] : [];
  return {
    path,
    oldPath: null,
    status: "added",
    notes: [],
    treatment: "text",
    added: lines.length,
    removed: 0,
    hunks,
    ...fields,
  };
}

export function memoryTree(files: Record<string, string>): Tree {
  const entries = Object.entries(files);
  return {
    read: async (path) => new Map(entries).get(path) ?? null,
    list: async (folder) => entries.map(([path]) => path).filter((path) => path.startsWith(folder)),
    search: async (text, under, most) =>
      entries
        .filter(([path]) => path.startsWith(under ?? ""))
        .flatMap(([path, content]) =>
          content.split("\n").flatMap((line, index) => (line.includes(text) ? [`${path}:${index + 1}:${line}`] : [])),
        )
        .slice(0, most),
  };
}

export function testRequest(
  files: ChangedFile[] = [addedFile("src/sum.ts", ["export const sum = (a, b) => a + b;"])],
  fields: Partial<ReviewRequest> = {},
): ReviewRequest {
  return {
    title: "Add a sum",
    description: "",
    issue: null,
    checks: [],
    instructions: null,
    change: { mergeBase: "a".repeat(40), head: "b".repeat(40), patchId: "c".repeat(40), files },
    headTree: memoryTree({ "src/caller.ts": "import { sum } from './sum';\nsum(1, 2); // the only caller" }),
    baseTree: memoryTree({}),
    earlier: null,
    claims: [],
    ...fields,
  };
}

/** What `testHooks` redacts. */
export const TEST_SECRET = "secret-of-the-service-0004";

export interface TestHooks extends ReviewHooks {
  /** `usage` is null while the estimate stands. */
  charges: { estimate: number; usage: Usage | null }[];
}

export function testHooks(signal: AbortSignal = new AbortController().signal): TestHooks {
  const saved = new Map<string, string>();
  const charges: TestHooks["charges"] = [];
  return {
    signal,
    charges,
    async charge(estimate: number): Promise<(usage: Usage) => Promise<void>> {
      const charge: TestHooks["charges"][number] = { estimate, usage: null };
      charges.push(charge);
      return async (usage) => {
        charge.usage = usage;
      };
    },
    async once(key: string, ask: () => Promise<string>): Promise<string> {
      const text = saved.get(key) ?? (await ask());
      saved.set(key, text);
      return text;
    },
    redact: (text) => text.replaceAll(TEST_SECRET, "[redacted]"),
  };
}
