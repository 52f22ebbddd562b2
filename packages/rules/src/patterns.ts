import picomatch from "picomatch";

export const SETTINGS_FILE = ".council.yml";

/** What runs with the repository's secrets, and what steers the council: `.gitattributes` says what seats may skip. */
export const ALWAYS_PROTECTED = [
  "/{.github,.gitea,.forgejo}/{workflows,actions}",
  "/.woodpecker",
  "/.{woodpecker,drone}.{yml,yaml}",
  "CODEOWNERS",
  SETTINGS_FILE,
  "{AGENTS,CLAUDE,REVIEW}.md",
  ".gitattributes",
];

/** Reads a pattern as `.gitignore` would: a bare name matches at any depth, and a folder covers what is in it. */
export function expandPathPattern(pattern: string): string[] {
  const open = pattern.replace(/\/+$/, "");
  const rooted = open.includes("/") ? open.replace(/^\.?\//, "") : `**/${open}`;
  return [rooted, `${rooted}/**`];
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
