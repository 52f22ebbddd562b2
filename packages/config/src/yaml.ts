// A module of its own, to be loaded late: in the bundle, `import("yaml")` would give only a default export.
import { SETTINGS_FILE } from "@council/rules";
import { parseDocument } from "yaml";
import { SettingsError } from "./faults.ts";

export function parseYaml(text: string): unknown {
  // The parser does not end a line at a lone CR, so a first comment would swallow the whole file.
  const document = parseDocument(text.replace(/\r\n?/g, "\n"));
  try {
    // A warning is a guess: `- !vendor` would be read as a tag on an empty value.
    const [fault] = [...document.errors, ...document.warnings];
    if (fault !== undefined) throw fault;
    return document.toJS() ?? {};
  } catch (error) {
    const reason = (error as Error).message.split("\n")[0]?.replace(/:$/, "");
    throw new SettingsError(`${SETTINGS_FILE} is not valid YAML: ${reason}. Indent with spaces, and quote patterns.`);
  }
}
