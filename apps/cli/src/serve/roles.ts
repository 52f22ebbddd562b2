import { SettingsError, slipFor } from "@council/config";

const WHOLE_ROLES = ["producer", "verdict", "board", "seats"] as const;

export interface Roles extends Record<(typeof WHOLE_ROLES)[number], boolean> {
  /** The specs of `seat:<name>` roles. */
  named: string[];
}

export function parseRoles(typed: string[]): Roles {
  const words = typed
    .flatMap((word) => word.toLowerCase().split(","))
    .map((word) => word.trim())
    .filter((word) => word !== "");
  const unknown = words.filter((word) => !word.startsWith("seat:") && !WHOLE_ROLES.some((role) => role === word));
  if (unknown.length > 0) {
    throw new SettingsError(
      ...unknown.map((word) => {
        const meant = slipFor(word, [...WHOLE_ROLES]);
        return `"${word}" is not a role. ${meant ? `Did you mean ${meant}?` : `Use ${WHOLE_ROLES.join(", ")} or seat:<name>.`}`;
      }),
    );
  }
  const has = (role: string): boolean => words.length === 0 || words.includes(role);
  return {
    producer: has("producer"),
    verdict: has("verdict"),
    board: has("board"),
    seats: has("seats"),
    named: [...new Set(words.filter((word) => word.startsWith("seat:")).map((word) => word.slice("seat:".length)))],
  };
}

/** Whether one process with these roles can take a pull request all the way. */
export function isWhole({ producer, verdict, seats }: Roles): boolean {
  return producer && verdict && seats;
}
