// Finds out what a model can do from the Models API, or guesses from the model's id if that fails.
import type Anthropic from "@anthropic-ai/sdk";
import { EFFORTS, type Effort } from "../../domain/model.js";
import type { Logger } from "../../util/logger.js";
import { canonicalId, claudeVersion, isClaude } from "../model-id.js";
import type { Endpoint } from "./client.js";

export interface Capabilities {
  thinking: "adaptive" | "budget" | "none";
  /** Lowest first. */
  efforts: readonly Effort[];
  maxTokens: number;
  compaction: boolean;
  webSearch: boolean;
  /** True when the Models API failed to describe the model, so it may be a gateway or a local server. */
  guessed: boolean;
}

const LOOKUP_TIMEOUT_MS = 3000;
const LOOK_AGAIN_MS = 60_000;

function guess(model: string): Capabilities {
  const version = claudeVersion(model);
  const base = { compaction: false, webSearch: isClaude(model), guessed: true };
  // An alias could be any model, so we assume the newest features and drop those that the endpoint refuses.
  if (!version) return { ...base, thinking: "adaptive", efforts: EFFORTS, maxTokens: 32_000 };
  if (version < 4.6) return { ...base, thinking: "budget", efforts: [], maxTokens: version < 4.5 ? 32_000 : 64_000 };
  const efforts = EFFORTS.filter((effort) => effort !== "xhigh" || version > 4.6);
  return {
    ...base,
    thinking: "adaptive",
    efforts,
    maxTokens: 64_000,
    compaction: !canonicalId(model).includes("haiku"),
  };
}

/**
 * Adaptive thinking always runs between calls. Thinking with a token budget needs a beta for that, which Haiku lacks.
 */
export function thinksBetweenCalls(model: string, { thinking, guessed }: Capabilities): boolean {
  if (!isClaude(model)) return !guessed && thinking === "adaptive";
  return thinking === "adaptive" || (thinking === "budget" && /^claude-(opus|sonnet)-/.test(canonicalId(model)));
}

function read(model: string, { capabilities, max_tokens }: Anthropic.ModelInfo): Capabilities {
  const fallback = guess(model);
  const maxTokens = max_tokens || fallback.maxTokens;
  // A gateway may leave out fields that the SDK's types say are always there.
  const types = capabilities?.thinking?.types;
  if (!types) return { ...fallback, maxTokens };
  return {
    thinking: types.adaptive?.supported ? "adaptive" : types.enabled?.supported ? "budget" : "none",
    efforts: EFFORTS.filter((effort) => capabilities.effort?.[effort]?.supported),
    maxTokens,
    compaction: capabilities.context_management?.compact_20260112?.supported === true,
    webSearch: capabilities.server_tools?.web_search?.supported === true,
    guessed: false,
  };
}

/**
 * Looks up each model once, and never rejects. After a transient failure, the look-up is repeated in the background.
 */
export function createCapabilityCache(endpoint: Endpoint, logger: Logger): (model: string) => Promise<Capabilities> {
  const known = new Map<string, Promise<Capabilities>>();
  const lookAgainAt = new Map<string, number>();

  async function lookUp(model: string): Promise<Capabilities> {
    // A cloud serves Claude, even under a name that does not say so.
    if (!endpoint.lookUp) return { ...guess(model), webSearch: !endpoint.lacksWebSearch, guessed: false };
    try {
      return read(model, await endpoint.lookUp(model, LOOKUP_TIMEOUT_MS));
    } catch (error) {
      const { status, isTransient } = endpoint.describe(error, model);
      if (isTransient) lookAgainAt.set(model, Date.now() + LOOK_AGAIN_MS);
      logger.debug({ model, status }, "The Models API did not describe the model, so its settings follow its id");
      return guess(model);
    }
  }

  return (model) => {
    const capabilities = known.get(model) ?? lookUp(model);
    known.set(model, capabilities);
    if (Date.now() >= (lookAgainAt.get(model) ?? Number.POSITIVE_INFINITY)) {
      lookAgainAt.delete(model);
      void lookUp(model).then((found) => known.set(model, Promise.resolve(found)));
    }
    return capabilities;
  };
}
