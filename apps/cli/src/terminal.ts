const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a forge or a model must not drive the terminal. */
export function printable(text: string): string {
  return text.replace(CONTROLS, "");
}

/** Nor may it start a line of its own, which could pass for the command's. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function print(lines: string[]): void {
  process.stdout.write(printable(`${lines.join("\n")}\n`));
}

export function printJson(value: unknown): void {
  // JSON.stringify escapes only the first 32 controls.
  const escaped = JSON.stringify(value, null, 2).replace(
    CONTROLS,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  process.stdout.write(`${escaped}\n`);
}

/** Pads each column but the last to its widest cell. */
export function columns(rows: string[][], indent = ""): string[] {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows.map((row) => (indent + row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ")).trimEnd());
}
