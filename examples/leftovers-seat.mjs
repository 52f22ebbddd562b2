#!/usr/bin/env node
// A command seat that objects to what is committed by mistake. It reads the request on stdin and prints the reply.
import { json } from "node:stream/consumers";

const LEFTOVERS = [
  { pattern: /^(<{7}|>{7}) /, severity: "blocker", title: "Merge conflict marker", detail: "Finish the merge." },
  {
    pattern: /-{5}BEGIN [A-Z ]*PRIVATE KEY-{5}/,
    severity: "blocker",
    title: "Private key",
    detail: "Remove the key and replace it, since it stays in the branch's history.",
  },
  {
    pattern: /^\s*(describe|it|test)\.only\(/,
    severity: "blocker",
    title: "Focused test",
    detail: "`.only` turns off the other tests, so green checks prove little.",
  },
  {
    pattern: /^\s*(debugger;?|breakpoint\(\))\s*$/,
    severity: "major",
    title: "Breakpoint",
    detail: "It can halt the program.",
  },
];

function* leftoversIn({ path, hunks }) {
  for (const { newStart, lines } of hunks) {
    const newLines = lines.filter((line) => line.startsWith("+") || line.startsWith(" "));
    for (const [index, line] of newLines.entries()) {
      const found = line.startsWith("+") && LEFTOVERS.find(({ pattern }) => pattern.test(line.slice(1)));
      if (!found) continue;
      const { severity, title, detail } = found;
      yield { path, line: newStart + index, severity, title, detail, suggestion: null };
    }
  }
}

const { files } = await json(process.stdin);
const findings = files.flatMap((file) => [...leftoversIn(file)]);
const summary = `Looked only for conflict markers, private keys, focused tests and breakpoints, and found ${findings.length}.`;
const verdict = findings.some(({ severity }) => severity === "blocker") ? "object" : "approve";
console.log(JSON.stringify({ summary, findings, verdict }));
