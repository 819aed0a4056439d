// Each vendor behind the router, with its real SDK and a loopback fake.
import { expect, onTestFinished } from "vitest";
import { readConfig } from "../../src/config/index.js";
import type { Draft, ModelRequest, Usage } from "../../src/domain/model.js";
import { createRouter } from "../../src/models/index.js";
import { silentLogger } from "../../src/util/logger.js";
import { startClaude } from "../fakes/claude.js";
import { type Cloud, startCloud } from "../fakes/cloud.js";
import type { Dialect } from "../fakes/openai/rules.js";
import { type OpenAiReply, startOpenAi } from "../fakes/openai.js";
import { tool, user } from "./claude/support.js";

export interface FakeVendor {
  model: string;
  env: Record<string, string>;
  /** The replies, in the order of the requests. The last one repeats. */
  script(...replies: OpenAiReply[]): void;
  // biome-ignore lint/suspicious/noExplicitAny: each vendor's body has its own shape.
  requests: { text: string; body: any }[];
  violations: string[];
  close(): void;
}

export async function claudeVendor(model = "claude-sonnet-5-6", options = {}): Promise<FakeVendor> {
  const api = await startClaude(options);
  const script = (...replies: unknown[]) =>
    api.script((request) => {
      const next = replies.length > 1 ? replies.shift() : replies[0];
      return typeof next === "function" ? next(request) : next;
    });
  return { ...api, model, script, env: { ANTHROPIC_API_KEY: "sk-ant-test-key", ANTHROPIC_BASE_URL: api.url } };
}

export async function openAiVendor(
  api: "chat" | "responses",
  dialect?: Dialect,
  model = `openai:${dialect ?? api}-model`,
) {
  const fake = await startOpenAi(dialect);
  return { ...fake, model, env: { ...fake.env, THINKTHREAD_OPENAI_API: api } };
}

export async function cloudVendor(cloud: Cloud) {
  const claude = await claudeVendor(undefined, { modelsApi: false });
  const door = await startCloud(cloud, claude.env.ANTHROPIC_BASE_URL ?? "", claude.violations);
  const close = () => {
    door.close();
    claude.close();
  };
  return { ...claude, ...door, close };
}

/** A new vendor adds a line here, and the contract then covers it. */
export const VENDORS: Record<string, () => Promise<FakeVendor>> = {
  Claude: () => claudeVendor(),
  "OpenAI's Responses": () => openAiVendor("responses"),
  "Chat Completions": () => openAiVendor("chat"),
  "Bedrock's InvokeModel": () => cloudVendor("bedrock"),
  "Bedrock's Messages API": () => cloudVendor("mantle"),
  "Vertex AI": () => cloudVendor("vertex"),
  Foundry: () => cloudVendor("foundry"),
};

/** The router, with waits of a few milliseconds between tries. */
export function routerFor(model: string, env: Record<string, string>, logger = silentLogger, totalMs = 120_000) {
  const router = createRouter(readConfig(env), logger, { firstMs: 1, maxMs: 5, totalMs });
  const drafts: Draft[] = [];
  const abandoned: Usage[] = [];
  const ask = (request: Partial<ModelRequest> = {}, signal = new AbortController().signal) =>
    router.reply(
      {
        model,
        system: "Be brief.",
        tools: [tool("stock")],
        messages: [user("How many?")],
        mayCallTools: true,
        ...request,
      },
      { signal, onDraft: (draft) => drafts.push(draft), onAbandoned: async (usage) => void abandoned.push(usage) },
    );
  return { router, ask, drafts, abandoned };
}

/** The test fails if the vendor gets a request that the real one would refuse. */
export async function using<Api extends FakeVendor>(starting: Promise<Api>, env = {}, logger = silentLogger) {
  const api = await starting;
  onTestFinished(() => {
    api.close();
    expect(api.violations).toEqual([]);
  });
  return { api, ...routerFor(api.model, { ...api.env, ...env }, logger) };
}

export const IMAGE = {
  type: "image",
  source: { type: "base64", media_type: "image/png", data: "UE5HREFUQQ==" },
} as const;
export const PDF = {
  type: "document",
  source: { type: "base64", media_type: "application/pdf", data: "UERGREFUQQ==" },
} as const;
