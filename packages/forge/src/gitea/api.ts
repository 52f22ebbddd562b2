import type { PullRef, RepoName } from "@council/rules";
import { Octokit } from "@octokit/core";
import type { z } from "zod";
import { connect, parseAnswer, toForgeError } from "../client.ts";
import { ForgeError, type ForgeOptions } from "../forge.ts";

export type Query = Record<string, string | number>;

export interface GiteaApi {
  /** The address as a browser shows it. */
  url: string;
  authorization: string;
  now(): number;
  get<Schema extends z.ZodType>(path: string, schema: Schema, query?: Query): Promise<z.output<Schema>>;
  /** One page of a list, with its `X-Total-Count`. */
  page<Row extends z.ZodType>(path: string, row: Row, query: Query): Promise<Page<z.output<Row>>>;
  send(method: "POST" | "PUT" | "PATCH" | "DELETE", path: string, body?: object): Promise<unknown>;
}

export interface Page<Row> {
  rows: Row[];
  total: number | null;
}

/** With `Basic`, the token is an encoded login and password. */
export function giteaApi({ url, credential, fetch }: ForgeOptions, scheme: "token" | "Basic" = "token"): GiteaApi {
  if (credential.kind !== "token") throw new ForgeError("Gitea and Forgejo have no Apps; give a token instead", null);
  const authorization = `${scheme} ${credential.token}`;
  const connection = connect(url, fetch);
  const octokit = new Octokit({ baseUrl: `${url}/api/v1`, userAgent: "council", request: { fetch: connection.fetch } });

  function request(route: string, parameters: object): ReturnType<Octokit["request"]> {
    return octokit
      .request(route, { ...parameters, headers: { authorization } })
      .catch((error: unknown) => Promise.reject(toForgeError(error)));
  }

  return {
    url,
    authorization,
    now: connection.now,
    async get(path, schema, query = {}) {
      return parseAnswer(schema, (await request(`GET ${path}`, query)).data, `GET ${path}`);
    },
    async page(path, row, query) {
      const { data, headers } = await request(`GET ${path}`, query);
      const total = headers["x-total-count"];
      // Gitea writes some empty lists as null, and wraps the result of a search.
      const rows = (data?.ok === true ? data.data : data) ?? [];
      return { rows: parseAnswer(row.array(), rows, `GET ${path}`), total: total === undefined ? null : Number(total) };
    },
    async send(method, path, body): Promise<unknown> {
      return (await request(`${method} ${path}`, body === undefined ? {} : { data: body })).data;
    },
  };
}

/** Escapes a name that may hold slashes, such as a branch's or a file's, for use in a path. */
export function escaped(name: string): string {
  const segments = name.split("/");
  // A URL resolves these, which would turn the call into one on another endpoint.
  if (segments.some((segment) => ["", ".", ".."].includes(segment))) {
    throw new ForgeError(`${JSON.stringify(name)} is not a name that the forge can hold`, null);
  }
  return segments.map(encodeURIComponent).join("/");
}

export function repoPath(repo: RepoName): string {
  return `/repos/${escaped(repo)}`;
}

export function pullPath(pull: PullRef): string {
  return `${repoPath(pull.repo)}/pulls/${pull.number}`;
}

export function issuePath(pull: PullRef): string {
  return `${repoPath(pull.repo)}/issues/${pull.number}`;
}

export function commentPath(pull: PullRef, commentId: number): string {
  return `${repoPath(pull.repo)}/issues/comments/${commentId}`;
}
