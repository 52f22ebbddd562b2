import { oneLine, printable } from "../terminal.ts";

const TICK_MS = 250;
const CLEAR_LINE = "\r\u001b[K";

export interface Progress {
  start(seat: string): void;
  say(line: string): void;
  end(seat: string, line: string): void;
}

/** Lines on stderr as things happen and, in a terminal, a clock beside the seats that are still thinking. */
export function showProgress(stream: NodeJS.WriteStream): Progress {
  const thinking = new Set<string>();
  const began = Date.now();
  const seconds = (): string => `${Math.round((Date.now() - began) / 1000)} s`;
  const say = (line: string): void =>
    void stream.write(`${stream.isTTY ? CLEAR_LINE : ""}${printable(oneLine(line))}\n`);
  if (stream.isTTY) {
    setInterval(() => {
      // A line that wraps cannot be cleared.
      const line = `${[...thinking].join(", ")} thinking… ${seconds()}`.slice(0, stream.columns - 1);
      if (thinking.size > 0) stream.write(CLEAR_LINE + line);
    }, TICK_MS).unref();
  }
  return {
    say,
    start(seat) {
      thinking.add(seat);
      if (!stream.isTTY) say(`${seat}: thinking`);
    },
    end(seat, line) {
      thinking.delete(seat);
      say(`${seat}: ${line} (${seconds()})`);
    },
  };
}
