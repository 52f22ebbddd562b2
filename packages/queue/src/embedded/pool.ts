import { EventEmitter } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type PGlite, type QueryOptions, types } from "@electric-sql/pglite";

const unchanged = (text: string): string => text;

/** As `pg` has it: big integers arrive as strings, and JSON that is already text is sent as it is. */
const PG_CONVENTIONS = {
  parsers: { [types.INT8]: unchanged },
  serializers: { [types.JSON]: jsonText, [types.JSONB]: jsonText },
} satisfies QueryOptions;

function jsonText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

export interface Rows<Row> {
  rows: Row[];
  rowCount: number;
}

/** As much of `pg.Pool` as BullMQ uses, on PGlite's one session. */
export class Pool extends EventEmitter {
  /** Tells BullMQ that notifications cannot be lost, so that it need not poll. */
  readonly options = { keepAlive: true };
  readonly #database: PGlite;

  constructor(database: PGlite) {
    super();
    this.#database = database;
    // Every queue and worker listens for errors here.
    this.setMaxListeners(0);
  }

  async query<Row>(text: string, parameters: unknown[] = []): Promise<Rows<Row>> {
    const result =
      parameters.length > 0
        ? await this.#database.query(text, parameters, PG_CONVENTIONS)
        : (await this.#database.exec(text, PG_CONVENTIONS)).at(-1);
    // PGlite answers without leaving the microtask queue, so a busy worker would starve timers and sockets.
    await nextTurn();
    const rows = (result?.rows ?? []) as Row[];
    return { rows, rowCount: rows.length || (result?.affectedRows ?? 0) };
  }

  async connect(): Promise<EventEmitter & Pick<Pool, "query"> & { release(): void }> {
    const client = new EventEmitter();
    const release = this.#database.onNotification((channel, payload) => {
      client.emit("notification", { channel, payload });
    });
    return Object.assign(client, { query: this.query.bind(this), release });
  }

  /** BullMQ knows a pool by this method, and never calls it on one that it was given. */
  end(): Promise<void> {
    return this.#database.close();
  }
}
