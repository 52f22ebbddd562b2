import type { LogLevel } from "@council/config";
import { destination, type Logger, pino } from "pino";

/** JSON lines on stdout (1) or stderr (2). Secrets are removed from the finished line, wherever in it they are. */
export function openLog(level: LogLevel, redact: (text: string) => string, descriptor: 1 | 2): Logger {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: (error: Error) => (level === "debug" ? error.stack : error.message) },
      hooks: { streamWrite: redact },
    },
    destination({ dest: descriptor, sync: true }),
  );
}
