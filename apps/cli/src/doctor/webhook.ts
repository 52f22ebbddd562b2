import { allowedHostAdvice, listenAdvice } from "../init/webhook-advice.ts";
import { type Finding, fault, ok, unchecked, warning } from "./findings.ts";
import { HERE, type Visit } from "./repository.ts";
import type { Settings } from "./settings.ts";

function adviceOn(url: string, { forge, listen }: Settings): Finding[] {
  const allowed = forge && allowedHostAdvice(forge.kind, url);
  const listening = listen && listenAdvice(url, listen);
  return [
    ...(allowed ? [unchecked(`Gitea does not show its allowed hosts. ${allowed}`)] : []),
    ...(listening ? [warning(listening)] : []),
  ];
}

export function checkWebhookSettings(settings: Settings): Finding[] {
  if ("TIME_WEBHOOK_SECRET" in settings.environment) {
    return settings.webhookUrl === null ? [] : adviceOn(settings.webhookUrl, settings);
  }
  if (settings.webhookUrl !== null) {
    return [
      fault("TIME_WEBHOOK_URL is set and TIME_WEBHOOK_SECRET is not, so deliveries are refused. Run council init."),
    ];
  }
  return [
    warning(
      "TIME_WEBHOOK_SECRET is not set, so a change waits for the next sweep. Run council init --webhook-url ADDRESS for quicker reviews.",
    ),
  ];
}

export async function checkWebhook({ settings, best, clerk, repo }: Visit): Promise<Finding[]> {
  const { environment, webhookUrl } = settings;
  if (!("TIME_WEBHOOK_SECRET" in environment)) return [];
  const { hooks, whole } = await best.webhooks(repo);
  const ours = hooks.filter(({ url }) => (webhookUrl === null ? url.endsWith("/webhook") : url === webhookUrl));
  const hook = ours.find(({ active }) => active) ?? ours[0];
  if (hook === undefined && !whole) {
    const how =
      clerk.forge.kind === "gitea" ? "Run council doctor --admin LOGIN." : "See its Recent Deliveries on GitHub.";
    return [unchecked(`The webhook of ${HERE}, which only an admin may see. ${how}`)];
  }
  const fix = "Run council init with --admin and --webhook-url.";
  if (hook === undefined) {
    const target = webhookUrl === null ? "an address that ends in /webhook" : `${webhookUrl} (TIME_WEBHOOK_URL)`;
    return [fault(`No webhook of ${HERE} delivers to ${target}. ${fix}`)];
  }
  if (!hook.active) return [fault(`The webhook of ${HERE} is switched off. ${fix}`)];
  return [
    hook.missingEvents.length > 0
      ? warning(
          `The webhook of ${HERE} does not send ${hook.missingEvents.join(", ")}, so those wait for the sweep. ${fix}`,
        )
      : ok(`The webhook of ${HERE} is on, with the right events.`),
    unchecked("Whether the webhook's secret is TIME_WEBHOOK_SECRET. If not, its Recent Deliveries show a 401."),
    ...(webhookUrl === null ? adviceOn(hook.url, settings) : []),
  ];
}
