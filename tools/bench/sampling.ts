/** By nearest rank, so the result is a value that was seen. */
export function percentile(values: number[], share: number): number {
  return values.toSorted((one, other) => one - other)[Math.ceil(share * values.length) - 1] ?? Number.NaN;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}

export function range(count: number, from = 0): number[] {
  return Array.from({ length: count }, (_, index) => from + index);
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Each side's median. Round 0 is an extra one that warms up and is discarded; the sides take turns to go first. */
export async function turnAbout<Side extends string>(
  rounds: number,
  sides: Record<Side, (round: number) => Promise<number>>,
): Promise<Record<Side, number>> {
  const runs = (Object.keys(sides) as Side[]).map((side) => ({ side, samples: [] as number[] }));
  for (const round of range(rounds + 1)) {
    const first = round % runs.length;
    for (const { side, samples } of [...runs.slice(first), ...runs.slice(0, first)]) {
      samples.push(await sides[side](round));
    }
  }
  return Object.fromEntries(runs.map(({ side, samples }) => [side, median(samples.slice(1))])) as Record<Side, number>;
}

export async function medianMs(rounds: number, work: () => Promise<unknown>): Promise<number> {
  return (await turnAbout(rounds, { only: () => timed(work) })).only;
}
