import type { ModelAccess, Seat } from "@council/config";
import type { Tokens } from "../cost.ts";
import { checkEndpoint, requireKey, under } from "./http.ts";

/** What the API and Claude Code routes share. It is apart so that the second does not load the SDK. */

export const ANTHROPIC_URL = "https://api.anthropic.com";

export async function checkAnthropicKey(_seat: Seat, access: ModelAccess): Promise<void> {
  const headers = { "x-api-key": requireKey(access, "ANTHROPIC_API_KEY"), "anthropic-version": "2023-06-01" };
  await checkEndpoint(under(access.baseUrl ?? ANTHROPIC_URL, "v1/models"), headers);
}

export interface AnthropicUsage {
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens?: number | null | undefined;
  cache_creation_input_tokens?: number | null | undefined;
}

/** Anthropic leaves cached tokens out of `input_tokens`. */
export function tokensOf(usage: AnthropicUsage): Tokens {
  const cacheRead = usage.cache_read_input_tokens ?? 0;
  const cacheWrite = usage.cache_creation_input_tokens ?? 0;
  return { input: usage.input_tokens + cacheRead + cacheWrite, output: usage.output_tokens, cacheRead, cacheWrite };
}
