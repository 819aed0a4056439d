// The vendors, by the prefix of their models' ids. This file imports no SDK: each is loaded on first use.
import type { Config } from "../config/index.js";
import type { RetrySettings } from "./retries.js";
import type { VendorClient } from "./vendor-client.js";

export interface Vendor {
  /** What the configuration lacks and how to supply it, if anything. `envFile` is what to call the .env file. */
  lacks(config: Config, envFile: string): string | undefined;
  load(config: Config, settings: RetrySettings): Promise<VendorClient>;
}

const notSet = (variable: string, envFile: string) =>
  `${variable} is not set. Add the line ${variable}=<your key> to ${envFile}, or set it in the environment.`;

/** Serves every id that has no known prefix. */
const anthropic: Vendor = {
  lacks({ apiKey, openAiKey, openAiUrl }, envFile) {
    if (apiKey) return undefined;
    const hint =
      openAiKey || openAiUrl ? ' To use OpenAI\'s API instead, give a model whose id starts with "openai:".' : "";
    return `${notSet("ANTHROPIC_API_KEY", envFile)} Keys are made at https://platform.claude.com/settings/keys.${hint}`;
  },
  async load({ apiKey = "", baseUrl, workspaceId, network }, settings) {
    const { createClaude } = await import("./claude/index.js");
    return createClaude({ ...settings, apiKey, baseUrl, workspaceId, fetch: network.fetch });
  },
};

const openai: Vendor = {
  lacks: ({ openAiKey, openAiUrl }, envFile) =>
    openAiKey || openAiUrl
      ? undefined
      : `${notSet("OPENAI_API_KEY", envFile)} For a server of your own, set OPENAI_BASE_URL.`,
  async load({ openAiKey: apiKey, openAiUrl: baseUrl, openAiApi, openAiMaxTokens: maxTokens, network }, settings) {
    const { createOpenAi } = await import("./openai/index.js");
    const api = openAiApi === "chat" || (baseUrl && !openAiApi) ? "chat" : "responses";
    return createOpenAi({ ...settings, apiKey, baseUrl, api, maxTokens, fetch: network.fetch });
  },
};

const BY_PREFIX = new Map<string, Vendor>([["openai", openai]]);

/** Gives the model's vendor, and the id that the vendor knows it by. */
export function routeOf(model: string): { vendor: Vendor; id: string } {
  const [, prefix = "", id = ""] = /^(\w+):(.*)$/.exec(model) ?? [];
  const vendor = BY_PREFIX.get(prefix.toLowerCase());
  return vendor ? { vendor, id } : { vendor: anthropic, id: model };
}
