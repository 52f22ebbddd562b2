import type { Backend } from "@council/queue";
import { openLedger, REVIEW_SECONDS, type SeatStatistics, type Sitting, type Statistics } from "@council/records";
import { counted } from "@council/wording/counted";
import { compact, dollars, percent, whole } from "./format.ts";
import { type Html, html, type Part } from "./html.ts";
import { mark, meter, notice, page, type Tone } from "./layout.ts";
import { PATHS, queuePath } from "./paths.ts";
import type { SeatState } from "./seat-state.ts";
import { spendChart } from "./spend-chart.ts";
import { type SeatSurvey, type Survey, survey } from "./survey.ts";

const STATES = {
  ready: ["good", "Ready"],
  reviewing: ["busy", "Reviewing"],
  retrying: ["wait", "Retrying"],
  paused: ["warn", "Paused"],
  silent: ["bad", "No worker"],
} as const satisfies Record<SeatState["is"], [Tone, string]>;

function tile(name: string, figure: string, bar: Part, detail: string): Html {
  return html`<div class="sheet"><dt>${name}</dt><dd><strong>${figure}</strong>${bar}<small>${detail}</small></dd></div>`;
}

function spendTile(name: string, usd: number, capUsd: number | undefined): Html {
  const detail = capUsd === undefined ? "no worker has named the cap" : `of the ${dollars(capUsd)} cap`;
  return tile(name, dollars(usd), meter(usd, capUsd ?? 0), detail);
}

function tiles({ spend, caps, statistics: { rounds, outcomes } }: Survey): Html {
  const rest = `${whole(outcomes.objected)} objected · ${whole(outcomes.split)} split · ${whole(outcomes["handed-over"])} handed over`;
  return html`<dl class="tiles">${[
    spendTile("Spent today (UTC)", spend.todayUsd, caps?.dailyUsd),
    spendTile("Spent this month", spend.monthUsd, caps?.monthlyUsd),
    tile(
      "Tie rate",
      percent(rounds.tied, rounds.all),
      meter(rounds.tied, rounds.all),
      `${whole(rounds.tied)} of ${counted(rounds.all, "revision")}`,
    ),
    tile("Merged", whole(outcomes.merged), null, rest),
  ]}</dl>`;
}

/** The histogram knows only a bound for the slowest twentieth. */
function latency({ count, seconds, atMost }: SeatStatistics["timed"]): Part {
  if (count === 0) return "–";
  const bound = REVIEW_SECONDS[atMost.findIndex((within) => within >= 0.95 * count)];
  const tail = bound === undefined ? `over 5% above ${REVIEW_SECONDS.at(-1)} s` : `95% within ${bound} s`;
  return html`${(seconds / count).toFixed(1)} s mean<small>${tail}</small>`;
}

function votes({ approve, object, abstain }: SeatStatistics["answers"]): Html {
  return html`${whole(approve)} approve · ${whole(object)} object<small>${counted(abstain, "abstention")}</small>`;
}

function cost({ usd, inputTokens, outputTokens }: SeatStatistics): Html {
  return html`${dollars(usd)}<small>${compact(inputTokens)} tokens in · ${compact(outputTokens)} out</small>`;
}

function roleOf(seat: string, sitting: Sitting | null): string | null {
  if (sitting === null) return null;
  if (sitting.standing.includes(seat)) return "standing";
  if (sitting.tieBreak === seat) return "tie-break";
  return sitting.enabled.includes(seat) ? "enabled" : "not enabled";
}

function seatRow({ name, announcement, state, queue, statistics }: SeatSurvey, sitting: Sitting | null): Html {
  const [tone, word] = STATES[state.is];
  const about = [roleOf(name, sitting), announcement?.model, announcement && `as ${announcement.account.login}`];
  return html`<tr data-key="${name}">
<th scope="row"><span class="title">${name}</span><small>${about.filter(Boolean).join(" · ")}</small></th>
<td class="reason">${mark(tone, word)}<small class="why">${state.why}</small></td>
<td data-label="Queue"><a href="${queuePath(queue.name)}">${whole(queue.waiting + queue.delayed)} waiting</a><small>${whole(queue.active)} running${queue.failed > 0 && ` · ${whole(queue.failed)} failed`}</small></td>
<td data-label="Review time">${statistics ? latency(statistics.timed) : "–"}</td>
<td data-label="Votes">${statistics ? votes(statistics.answers) : "–"}</td>
<td data-label="Cost in all">${statistics ? cost(statistics) : "–"}</td></tr>`;
}

function seatTable({ seats, sitting }: Survey): Html {
  if (seats.length === 0) {
    return notice(
      "No seat has been heard from",
      html`Name seats in <code>TIME_REVIEW</code>, and start their workers.`,
    );
  }
  return html`<div class="sheet"><table class="cards seats">
<thead><tr><th>Seat</th><th class="reason">State</th><th>Queue</th><th>Review time</th><th>Votes</th><th>Cost in all</th></tr></thead>
<tbody>${seats.map((seat) => seatRow(seat, sitting))}</tbody></table></div>`;
}

function agreement(pairs: Statistics["pairs"]): Html {
  if (pairs.length === 0)
    return notice("No two seats have voted on one revision", "How often they agree will show here.");
  const rows = pairs
    .toSorted((one, other) => other.all - one.all)
    .map(
      ({ seats, agreed, all }) =>
        html`<li><span>${seats.join(" and ")}</span><b>${percent(agreed, all)}</b>${meter(agreed, all)}<small>the same vote on ${whole(agreed)} of ${counted(all, "revision")}</small></li>`,
    );
  return html`<ul class="sheet pairs">${rows}</ul>`;
}

export async function seatsPage(backend: Backend): Promise<string> {
  const [council, days] = await Promise.all([survey(backend), openLedger(backend.store).days()]);
  const content = html`${tiles(council)}
<section><h2>Seats</h2>${seatTable(council)}</section>
<div class="columns">
<section><h2>Spend by day</h2>${spendChart(days, council.caps?.dailyUsd ?? null, council.now)}</section>
<section><h2>Agreement</h2>${agreement(council.statistics.pairs)}</section>
</div>`;
  return page(PATHS.seats, "Seats", content);
}
