/*
 * Backslashes do not stop a forge from finding mentions, references and addresses, since it looks for those in the
 * rendered text. A zero-width space does. Code is left as it is, so that it can be copied: forges look for none there.
 */
const BREAK = "\u200B";

const BREAK_AFTER = new RegExp(
  [
    /[@#]/, // mentions, e-mail addresses, issues and headings
    /!(?=\d)|GH-(?=\d)/, // Gitea's and GitHub's other ways to name a pull request
    /:(?=\/\/|[\w+-]{1,40}:)|www(?=\.)/, // addresses and emoji
    /\](?=[(:[]|$)|\[(?=[[^]|[ x]\])/, // links, images, footnotes and tick boxes
    /\\(?=[([])/, // formulas on Forgejo
    /(?<!\w)\/(?=council)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gi",
);

/**
 * A marker; a command, unless it opens a code span, where it is advice to copy; and a long run of backticks, since
 * GitHub stops counting at 255 and such a run would close any fence.
 */
const BREAK_AFTER_IN_CODE = /<(?=!--\s*time)|(?<!\w|^`)\/(?=council\s)|`{16}(?=`)/gi;

const CODE_SPAN = /((?<!`)(`{1,3})(?!`).+?(?<!`)\2(?!`))/;
const FENCE_OPENING = /^([ \t]*)(`{3,}(?=[^`]*$)|~{3,})/;
const ENTITIES: Record<string, string> = { "<": "&lt;", ">": "&gt;", "&": "&amp;" };

/** Text from a model or a user as one line of Markdown that does nothing, fit for a table cell too. */
export function inert(text: string): string {
  const line = printable(text).replaceAll(/\s+/g, " ").trim();
  // A bar ends a table cell even within code, and an escaped one shows its backslash everywhere else.
  const safe = inertLine(line, (span) => !span.includes("|"));
  return /^([-+=:]|\d+[.)]( |$))/.test(safe) ? BREAK + safe : safe;
}

/** The same for whole paragraphs, which keep their lists and code. Set it between blank lines, at the left margin. */
export function inertBlock(text: string): string {
  const lines = printable(text).split("\n");
  const blocks: string[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const [, indent = "", opening] = FENCE_OPENING.exec(line) ?? [];
    if (opening === undefined) {
      blocks.push(proseLine(line));
      continue;
    }
    const start = ++at;
    while (at < lines.length && !closes(lines[at] ?? "", opening)) at++;
    const code = lines.slice(start, at).map((each) => (each.startsWith(indent) ? each.slice(indent.length) : each));
    // The language is dropped: `suggestion`, `mermaid` and others make a forge act on the content.
    blocks.push(fence(code.join("\n")));
  }
  return blocks.join("\n").trim();
}

/** A name, such as a path, in code type where it can be. */
export function inertName(name: string): string {
  return inert(/[`|]/.test(name) || name.trim() === "" ? name : `\`${name}\``);
}

/** A block of code that its content cannot end. */
export function fence(code: string, language = ""): string {
  const safe = inertCode(printable(code));
  const longest = (safe.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const ticks = "`".repeat(longest + 1);
  return `${ticks}${language}\n${safe === "" ? "" : `${safe}\n`}${ticks}`;
}

/** Whether `fence` would give this code unchanged. */
export function survivesFence(code: string): boolean {
  return inertCode(printable(code)) === code;
}

function closes(line: string, opening: string): boolean {
  return /^(`+|~+)$/.test(line.trim()) && line.trim().startsWith(opening);
}

function proseLine(line: string): string {
  // Such a line would make a rule or front matter, or turn the one above into a heading, a table or a term.
  if (/^\s*([-=:][-=:\s]*$|:\s)/.test(line)) return BREAK + inertLine(line.trim(), () => true);
  return inertLine(line.replace(/^(\s*)\* (?=\s*[^-\s])/, "$1- "), () => true);
}

function inertLine(line: string, staysCode: (span: string) => boolean): string {
  const parts = line.split(CODE_SPAN);
  let result = "";
  for (let at = 0; at < parts.length; at += 3) {
    const [prose = "", span, ticks = ""] = parts.slice(at, at + 3);
    result += inertProse(prose);
    if (span === undefined) break;
    if (!staysCode(span)) result += BREAK + inertProse(span.slice(ticks.length, -ticks.length)) + BREAK;
    // Gitea would take a backtick straight after a word for part of an e-mail address, and the code for prose.
    else result += (/[^\s(]$/.test(prose) ? BREAK : "") + inertCode(span);
  }
  return result;
}

function inertProse(text: string): string {
  return text
    .replace(BREAK_AFTER, `$&${BREAK}`)
    .replace(/[\\`*~|$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&")
    .replace(/[<>]|&(?=\w)/g, (character) => ENTITIES[character] ?? character);
}

function inertCode(code: string): string {
  return code.replace(BREAK_AFTER_IN_CODE, `$&${BREAK}`);
}

/** One kind of line break, and nothing that reorders text, steers a terminal or cannot be stored. */
function printable(text: string): string {
  return text.replace(/\r\n?|[\u2028\u2029]/g, "\n").replace(/[^\P{Cc}\n\t]|[\p{Bidi_Control}\p{Cs}]/gu, "\uFFFD");
}
