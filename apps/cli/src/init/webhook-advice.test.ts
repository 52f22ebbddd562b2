import { expect, test } from "vitest";
import { allowedHostAdvice, listenAdvice } from "./webhook-advice.ts";

test.each([
  ["localhost", "loopback"],
  ["[::1]", "loopback"],
  ["172.18.0.3", "private"],
  ["council", "council"],
])("Gitea must allow %s as %s", (host, entry) => {
  expect(allowedHostAdvice("gitea", `http://${host}:8377/webhook`)).toContain(`= external, ${entry} `);
});

test("a public address, and GitHub, need no such advice", () => {
  expect(allowedHostAdvice("gitea", "http://203.0.113.5/webhook")).toBeNull();
  expect(allowedHostAdvice("github", "http://localhost/webhook")).toBeNull();
});

test("a council on loopback is not reached from outside, but through a proxy", () => {
  const listen = { host: "127.0.0.1", port: 8377 };
  expect(listenAdvice("http://10.0.0.2:8377/webhook", listen)).toContain("TIME_HOST=0.0.0.0");
  expect(listenAdvice("http://10.0.0.2:8377/webhook", { ...listen, host: "0.0.0.0" })).toBeNull();
  expect(listenAdvice("https://council.example.com/webhook", listen)).toBeNull();
});
