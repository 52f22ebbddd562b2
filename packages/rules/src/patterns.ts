import picomatch from "picomatch";

export const SETTINGS_FILE = ".council.yml";

/** Seats read these from the base branch. */
export const GUIDELINE_FILES = ["AGENTS.md", "CLAUDE.md", "REVIEW.md"];

/** What runs with the repository's secrets, and what steers the council: `.gitattributes` says what seats may skip. */
export const ALWAYS_PROTECTED = [
  "/{.github,.gitea,.forgejo}/{workflows,actions}",
  "/.woodpecker",
  "/.{woodpecker,drone}.{yml,yaml}",
  "CODEOWNERS",
  SETTINGS_FILE,
  ...GUIDELINE_FILES,
  ".gitattributes",
];

/** picomatch would read the folder `(admin)` as a group. Escapes and groups such as `@(a|b)` are left as they are. */
const BARE_GROUPING = /(\\.|[?*+@!]\([^()]*\))|[()|]/g;
const BARE_BRACKET = /(\\.)|[[\]]/g;

function asLiteral(pattern: string, signs: RegExp): string {
  return pattern.replace(signs, (sign, kept?: string) => kept ?? `\\${sign}`);
}

/**
 * Reads a pattern as `.gitignore` would: a bare name matches at any depth, and a folder covers what is in it. Brackets
 * also stand for themselves, since web frameworks name folders `[...slug]`.
 */
export function expandPathPattern(pattern: string): string[] {
  const open = asLiteral(pattern, BARE_GROUPING).replace(/\/+$/, "");
  const rooted = open.includes("/") ? open.replace(/^\.?\//, "") : `**/${open}`;
  return [...new Set([rooted, asLiteral(rooted, BARE_BRACKET)])].flatMap((glob) => [glob, `${glob}/**`]);
}

export function matchingPaths(paths: string[], patterns: string[]): string[] {
  const matches = picomatch(patterns.flatMap(expandPathPattern), { dot: true, nonegate: true, flags: "is" });
  return paths.filter((path) => matches(path));
}

export function matchesBranch(branch: string, patterns: string[]): boolean {
  return picomatch(patterns, { dot: true, nonegate: true })(branch);
}

/** Check names are full of brackets and slashes, so only `*`, `?` and `{a,b}` are special, as on Gitea. */
export function matchesCheck(name: string, pattern: string): boolean {
  const source = pattern
    .replace(/[.+^$()|[\]\\]/g, "\\$&")
    .replace(/\{([^{}]*)\}|[{}]/g, (brace, choices?: string) =>
      choices === undefined ? `\\${brace}` : `(${choices.replaceAll(",", "|")})`,
    )
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".");
  return name === pattern || new RegExp(`^${source}$`, "is").test(name);
}
