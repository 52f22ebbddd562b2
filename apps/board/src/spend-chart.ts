import { DAY_MS, type DaySpend } from "@council/records";
import type { SeatName } from "@council/rules";
import { dollars, sum } from "./format.ts";
import { type Html, html } from "./html.ts";
import { notice } from "./layout.ts";

const DAYS = 30;
const DAYS_BETWEEN_DATES = 7;
/** Pixels from the top of the chart. Across, all is in percent, so text keeps its size at any width. */
const TOP = 18;
const BASE = 178;
/** A cap further than this above the dearest day would flatten every bar, and is left off the scale. */
const CAP_IN_SIGHT = 8;
/** As many as the style sheet has. */
const COLOURS = 6;

const DATE = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

interface Day {
  date: string;
  /** In the order of the seats. */
  usd: number[];
}

function level(y: number, kind: string, label: string): Html {
  return html`<line class="${kind}" x2="100%" y1="${y}" y2="${y}"/><text y="${y - 5}">${label}</text>`;
}

function chart(days: Day[], seats: SeatName[], capUsd: number | null): Html {
  const dearest = Math.max(...days.map(({ usd }) => sum(usd)));
  const cap = capUsd !== null && capUsd <= dearest * CAP_IN_SIGHT ? capUsd : null;
  const scale = Math.max(dearest, cap ?? 0);
  const heightOf = (usd: number): number => Math.round(((BASE - TOP) * usd * 10) / scale) / 10;
  const across = (place: number): string => `${((100 * place) / DAYS).toFixed(2)}%`;
  const bars = days.map(({ date, usd }, place) =>
    usd.map(
      (own, index) =>
        own > 0 &&
        html`<rect class="colour${index % COLOURS}" x="${across(place + 0.15)}" width="${across(0.7)}" y="${BASE - heightOf(sum(usd.slice(0, index + 1)))}" height="${heightOf(own)}"><title>${date}, ${seats[index]}: ${dollars(own)}</title></rect>`,
    ),
  );
  const dates = days.map(
    ({ date }, place) =>
      (DAYS - 1 - place) % DAYS_BETWEEN_DATES === 0 &&
      place >= DAYS_BETWEEN_DATES &&
      html`<text x="${across(place + 0.85)}" y="${BASE + 16}" text-anchor="end">${date}</text>`,
  );
  const offScale = capUsd === null ? "" : `, far below the daily cap of ${dollars(capUsd)}`;
  const top =
    cap === null
      ? level(TOP, "rule", dollars(scale) + offScale)
      : level(BASE - heightOf(cap), "cap", `daily cap ${dollars(cap)}`);
  return html`<svg class="chart" height="${BASE + 22}" role="img" aria-label="Spend by day. The dearest day cost ${dollars(dearest)}.">
${bars}${level(BASE, "rule", "")}${top}${dates}</svg>`;
}

function figures(days: Day[], seats: SeatName[]): Html {
  const rows = days
    .filter(({ usd }) => sum(usd) > 0)
    .map(
      ({ date, usd }) =>
        html`<tr><th scope="row">${date}</th>${[...usd, sum(usd)].map((own) => html`<td class="number">${dollars(own)}</td>`)}</tr>`,
    );
  return html`<details><summary>Figures by day</summary><table>
<thead><tr><th>Day (UTC)</th>${[...seats, "All"].map((seat) => html`<th class="number">${seat}</th>`)}</tr></thead>
<tbody>${rows.toReversed()}</tbody></table></details>`;
}

/** The last thirty days, stacked by seat. */
export function spendChart(ledger: DaySpend[], capUsd: number | null, now: number): Html {
  const times = Array.from({ length: DAYS }, (_, place) => now - (DAYS - 1 - place) * DAY_MS);
  const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);
  const shown = new Set(times.map(dayOf));
  const spent = ledger.filter(({ day, usd }) => usd > 0 && shown.has(day));
  if (spent.length === 0)
    return notice("Nothing spent in the last 30 days", "Each day's spend will show here, by seat.");
  const seats = [...new Set(spent.map(({ seat }) => seat))].toSorted();
  const usdBy = new Map(spent.map(({ day, seat, usd }) => [`${day}|${seat}`, usd]));
  const days = times.map((time) => ({
    date: DATE.format(time),
    usd: seats.map((seat) => usdBy.get(`${dayOf(time)}|${seat}`) ?? 0),
  }));
  const legend = seats.map(
    (seat, index) =>
      html`<li><svg width="10" height="10" aria-hidden="true"><rect class="colour${index % COLOURS}" width="10" height="10"/></svg> ${seat} <b>${dollars(sum(days.map(({ usd }) => usd[index] ?? 0)))}</b></li>`,
  );
  return html`<div class="sheet spend">${chart(days, seats, capUsd)}<ul class="legend"><li>30 days, from the bottom up:</li>${legend}</ul>${figures(days, seats)}</div>`;
}
