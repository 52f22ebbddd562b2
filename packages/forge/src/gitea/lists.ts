import type { z } from "zod";
import { ForgeError } from "../forge.ts";
import type { GiteaApi, Query } from "./api.ts";

/** Gitea's default cap. A server may be set to a lower one, so a short page proves nothing. */
export const PAGE_SIZE = 50;

/** 50,000 rows: more than any list that the council reads should hold. */
const MOST_PAGES = 1_000;

/** Gitea counts a list after it has read it, so a row that arrives in between seems to be missing. */
const MOST_READINGS = 3;

/** Inline comments are dropped from a timeline after paging, so one empty page is not yet its end. */
const EMPTY_PAGES_AT_THE_END = 3;

type RowSchema = z.ZodType<{ id: number }>;

export interface ListOptions {
  /** Must put the oldest row first. */
  query?: Query;
  /** Whether the total counts rows that this identity is not shown. */
  hidesRows?: boolean;
}

/**
 * A whole list, by rising id. Asked for no page, Gitea 1.25 gives some lists whole and later versions give the first
 * page. `Link` is missing or wrong on several, so only the total says whether there is more.
 */
export async function wholeList<Row extends RowSchema>(
  api: GiteaApi,
  path: string,
  row: Row,
  options: ListOptions = {},
): Promise<z.output<Row>[]> {
  for (let reading = 0; reading < MOST_READINGS; reading += 1) {
    const { rows, total } = await readPages(api, path, row, { ...options.query, limit: PAGE_SIZE });
    if (rows.length >= total || options.hidesRows) return rows;
  }
  throw new ForgeError(`GET ${path}: fewer rows came than the forge says there are`, null);
}

async function readPages<Row extends RowSchema>(
  api: GiteaApi,
  path: string,
  row: Row,
  query: Query,
): Promise<{ rows: z.output<Row>[]; total: number }> {
  const first = await api.page(path, row, query);
  if (first.total === null && first.rows.length > 0) {
    throw new ForgeError(`GET ${path}: no X-Total-Count header; a proxy in front of the forge must pass it on`, null);
  }
  const total = first.total ?? 0;
  const pages = Math.ceil(total / Math.max(first.rows.length, 1));
  if (pages > MOST_PAGES) throw tooLong(path);
  const rows = [...first.rows];
  const totals = new Set([total]);
  // Backwards, because a row that leaves the list meanwhile moves the later ones to earlier pages.
  for (let page = pages; page >= (totals.size > 1 ? 1 : 2); page -= 1) {
    const next = await api.page(path, row, { ...query, page });
    rows.push(...next.rows);
    totals.add(next.total ?? total);
  }
  return { rows: byRisingId(rows), total: Math.min(...totals) };
}

/** A whole timeline, by rising id. Its total is only the size of the page. */
export async function wholeTimeline<Row extends RowSchema>(
  api: GiteaApi,
  path: string,
  row: Row,
): Promise<z.output<Row>[]> {
  // A server that gives more than the one row asked for is not paging, and has given them all.
  const { rows } = await api.page(path, row, { limit: 1 });
  if (rows.length > 1) return byRisingId(rows);
  for (let page = 1, empty = 0; empty < EMPTY_PAGES_AT_THE_END; page += 1) {
    if (page > MOST_PAGES) throw tooLong(path);
    const next = await api.page(path, row, { limit: PAGE_SIZE, page });
    rows.push(...next.rows);
    empty = next.rows.length === 0 ? empty + 1 : 0;
  }
  return byRisingId(rows);
}

function byRisingId<Row extends { id: number }>(rows: Row[]): Row[] {
  return [...new Map(rows.map((row) => [row.id, row])).values()].sort((one, other) => one.id - other.id);
}

function tooLong(path: string): ForgeError {
  return new ForgeError(`GET ${path}: the list is longer than ${MOST_PAGES} pages`, null);
}
