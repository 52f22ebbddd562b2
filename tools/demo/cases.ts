import type { Finding } from "@council/rules";
import type { ModelOutcome } from "@council/testkit/models";
import type { PullPlan } from "@council/testkit/world";

export const SHOP = {
  "README.md": "# shop\n\nA small shop. Prices are whole cents.\n",
  "src/cart.ts": `export interface Item {
  cents: number;
  quantity: number;
}

export function total(items: Item[]): number {
  return items.reduce((sum, item) => sum + item.cents * item.quantity, 0);
}
`,
};

export interface Case extends PullPlan {
  /** What the scripted answers are there to show. */
  shows: string;
  ends: "merged" | "objected" | "split";
}

function approves(summary: string): ModelOutcome {
  return { reply: { summary, findings: [], verdict: "approve" } };
}

function objects(
  summary: string,
  finding: Omit<Finding, "severity" | "suggestion">,
  suggestion: string | null = null,
): ModelOutcome {
  return { reply: { summary, findings: [{ ...finding, severity: "blocker", suggestion }], verdict: "object" } };
}

export const CASES: Case[] = [
  {
    shows: "Agreement",
    ends: "merged",
    title: "Count the items in a cart",
    files: {
      "src/count.ts": `import type { Item } from "./cart.ts";

export function count(items: Item[]): number {
  return items.reduce((sum, item) => sum + item.quantity, 0);
}
`,
    },
    answers: {
      haiku: approves("Sums the quantities, and gives 0 for an empty cart."),
      opus: approves("Correct and small."),
    },
  },
  {
    shows: "Objection",
    ends: "objected",
    title: "Look up orders by e-mail address",
    files: {
      "src/orders.ts": `export function ordersQuery(email: string): string {
  return "SELECT * FROM orders WHERE email = '" + email + "'";
}
`,
    },
    answers: {
      haiku: objects("The query is open to injection.", {
        path: "src/orders.ts",
        line: 2,
        title: "SQL injection through the email argument",
        detail: "`email` is pasted into the SQL query, so a quote in it reads every order.",
      }),
      opus: objects("Unsafe with any address that a customer typed.", {
        path: "src/orders.ts",
        line: 2,
        title: "The email is concatenated into SQL",
        detail: "A quote in `email` allows SQL injection. Pass it as a query parameter.",
      }),
    },
  },
  {
    shows: "A tie that the tie-break merges",
    ends: "merged",
    title: "Format prices for display",
    files: {
      "src/format.ts": `export function format(cents: number): string {
  return (cents / 100).toFixed(2);
}
`,
    },
    answers: {
      haiku: objects("Dividing may lose a cent.", {
        path: "src/format.ts",
        line: 2,
        title: "Floating-point division of money",
        detail: "`cents / 100` is not exact, so the price shown may be off by a cent.",
      }),
      opus: approves("For display only, and rounded to two places."),
      kimi: approves("The claim does not hold: prices are whole cents, and `toFixed(2)` gives them back exactly."),
    },
  },
  {
    shows: "A tie that splits",
    ends: "split",
    title: "Add percentage discounts",
    files: {
      "src/discount.ts": `export function discounted(cents: number, percent: number): number {
  return cents - (cents * percent) / 100;
}
`,
    },
    answers: {
      haiku: approves("The arithmetic is right."),
      opus: objects(
        "It breaks the rule that prices are whole cents.",
        {
          path: "src/discount.ts",
          line: 2,
          title: "The discounted price is not whole cents",
          detail: "`discounted(999, 15)` gives 849.15, a fraction of a cent. Round the result.",
        },
        "  return cents - Math.round((cents * percent) / 100);",
      ),
      kimi: objects("The claim holds.", {
        path: "src/discount.ts",
        line: 2,
        title: "A discount can leave a fraction of a cent",
        detail: "Prices are whole cents, and `discounted` does not round its result.",
      }),
    },
  },
];
