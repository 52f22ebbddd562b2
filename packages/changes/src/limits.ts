/** Past either limit no seat reads a change well, so it goes to a person with no model call. */
export const MOST_FILES = 3_000;
export const MOST_TEXT_BYTES = 4 * 1024 * 1024;

/** Git needs several times a file's size in memory to compare it, so a larger one is neither compared nor read. */
export const MOST_FILE_BYTES = 16 * 1024 * 1024;

/** Ends the reading of a change early. Its message is the reason that the pull request is given. */
export class TooLarge extends Error {}

export function tooManyFiles(): TooLarge {
  return new TooLarge(`the change has more than ${MOST_FILES.toLocaleString("en-US")} files`);
}

export function tooMuchText(): TooLarge {
  return new TooLarge(`the change has more than ${MOST_TEXT_BYTES / 1024 / 1024} MB of text to review`);
}
