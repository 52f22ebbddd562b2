import { hasMarker } from "./marker.ts";
import type { Comment } from "./pull.ts";

export type Command = "review" | "hold" | "resume";

/** A command opens a line of its own, so one that is quoted, in code or in the council's own comment is only text. */
export function readCommand({ body }: Pick<Comment, "body">): Command | null {
  if (hasMarker(body)) return null;
  const prose = body.replace(/^ {0,3}(```|~~~)[\s\S]*?(^ {0,3}\1|(?![\s\S]))|<!--[\s\S]*?(-->|(?![\s\S]))/gm, "");
  const lines = prose.matchAll(/^ {0,3}\/council[ \t]+(review|hold|resume)(?![\w-])/gim);
  const commands = [...lines].map(([, word = ""]) => word.toLowerCase() as Command);
  // A comment gives one command, and a hold is the one that must not be missed.
  return commands.includes("hold") ? "hold" : (commands[0] ?? null);
}
