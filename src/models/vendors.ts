// The vendors, by the prefix of their models' ids. This file imports no SDK: each is loaded on first use.
import type { Config } from "../config/index.js";
import type { Model } from "../domain/model.js";
import type { ToolSpec } from "../domain/tool.js";
import type { ModelCheck } from "./check.js";
import type { RetrySettings } from "./retries.js";

/** Its methods are given a model's id without the prefix. */
export interface VendorClient extends Omit<Model, "whyUnusable"> {
  /** Starts any look-up that the first question would otherwise wait for. */
  warm?(model: string): void;
  /** Sends one small request that offers these tools. Never rejects. */
  check(model: string, tools?: ToolSpec[]): Promise<ModelCheck[]>;
}

export interface Vendor {
  /** What the configuration lacks and how to supply it, if anything. `envFile` is what to call the .env file. */
  lacks(config: Config, envFile: string): string | undefined;
  load(config: Config, settings: RetrySettings): Promise<VendorClient>;
}

const notSet = (variable: string, envFile: string) =>
  `${variable} is not set. Add the line ${variable}=<your key> to ${envFile}, or set it in the environment.`;

/** Serves every id that has no known prefix. */
const anthropic: Vendor = {
  lacks: ({ apiKey }, envFile) =>
    apiKey
      ? undefined
      : `${notSet("ANTHROPIC_API_KEY", envFile)} Keys are made at https://platform.claude.com/settings/keys.`,
  async load({ apiKey = "", baseUrl, workspaceId, network }, settings) {
    const { createClaude } = await import("./claude/index.js");
    return createClaude({ ...settings, apiKey, baseUrl, workspaceId, fetch: network.fetch });
  },
};

const BY_PREFIX = new Map<string, Vendor>([]);

/** Gives the model's vendor, and the id that the vendor knows it by. */
export function routeOf(model: string): { vendor: Vendor; id: string } {
  const [, prefix = "", id = ""] = /^(\w+):(.*)$/.exec(model) ?? [];
  const vendor = BY_PREFIX.get(prefix.toLowerCase());
  return vendor ? { vendor, id } : { vendor: anthropic, id: model };
}
