import type { Row } from "./report.ts";
import type { Stage, StagePlan } from "./stage.ts";

/** What a measure is given. It throws when something did not work, and never for a timing. */
export interface Bench {
  /** Picks the size of a full run, or that of `--quick`. */
  size<Size>(full: Size, quick: Size): Size;
  /** A forge, a store and scripted models. They are stopped when the measure ends. */
  stage(plan?: StagePlan): Promise<Stage>;
  row(row: Row): void;
  /** Markdown, printed below the table. */
  note(text: string): void;
  /** A note that is printed only with `--timeline`. */
  timeline(text: string): void;
}

export type Measure = (bench: Bench) => Promise<void>;
