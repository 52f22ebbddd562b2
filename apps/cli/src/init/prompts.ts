import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { SettingsError } from "@council/config";

export interface Terminal {
  /** An empty answer gives `fallback`. */
  ask(question: string, fallback?: string): Promise<string>;
  askSecret(question: string): Promise<string>;
  confirm(question: string): Promise<boolean>;
  tell(text: string): void;
}

export function openTerminal(input: NodeJS.ReadableStream, output: NodeJS.WritableStream): Terminal {
  function readLine(prompt: string, echo: NodeJS.WritableStream): Promise<string> {
    const lines = createInterface({ input, output: echo, terminal: true, historySize: 0 });
    return new Promise((resolve, reject) => {
      // Ctrl-C and Ctrl-D both close it.
      lines.once("close", () => reject(new SettingsError("Stopped. Nothing was changed.")));
      lines.question(prompt, (answer) => {
        resolve(answer);
        lines.close();
      });
    });
  }

  async function ask(question: string, fallback = ""): Promise<string> {
    return (await readLine(`${question}${fallback && ` [${fallback}]`}: `, output)).trim() || fallback;
  }

  return {
    ask,
    askSecret(question): Promise<string> {
      const answer = readLine("", new Writable({ write: (_chunk, _encoding, done): void => done() }));
      // Only now, since the terminal's own echo is off once readline has it.
      output.write(`${question} (not shown): `);
      return answer.finally(() => output.write("\n"));
    },
    confirm: async (question) => /^y(es)?$/i.test(await ask(`${question} [y/N]`)),
    tell(text): void {
      output.write(`${text}\n`);
    },
  };
}

/** Null when nobody is there to answer. */
export function findTerminal(): Terminal | null {
  return process.stdin.isTTY ? openTerminal(process.stdin, process.stderr) : null;
}
