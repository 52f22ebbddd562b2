export interface Target {
  of: "ratio" | "value";
  is: "≤" | "≥";
  limit: number;
}

export interface Row {
  measure: string;
  unit: "ms" | "MB" | "a second" | "calls" | "tokens";
  /** NaN where this system cannot measure it. */
  council: number;
  /** The bare script's figure, unless `measure` says what it is set against. */
  bare?: number;
  target?: Target;
}

export function figure(value: number): string {
  const digits = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en-US", digits);
}

export function markdownTable(heads: string[], rows: string[][]): string {
  return [heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function shown(value: number, unit: string): string {
  return Number.isNaN(value) ? "" : `${figure(value)} ${value === 1 && unit === "calls" ? "call" : unit}`;
}

function judged({ of, is, limit }: Target, row: Row, ratio: number): [target: string, result: string] {
  const [value, unit] = of === "ratio" ? [ratio, "×"] : [row.council, row.unit];
  const met = is === "≤" ? value <= limit : value >= limit;
  return [`${is} ${shown(limit, unit)}`, Number.isNaN(value) ? "not measured" : met ? "met" : "**missed**"];
}

export function resultTable(rows: Row[]): string {
  return markdownTable(
    ["Measure", "Council", "Bare", "Ratio", "Target", "Result"],
    rows.map((row) => {
      const { measure, unit, council, bare = Number.NaN, target } = row;
      const ratio = council / bare;
      const verdict = target === undefined ? ["", ""] : judged(target, row, ratio);
      return [measure, shown(council, unit), shown(bare, unit), shown(ratio, "×"), ...verdict];
    }),
  );
}
