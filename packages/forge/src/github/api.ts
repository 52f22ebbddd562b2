import type { Octokit } from "@octokit/core";
import { composePaginateRest } from "@octokit/plugin-paginate-rest";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { z } from "zod";
import { onRefusal, parseAnswer, toForgeError } from "../client.ts";
import { ForgeError } from "../forge.ts";
import { createOctokit, type Site } from "./transport.ts";

export type Params = Record<string, unknown>;
export type Send = (route: string, params: Params) => Promise<unknown>;

export interface TokenSource {
  /** Names the account or installation, which is what GitHub's limits count by. */
  identity: string;
  /** A token that is good for some minutes. */
  current(): Promise<string>;
  /** A token other than the one that GitHub refused, or null where there is no other. */
  replace(refused: string): Promise<string | null>;
}

/** GitHub's REST API as one identity. Schemas are constants, since cached answers are kept by schema. */
export interface Api {
  token(): Promise<string>;
  get<T>(path: string, params: Params, schema: z.ZodType<T>): Promise<T>;
  /** Every page. `page` turns one page's answer into its items. */
  list<T>(path: string, params: Params, page: z.ZodType<T[]>): Promise<T[]>;
  /** One call, outside the order of writes and never cached. */
  send: Send;
  write: Send;
  /** For a write that depends on a read. It goes ahead of waiting `write`s, and none can come between the two. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
}

interface Page {
  data: unknown;
  headers: { etag?: string; link?: string };
}

export type AnswerCache = LRUCache<string, Page & { schema: z.ZodType }>;

const PAGE_SIZE = 100;

/** 30,000 items. Beyond that a list is more likely a loop of links than a real one. */
const MOST_PAGES = 300;

/** Only the fields in use are kept, so this holds the lists of several thousand open pull requests. */
const CACHE_CHARACTERS = 8_000_000;
const CACHE_ENTRY_CHARACTERS = 500;

/** The oldest version, which every Enterprise Server knows. */
const API_VERSION = "2022-11-28";

export function createAnswerCache(): AnswerCache {
  return new LRUCache({
    maxSize: CACHE_CHARACTERS,
    sizeCalculation: (page): number => JSON.stringify(page.data).length + CACHE_ENTRY_CHARACTERS,
  });
}

export function createApi(site: Site, tokens: TokenSource, cache: AnswerCache): Api {
  const octokit = createOctokit(site, tokens.identity, {});
  const writesAtOnce = site.hosted ? 1 : Number.POSITIVE_INFINITY;
  const inTurn = pLimit(writesAtOnce);
  // Plain writes ask for a turn one at a time, or a merge would wait a second for each while its checks grow old.
  const behindPlainWrites = pLimit(writesAtOnce);

  async function request(route: string, params: Params, headers: Params = {}): Promise<Page> {
    function sendWith(token: string): Promise<Page> {
      const all = { ...headers, authorization: `token ${token}`, "x-github-api-version": API_VERSION };
      return octokit.request(route, { ...params, headers: all }).catch((error) => Promise.reject(toForgeError(error)));
    }
    const token = await tokens.current();
    return sendWith(token).catch(async (error: ForgeError) => {
      // A call that got a 401 did nothing, so even a write may be sent again.
      const another = error.status === 401 ? await tokens.replace(token) : null;
      if (another === null) throw error;
      return sendWith(another);
    });
  }

  /** Always asks GitHub. An answer that has not changed costs no quota. */
  async function read(url: string, schema: z.ZodType): Promise<Page> {
    const key = `${tokens.identity} ${url}`;
    const entry = cache.get(key);
    const known = entry?.schema === schema ? entry : undefined;
    const answer = await (known
      ? request(`GET ${url}`, {}, { "if-none-match": known.headers.etag }).catch(onRefusal([304], known))
      : request(`GET ${url}`, {}));
    if (answer === known) return known;
    const { etag, link } = answer.headers;
    const page = { data: parseAnswer(schema, answer.data, `GET ${new URL(url).pathname}`), headers: { etag, link } };
    // An ETag covers the body alone, so a full last page would still match after a further page had appeared.
    const mayGainAPage = Array.isArray(page.data) && page.data.length >= PAGE_SIZE && !link?.includes('rel="next"');
    if (etag === undefined || mayGainAPage) cache.delete(key);
    else cache.set(key, { ...page, schema });
    return page;
  }

  async function send(route: string, params: Params): Promise<unknown> {
    return (await request(route, params)).data;
  }

  return {
    token: tokens.current,
    send,
    inTurn,
    write: (route, params): Promise<unknown> => behindPlainWrites(() => inTurn(() => send(route, params))),
    async get<T>(path: string, params: Params, schema: z.ZodType<T>): Promise<T> {
      return (await read(octokit.request.endpoint(`GET ${path}`, params).url, schema)).data as T;
    },
    list<T>(path: string, params: Params, page: z.ZodType<T[]>): Promise<T[]> {
      return everyPage(octokit, path, params, (url) => read(url, page)) as Promise<T[]>;
    },
  };
}

function everyPage(
  octokit: Octokit,
  path: string,
  params: Params,
  readPage: (url: string) => Promise<Page>,
): Promise<unknown[]> {
  let pages = 0;
  async function next({ url }: { url: string }): Promise<Page> {
    pages += 1;
    if (pages > MOST_PAGES) throw new ForgeError(`GET ${path}: more than ${MOST_PAGES * PAGE_SIZE} items`, null);
    return readPage(url).catch((error: ForgeError) => {
      // The plugin takes a 409 for the end of the list, which would make a partial answer.
      throw error.status === 409 ? new ForgeError(error.message, null) : error;
    });
  }
  const endpoint = octokit.request.endpoint.defaults({ method: "GET", url: path, per_page: PAGE_SIZE });
  const method = Object.assign(next, { endpoint }) as unknown as Octokit["request"];
  return composePaginateRest(octokit, method, params as never) as Promise<unknown[]>;
}
