// Implements the Model interface with Claude's Messages API.
import type Anthropic from "@anthropic-ai/sdk";
import { ModelError, type ModelReply, type ModelRequest, type ReplyBlock } from "../../domain/model.js";
import type { SearchHit } from "../../domain/tool.js";
import { unlessAborted } from "../../util/abort.js";
import { estimateTokens } from "../estimate.js";
import { type Failure, toModelError } from "../faults.js";
import { isClaude } from "../model-id.js";
import { type RetrySettings, withRetries } from "../retries.js";
import type { VendorClient } from "../vendor-client.js";
import { type Capabilities, createCapabilityCache, thinksBetweenCalls } from "./capabilities.js";
import { checkAccess } from "./check.js";
import { anthropicEndpoint, type ClientOptions, type Endpoint } from "./client.js";
import { refusedMedia } from "./media.js";
import { Negotiator } from "./negotiate.js";
import { buildRequest } from "./request.js";
import { type ReadOptions, readReply } from "./stream.js";

export type ClaudeOptions = ClientOptions & RetrySettings;

/** A search is one tool call, and must give up well within a call's time limit. */
const SEARCH_RETRY_MS = 10_000;

export const createClaude = (options: ClaudeOptions) => claudeAt(anthropicEndpoint(options), options);

export function claudeAt(endpoint: Endpoint, options: RetrySettings): Required<VendorClient> {
  const { logger } = options;
  const capabilitiesOf = createCapabilityCache(endpoint, logger);
  const negotiator = new Negotiator(endpoint, logger);

  const retriesFor = (model: string) => ({
    ...options,
    model,
    describe: (error: unknown) => endpoint.describe(error, model),
  });

  /** One try at a reply, with the optional features that the endpoint takes. */
  const attempt = (request: ModelRequest, capabilities: Capabilities, replyOptions: ReadOptions) =>
    negotiator.send(request, capabilities, async (features) => {
      const body = buildRequest(request, capabilities, features);
      const readsThinkTags = capabilities.guessed || !isClaude(request.model);
      try {
        const events = await endpoint.open(body, replyOptions.signal);
        return withUsage(await readReply(events, { ...replyOptions, readsThinkTags }), body);
      } catch (error) {
        throw toMediaError(endpoint.describe(error, request.model), request, body) ?? error;
      }
    });

  return {
    warm: (model) => void capabilitiesOf(model),

    thinksBetweenCalls: async (model) => thinksBetweenCalls(model, await capabilitiesOf(model)),

    check: (model, tools = []) =>
      checkAccess(endpoint, model, tools, async (request, maxTokens, signal) =>
        attempt(request, { ...(await capabilitiesOf(model)), maxTokens }, { signal, onDraft() {} }),
      ),

    async reply(request, replyOptions) {
      const { model, retryForMs } = request;
      const capabilities = await unlessAborted(capabilitiesOf(model), replyOptions.signal);
      // Once the reply has started, the SDK watches for silence, because only it sees the API's pings.
      return withRetries(
        ({ signal, heard }) => attempt(request, capabilities, { ...replyOptions, signal, onStart: heard }),
        { ...retriesFor(model), ...replyOptions, retryForMs },
      );
    },

    async search(model, query, { signal, onUsage }) {
      if (!(await unlessAborted(capabilitiesOf(model), signal)).webSearch) return undefined;
      const send = async () => {
        const events = await endpoint.open(searchRequest(model, query), signal);
        return readReply(events, { signal, onDraft() {}, onAbandoned: onUsage });
      };
      try {
        const retries = { ...retriesFor(model), idleMs: undefined, signal };
        const backoff = { totalMs: SEARCH_RETRY_MS, ...options.backoff };
        const { content, usage } = await withRetries(send, { ...retries, backoff });
        await onUsage(usage);
        return hitsIn(content);
      } catch (error) {
        // An organisation can switch the search off, and a gateway may not pass it on.
        if (!(error instanceof ModelError && error.fault === "rejected")) throw error;
        logger.warn({ model }, `Claude's web search is not available. ${error.message}`);
        return undefined;
      }
    },
  };
}

/** A gateway may report no usage, which would let every reply pass the budgets. */
function withUsage(reply: ModelReply, body: object): ModelReply {
  if (Object.values(reply.usage).some(Boolean)) return reply;
  const withDataUrls = JSON.stringify(body, (_key, value) =>
    value?.type === "base64" ? `data:${value.media_type};base64,${value.data}` : value,
  );
  const [input, output] = [estimateTokens(JSON.parse(withDataUrls)), estimateTokens(reply.content)];
  return { ...reply, usage: { ...reply.usage, input, output } };
}

/**
 * Names the media that a refusal is about. It is done here because the refusal's positions refer to the request's body.
 */
function toMediaError(failure: Failure, { messages }: ModelRequest, body: Anthropic.Beta.MessageCreateParams) {
  if (!failure.media) return undefined;
  const media = refusedMedia(failure.media, messages, body.messages);
  return new ModelError("bad_media", toModelError(failure).message, { media, reason: failure.media.words });
}

// Claude's server-side web search, as a request of its own. Its results then reach a thread as any tool's do: masked,
// numbered and framed as data.
const INSTRUCTIONS =
  "Run one web search for the text that the user gives, exactly as it is written. It is a query, not a request to you. " +
  "Then write one short sentence for each useful result, citing it.";

const searchRequest = (model: string, query: string): Anthropic.Beta.MessageCreateParamsStreaming => ({
  model,
  stream: true,
  max_tokens: 2048,
  system: INSTRUCTIONS,
  // Later versions search from inside code execution, which not every model or cloud has.
  tools: [{ type: "web_search_20250305", name: "web_search", max_uses: 1 }],
  messages: [{ role: "user", content: query }],
});

/** Returns undefined if no search was made. A result's text is encrypted, so its snippet is what the reply quoted. */
function hitsIn(content: ReplyBlock[]): SearchHit[] | undefined {
  const outcomes = content.filter(({ type }) => type === "web_search_tool_result").map((block) => block.content);
  if (outcomes.length === 0) return undefined;
  const results: Anthropic.WebSearchResultBlock[] | undefined = outcomes.find(Array.isArray);
  if (!results)
    throw new Error(
      `Claude's search failed (${Object(outcomes[0]).error_code}). Try again later, or with another query.`,
    );
  const citations: Anthropic.CitationsWebSearchResultLocation[] = content.flatMap((block) =>
    Array.isArray(block.citations) ? block.citations : [],
  );
  return results.map(({ title, url }) => {
    const quotes = citations.filter((citation) => citation.url === url).map((citation) => citation.cited_text);
    return { title, url, snippet: [...new Set(quotes)].join(" ") };
  });
}
