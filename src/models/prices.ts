// What a reply cost. This file imports no SDK, so commands can use it without loading one.
import type { Cost, Usage } from "../domain/model.js";
import { canonicalId } from "./model-id.js";

/** Dollars per million tokens. */
interface Price {
  input: number;
  output: number;
  /** A tenth of `input` unless given. */
  cacheRead?: number;
  /** 1.25 times `input` unless given, which is the rate of the five-minute cache. */
  cacheWrite?: number;
}

interface ListedPrice extends Price {
  /** The price of the whole request once its prompt has more than `above` tokens. */
  longPrompt?: Price & { above: number };
}

const gpt = (input: number, output: number, cacheRead: number): ListedPrice => ({
  input,
  output,
  cacheRead,
  longPrompt: { above: 272_000, input: input * 2, output: output * 1.5, cacheRead: cacheRead * 2 },
});

const LISTED: Record<string, ListedPrice> = {
  "claude-fable-5-2": { input: 8, output: 40, cacheRead: 0.2 },
  "claude-fable-5-1": { input: 10, output: 50, cacheRead: 0.25 },
  "claude-fable-5": { input: 10, output: 50 },
  "claude-mythos-5-2": { input: 8, output: 40, cacheRead: 0.2 },
  "claude-mythos-5-1": { input: 10, output: 50, cacheRead: 0.25 },
  "claude-mythos-5": { input: 10, output: 50 },
  "claude-opus-5-6": { input: 4, output: 20, cacheRead: 0.2 },
  "claude-opus-5-5": { input: 4, output: 20, cacheRead: 0.2 },
  "claude-opus-5": { input: 5, output: 25 },
  "claude-opus-4-8": { input: 5, output: 25 },
  "claude-opus-4-7": { input: 5, output: 25 },
  "claude-opus-4-6": { input: 5, output: 25 },
  "claude-opus-4-5": { input: 5, output: 25 },
  "claude-sonnet-5-6": { input: 2, output: 10, cacheRead: 0.1 },
  "claude-sonnet-5-5": { input: 2, output: 10, cacheRead: 0.1 },
  "claude-sonnet-5": { input: 2, output: 10 },
  "claude-sonnet-4-6": { input: 3, output: 15 },
  "claude-haiku-5-5": { input: 0.1, output: 0.5, longPrompt: { above: 100_000, input: 0.5, output: 2.5 } },
  "claude-haiku-4-5": { input: 1, output: 5 },
  "gpt-6.3-astra": gpt(8, 40, 0.4),
  "gpt-6.2-astra": gpt(8, 40, 0.4),
  "gpt-6.2-sol": gpt(2, 10, 0.1),
  "gpt-6.1-sol": gpt(2, 10, 0.1),
  "gpt-6.1-terra": gpt(1, 5, 0.05),
  "gpt-6-luna": gpt(0.1, 0.5, 0.01),
};

const DOLLARS_PER_SEARCH = 0.01;
const REGIONAL_RATE = 1.1;

/** Bedrock and Vertex AI charge more for a request that may not be served from anywhere in the world. */
const isRegional = (model: string, vertexRegion?: string) =>
  /^vertex:/i.test(model) ? vertexRegion !== "global" : /^bedrock:/i.test(model) && !/[:/]global\./.test(model);

function dollars({ input, output, cacheRead = input / 10, cacheWrite = input * 1.25 }: Price, usage: Usage): number {
  const cached = usage.cacheRead * cacheRead + usage.cacheWrite * cacheWrite;
  const tokens = (usage.input * input + usage.output * output + cached) / 1_000_000;
  return tokens + (usage.searches ?? 0) * DOLLARS_PER_SEARCH;
}

/**
 * A charge that the server reported comes first, and then an override for the exact id. A model with no price counts at
 * the highest, so that budgets still hold.
 */
export function createPricing(
  overrides: Record<string, Price>,
  vertexRegion?: string,
): (model: string, usage: Usage) => Cost {
  const prices = new Map<string, ListedPrice>(Object.entries({ ...LISTED, ...overrides }));
  return (model, usage) => {
    if (usage.reportedUsd !== undefined) return { usd: usage.reportedUsd };
    const exact = prices.get(model);
    const price =
      exact ?? prices.get(model.replace(/^(openai|bedrock|vertex|foundry):/i, "")) ?? prices.get(canonicalId(model));
    if (!price)
      return { usd: Math.max(...[...prices.values()].map((each) => dollars(each, usage))), isPriceUnknown: true };
    const prompt = usage.input + usage.cacheRead + usage.cacheWrite;
    const usd = dollars(price.longPrompt && prompt > price.longPrompt.above ? price.longPrompt : price, usage);
    return { usd: !exact && isRegional(model, vertexRegion) ? usd * REGIONAL_RATE : usd };
  };
}

export const hasPrice = (overrides: Record<string, Price>, model: string) =>
  !createPricing(overrides)(model, { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }).isPriceUnknown;

export const howToPrice = (model: string) =>
  `give its dollars per million tokens (0 if it is free): THINKTHREAD_PRICES='${JSON.stringify({ [model]: { input: 1, output: 5 } })}'`;
