import type { Backend } from "@council/queue";
import { PULL_STATES, type Summary } from "@council/records";
import { pullKey } from "@council/rules";
import { z } from "zod";
import { alerts } from "./alerts.ts";
import { duration, whole } from "./format.ts";
import { type Html, html } from "./html.ts";
import { notice, page } from "./layout.ts";
import { PATHS } from "./paths.ts";
import { pullTable, STATES } from "./pull-table.ts";
import { type OpenPulls, readOpenPulls, type Survey, survey } from "./survey.ts";

/** A browser lays out and refreshes this many rows without a stutter. */
const ROWS_A_PAGE = 500;

const viewShape = z.object({
  q: z.string().trim().catch(""),
  state: z.enum(PULL_STATES).nullable().catch(null),
  page: z.coerce.number().int().min(1).catch(1),
});
type View = z.infer<typeof viewShape>;

function address({ q, state, page }: View): string {
  const query = new URLSearchParams({ ...(q && { q }), ...(state && { state }), ...(page > 1 && { page: `${page}` }) });
  return query.size > 0 ? `${PATHS.pulls}?${query}` : PATHS.pulls;
}

function needsPerson({ state }: Summary): boolean {
  return state === "needs-human" || state === "error";
}

/** By state. Whoever has waited longest for a person comes first; elsewhere the latest news does. */
function inOrder(one: Summary, other: Summary): number {
  return (
    PULL_STATES.indexOf(one.state) - PULL_STATES.indexOf(other.state) ||
    (one.since - other.since) * (needsPerson(one) ? 1 : -1) ||
    one.repo.localeCompare(other.repo) ||
    one.number - other.number
  );
}

function search(pulls: Summary[], q: string): Summary[] {
  if (q === "") return pulls;
  const words = [...new Set(q.toLowerCase().split(/\s+/))];
  return pulls.filter((pull) => {
    const text = `${pullKey(pull)} ${pull.title} ${pull.author ?? ""} ${pull.reason}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

function filters(found: Summary[], view: View): Html {
  const chips = [null, ...PULL_STATES].map((state) => {
    const count = found.filter((pull) => state === null || pull.state === state).length;
    const chosen = state === view.state;
    if (count === 0 && state !== null && !chosen) return null;
    return html`<a data-key="${state ?? "all"}" href="${address({ ...view, state, page: 1 })}" aria-current="${`${chosen}`}">${state === null ? "All" : STATES[state][1]} <b>${whole(count)}</b></a>`;
  });
  return html`<form data-key="filters" class="filters" action="${PATHS.pulls}" role="search">
<nav aria-label="States">${chips}</nav>
<input type="search" name="q" value="${view.q}" placeholder="Repository, title, author or reason" aria-label="Search pull requests">
${view.state !== null && html`<input type="hidden" name="state" value="${view.state}">`}</form>`;
}

function pager(view: View, pages: number): Html | null {
  if (pages === 1) return null;
  const turn = (page: number, words: string): Html | false =>
    page >= 1 && page <= pages && html`<a href="${address({ ...view, page })}">${words}</a>`;
  return html`<nav data-key="pager" class="pager" aria-label="More rows">${turn(view.page - 1, "← Previous")}<span>Page ${view.page} of ${pages}</span>${turn(view.page + 1, "Next →")}</nav>`;
}

function nothingOpen({ sitting }: Survey, { repos }: OpenPulls): Html {
  if (sitting === null) {
    return notice("The council has not sat yet", html`Start the verdict role, or run <code>council doctor</code>.`);
  }
  if (repos.size === 0) {
    const advice = html`The producer sweeps <code>TIME_REPOS</code> as it starts. If this lasts, run <code>council doctor</code>.`;
    return notice("No repository has been swept yet", advice);
  }
  const reviewers = new Intl.ListFormat("en").format(sitting.standing);
  return notice("No open pull requests", `Open one, and ${reviewers} will review it.`);
}

function footer({ sitting, statistics, now }: Survey, { repos }: OpenPulls): Html {
  const sweptAt = [...repos.values()].reduce((latest, { at }) => Math.max(latest, at), 0);
  const facts = [
    repos.size > 0 && `${whole(repos.size)} ${repos.size === 1 ? "repository" : "repositories"}`,
    repos.size > 0 && `last sweep ${duration(now - sweptAt)} ago`,
    sitting !== null && `quorum ${sitting.quorum}`,
    `${whole(statistics.outcomes.merged)} merged so far`,
  ];
  return html`<footer data-key="footer">${facts.filter(Boolean).join(" · ")}</footer>`;
}

function section(key: string, heading: string, count: number, content: Html): Html {
  return html`<section data-key="${key}" id="${key}"><h2>${heading} <b>${whole(count)}</b></h2>${content}</section>`;
}

function listing(council: Survey, open: OpenPulls, faults: Html[], asked: View): Html {
  const found = search(open.pulls, asked.q);
  const chosen = found.filter(({ state }) => asked.state === null || state === asked.state).sort(inOrder);
  const pages = Math.max(1, Math.ceil(chosen.length / ROWS_A_PAGE));
  const view = { ...asked, page: Math.min(asked.page, pages) };
  const shown = chosen.slice((view.page - 1) * ROWS_A_PAGE, view.page * ROWS_A_PAGE);

  const sitting = new Set(shown.flatMap((pull) => pull.seats.map(({ seat }) => seat)));
  const seats = [...new Set([...council.seats.map(({ name }) => name), ...sitting])].filter((seat) =>
    sitting.has(seat),
  );
  const table = (pulls: Summary[]): Html | false =>
    pulls.length > 0 && pullTable(pulls, seats, council.sitting?.tieBreak ?? null, council.now);
  const yours = table(shown.filter(needsPerson));
  const others = table(shown.filter((pull) => !needsPerson(pull)));
  const yourCount = chosen.filter(needsPerson).length;
  const faultList = faults.length > 0 && html`<ul data-key="alerts" class="sheet alerts">${faults}</ul>`;
  const allWell = faults.length === 0 && open.pulls.length > 0 && !open.pulls.some(needsPerson);

  return html`${[
    open.pulls.length > 0 && filters(found, view),
    allWell && html`<p data-key="well" class="well">Nothing needs you.</p>`,
    (faultList || yours) && section("needs-you", "Needs you", faults.length + yourCount, html`${faultList}${yours}`),
    others && section("others", "Everything else", chosen.length - yourCount, others),
    open.pulls.length === 0 && nothingOpen(council, open),
    open.pulls.length > 0 && chosen.length === 0 && notice("No match", html`<a href="${PATHS.pulls}">Show all</a>`),
    pager(view, pages),
    footer(council, open),
  ]}`;
}

export async function pullsPage(backend: Backend, query: unknown): Promise<string> {
  const [council, open] = await Promise.all([survey(backend), readOpenPulls(backend)]);
  const faults = alerts(council, open.repos);
  const needs = faults.length + open.pulls.filter(needsPerson).length;
  const title = needs > 0 ? `(${whole(needs)}) Needs you` : "Pull requests";
  return page(PATHS.pulls, title, listing(council, open, faults, viewShape.parse({ ...(query as object) })));
}
