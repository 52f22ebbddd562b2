import type { QueueClient } from "@council/queue";
import type { Records } from "@council/records";
import type { Logger } from "pino";

export interface ProducerContext {
  /** The patterns of `TIME_REPOS`. Nothing else is touched. */
  repos: string[];
  queue: QueueClient;
  records: Records;
  log: Logger;
  redact(text: string): string;
}
