export interface Redactor {
  add(secret: string): void;
  redact(text: string): string;
}

/** Shorter values, such as a placeholder key, turn up in ordinary text. */
const LEAST_SECRET_CHARACTERS = 8;
const REDACTED = "[redacted]";

export function redactor(secrets: string[]): Redactor {
  const known = new Set<string>();
  function add(secret: string): void {
    if (secret.trim().length < LEAST_SECRET_CHARACTERS) return;
    for (const form of [secret, secret.trim()].flatMap(formsOf)) {
      if (form.length >= LEAST_SECRET_CHARACTERS) known.add(form);
    }
  }
  secrets.forEach(add);
  return { add, redact: (text) => withoutAny(known, text) };
}

function formsOf(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const bytes = Buffer.from(secret);
  const urlForms = [encodeURIComponent(bytes.toString()), new URLSearchParams({ "": secret }).toString().slice(1)];
  // A PEM's first and last lines are the same for every key.
  const lines = secret.includes("-----BEGIN") ? secret.split(/-----[A-Z0-9 ]+-----|\s|\\[rn]/) : [];
  return [
    secret,
    json,
    json.replaceAll("/", "\\/"),
    JSON.stringify(json).slice(1, -1),
    ...urlForms.flatMap((form) => [form, form.replace(/%[0-9A-F]{2}/g, (code) => code.toLowerCase())]),
    ...base64Forms(bytes, "base64"),
    ...base64Forms(bytes, "base64url"),
    ...lines,
  ];
}

/** Within a longer value, such as `user:token`, a secret has one of three encodings, by where it starts. */
function base64Forms(bytes: Buffer, encoding: "base64" | "base64url"): string[] {
  const within = [0, 1, 2].map((shift) =>
    Buffer.concat([Buffer.alloc(shift), bytes])
      .toString(encoding)
      .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3)),
  );
  return [bytes.toString(encoding), ...within];
}

/** All places are found before any is replaced, so that secrets which overlap leave nothing of either. */
function withoutAny(forms: Set<string>, text: string): string {
  const places: [start: number, end: number][] = [];
  for (const form of forms) {
    for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + 1)) places.push([at, at + form.length]);
  }
  let result = "";
  let done = 0;
  for (const [start, end] of places.sort(([one], [other]) => one - other)) {
    if (start >= done) result += text.slice(done, start) + REDACTED;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}
