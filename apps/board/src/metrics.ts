import type { Backend } from "@council/queue";
import { PULL_STATES, REVIEW_SECONDS, type SeatStatistics } from "@council/records";
import { type OpenPulls, readOpenPulls, type Survey, survey } from "./survey.ts";

type Sample = [labels: Record<string, string | number>, value: number, suffix?: string];
type Family = [name: string, type: "counter" | "gauge" | "histogram", help: string, samples: Sample[]];

const JOB_STATES = ["waiting", "active", "delayed", "failed"] as const;

/** A series that starts at zero lets `increase()` see its first event. */
const NOTHING_YET: SeatStatistics = {
  answers: { approve: 0, object: 0, abstain: 0 },
  timed: { count: 0, seconds: 0, atMost: [] },
  inputTokens: 0,
  outputTokens: 0,
  usd: 0,
};

function renderFamily([name, type, help, samples]: Family): string {
  const lines = samples.map(([labels, value, suffix = ""]) => {
    const pairs = Object.entries(labels).map(
      ([label, text]) => `${label}="${`${text}`.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`,
    );
    return `council_${name}${suffix}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  return `# HELP council_${name} ${help}\n# TYPE council_${name} ${type}\n${lines.join("")}`;
}

function counters({ seats, statistics }: Survey): Family[] {
  const all = new Map([...seats.map(({ name }) => [name, NOTHING_YET] as const), ...statistics.seats]);
  const bySeat = (samplesOf: (seat: string, figures: SeatStatistics) => Sample[]): Sample[] =>
    [...all].flatMap(([seat, figures]) => samplesOf(seat, figures));
  const times = bySeat((seat, { timed }) => [
    ...REVIEW_SECONDS.map((le, index): Sample => [{ seat, le }, timed.atMost[index] ?? 0, "_bucket"]),
    [{ seat, le: "+Inf" }, timed.count, "_bucket"],
    [{ seat }, timed.seconds, "_sum"],
    [{ seat }, timed.count, "_count"],
  ]);
  const votes = bySeat((seat, { answers }) => Object.entries(answers).map(([vote, count]) => [{ seat, vote }, count]));
  const tokens = bySeat((seat, { inputTokens, outputTokens }) => [
    [{ seat, direction: "input" }, inputTokens],
    [{ seat, direction: "output" }, outputTokens],
  ]);
  const outcomes = Object.entries(statistics.outcomes).map(([outcome, count]): Sample => [{ outcome }, count]);
  return [
    ["review_duration_seconds", "histogram", "Time of reviews that called a model.", times],
    ["votes_total", "counter", "Votes and abstentions.", votes],
    ["tokens_total", "counter", "Model tokens.", tokens],
    ["cost_usd_total", "counter", "Cost of model calls.", bySeat((seat, { usd }) => [[{ seat }, usd]])],
    ["outcomes_total", "counter", "Outcomes, each once for a revision.", outcomes],
    ["rounds_total", "counter", "Revisions on which every standing seat voted.", [[{}, statistics.rounds.all]]],
    ["ties_total", "counter", "Rounds that were tied.", [[{}, statistics.rounds.tied]]],
  ];
}

function gauges({ seats, queues, spend, caps }: Survey, { repos, pulls }: OpenPulls): Family[] {
  const byPeriod = (day: number, month: number): Sample[] => [
    [{ period: "day" }, day],
    [{ period: "month" }, month],
  ];
  const jobs = queues.flatMap((queue) =>
    JOB_STATES.map((state): Sample => [{ queue: queue.name, state }, queue[state]]),
  );
  const held = queues.map(({ name, paused }): Sample => [{ queue: name }, Number(paused)]);
  const up = seats.map(({ name, state }): Sample => [{ seat: name }, Number(state.is !== "silent")]);
  const paused = seats.map(({ name, state }): Sample => [{ seat: name }, Number(state.is === "paused")]);
  const open = PULL_STATES.map((state): Sample => [{ state }, pulls.filter((pull) => pull.state === state).length]);
  const failing = [...repos.values()].filter(({ error }) => error !== null).length;
  return [
    ["queue_jobs", "gauge", "Jobs in a queue.", jobs],
    ["queue_paused", "gauge", "1 while a queue is paused on Bull Board.", held],
    ["seat_up", "gauge", "1 while the seat's worker is heard from.", up],
    ["seat_paused", "gauge", "1 while the seat waits for its vendor, the budget or Bull Board.", paused],
    ["open_pull_requests", "gauge", "Open pull requests.", open],
    ["failing_repositories", "gauge", "Repositories whose last sweep failed.", [[{}, failing]]],
    ["spend_usd", "gauge", "Spend in this UTC day or month.", byPeriod(spend.todayUsd, spend.monthUsd)],
    ["spend_cap_usd", "gauge", "The spending caps.", caps ? byPeriod(caps.dailyUsd, caps.monthlyUsd) : []],
  ];
}

/** Prometheus's text format. The figures come from the store, so any one board reports all the workers. */
export async function metrics(backend: Backend): Promise<string> {
  const [council, open] = await Promise.all([survey(backend), readOpenPulls(backend)]);
  return [...gauges(council, open), ...counters(council)].map(renderFamily).join("");
}
