import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { createPricing } from "../../src/models/prices.js";

const usage = { input: 1e6, output: 1e6, cacheRead: 1e6, cacheWrite: 1e6 };
const priceOf = createPricing({});
const cost = (model: string, used: typeof usage) => priceOf(model, used).usd;

it.each([
  ["claude-sonnet-5-6", 14.6],
  ["claude-sonnet-5-5", 14.6],
  ["anthropic/claude-sonnet-5.6", 14.6],
  ["claude-haiku-4-5-20251001", 7.35],
  ["claude-haiku-4-5@20251001", 7.35],
  ["us.anthropic.claude-haiku-4-5-20251001-v1:0", 7.35],
])("prices %s", (model, dollars) => expect(cost(model, usage)).toBeCloseTo(dollars));

it.each(["claude-sonnet-5-9", "qwen3:8b", "constructor"])("counts %s at the highest price, and says so", (model) => {
  expect(priceOf(model, usage)).toEqual({ usd: 73.5, isPriceUnknown: true });
});

it("prices every model that the SDK lists", () => {
  const source = readFileSync("node_modules/@anthropic-ai/sdk/src/resources/messages/messages.ts", "utf8");
  const listed = /export type Model =([^;]+);/.exec(source)?.[1]?.match(/claude-[\w-]+/g) ?? [];
  expect(listed.length).toBeGreaterThan(10);
  expect(listed.filter((model) => priceOf(model, usage).isPriceUnknown)).toEqual([]);
});

it.each([
  ["claude-fable-5-2", 0.2],
  ["claude-fable-5-1", 0.25],
  ["claude-fable-5", 1],
  ["claude-opus-5-6", 0.2],
  ["claude-opus-5", 0.5],
  ["claude-sonnet-5", 0.2],
])("prices a million cached tokens of %s", (model, dollars) => {
  expect(cost(model, { input: 0, output: 0, cacheRead: 1e6, cacheWrite: 0 })).toBeCloseTo(dollars, 4);
});

it("adds a cent for each search", () => {
  expect(cost("claude-opus-5", { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, searches: 3 })).toBeCloseTo(0.03, 4);
});

it("charges more for a long prompt where the model does", () => {
  const prompt = { input: 100_000, output: 0, cacheRead: 0, cacheWrite: 0 };
  expect(cost("claude-haiku-5-5", prompt)).toBeCloseTo(0.01, 4);
  expect(cost("claude-haiku-5-5", { ...prompt, cacheRead: 1 })).toBeCloseTo(0.05, 4);
});

it("prefers an override", () => {
  const own = createPricing({
    "claude-sonnet-5-6": { input: 1, output: 1, cacheRead: 0 },
    local: { input: 0, output: 0 },
  });
  expect(own("claude-sonnet-5-6-20261221", usage)).toEqual({ usd: 3.25 });
  expect(own("local", usage)).toEqual({ usd: 0 });
});
