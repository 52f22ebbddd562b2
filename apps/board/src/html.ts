/** Markup that is safe to send. Only `html` makes it, so any plain string is escaped wherever it goes. */
class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Html = Markup;
export type Part = Html | string | number | false | null | undefined | Part[];

function render(part: Part): string {
  if (part instanceof Markup) return part.text;
  if (Array.isArray(part)) return part.map(render).join("");
  if (part === false || part === null || part === undefined) return "";
  return `${part}`.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template whose values are text. Put attribute values in quotes. */
export function html(markup: TemplateStringsArray, ...parts: Part[]): Html {
  return new Markup(markup.reduce((text, piece, index) => text + render(parts[index - 1]) + piece));
}

/** A link for an http or https address, and the bare content for any other. */
export function forgeLink(address: string | null, content: Part): Html {
  const url = URL.parse(address ?? "");
  const isWeb = url?.protocol === "http:" || url?.protocol === "https:";
  return isWeb ? html`<a href="${url.href}">${content}</a>` : html`${content}`;
}
