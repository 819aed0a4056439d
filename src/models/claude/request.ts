// Builds the body of a request. `messages` comes last, so that each request starts with the same bytes as the one
// before.
import type Anthropic from "@anthropic-ai/sdk";
import {
  EFFORTS,
  type Effort,
  isReasoning,
  isSummary,
  type Message,
  type ModelRequest,
  type PromptChange,
  type ReplyBlock,
  type UserBlock,
} from "../../domain/model.js";
import type { ToolSpec } from "../../domain/tool.js";
import type { Capabilities } from "./capabilities.js";
import { FeatureChoice } from "./features.js";

type Params = Anthropic.Beta.Messages.MessageCreateParamsStreaming;

const BREAKPOINT = { type: "ephemeral" } as const;
const REPLY_TOKENS = 64_000;
const SHORT_REPLY_TOKENS = 4096;
const DEFAULT_BUDGET = 10_000;
const LEAST_BUDGET = 1024;

/** The summarizer is offered the request's tools, and returns no summary if it calls one. */
const HOW_TO_SUMMARIZE = [
  "Summarize the conversation so far inside <summary></summary> tags. The work will go on from the summary alone.",
  "Keep who asked what, the decisions made, the labels of calls and steps with what each found, and the work still open.",
  "Reply in text only. Do not call any tool.",
].join(" ");

/** The highest level that the model has, up to the one asked for. */
const nearestEffort = (asked: Effort, levels: readonly Effort[]) =>
  levels.findLast((level) => EFFORTS.indexOf(level) <= EFFORTS.indexOf(asked));

function maxTokensFor(request: ModelRequest, { maxTokens }: Capabilities, features: FeatureChoice): number {
  if (!features.take("longReplies")) return Math.min(maxTokens, SHORT_REPLY_TOKENS);
  if (request.effort === "xhigh" || request.effort === "max") return maxTokens;
  return Math.min(maxTokens, Math.max(REPLY_TOKENS, 2 * (request.thinkingBudget ?? 0)));
}

/** With a token budget, the API wants the calls that it goes on from to follow thinking of its own. */
function continuesForeignLoop(messages: readonly Message[]): boolean {
  const askedAt = messages.findLastIndex(
    (message) => message.role === "user" && !message.content.some(({ type }) => type === "tool_result"),
  );
  return messages
    .slice(askedAt + 1)
    .some((message) => message.role === "assistant" && message.content.some(isReasoning));
}

function thinkingFor(
  { thinkingBudget = DEFAULT_BUDGET, messages }: ModelRequest,
  { thinking }: Capabilities,
  maxTokens: number,
  features: FeatureChoice,
): Params["thinking"] {
  if (thinking === "none" || maxTokens <= LEAST_BUDGET || !features.take("thinking")) return undefined;
  const display = features.take("display") ? "summarized" : undefined;
  if (thinking === "adaptive" && features.take("adaptive")) return { type: "adaptive", display };
  if (continuesForeignLoop(messages)) return undefined;
  features.take("interleaving", "betas");
  // Thinking counts against max_tokens, so a quarter is kept for the answer.
  const budget = Math.floor(Math.min(thinkingBudget, maxTokens * 0.75));
  return { type: "enabled", budget_tokens: Math.max(LEAST_BUDGET, budget), display };
}

/** The thread's original system prompt and tools, plus any changes that the endpoint cannot take as system messages. */
function promptFor({ system, tools, messages }: ModelRequest, features: FeatureChoice) {
  const paragraphs = [system];
  const offered = new Map(tools.map((tool) => [tool.name, tool]));
  for (const message of messages) {
    if (message.role !== "system") continue;
    const { change } = message;
    if (change.text?.trim() && !sendsTextInline(features)) paragraphs.push(change.text);
    if (!changesTools(change) || sendsToolsInline(features)) continue;
    for (const name of change.removed) offered.delete(name);
    for (const tool of change.added) offered.set(tool.name, tool);
  }
  return { system: paragraphs.join("\n\n"), tools: [...offered.values()] };
}

/** Puts a cache breakpoint on the last user message, for endpoints that refuse the top-level `cache_control`. */
function withBreakpoint(messages: ApiMessage[]): ApiMessage[] {
  const at = messages.findLastIndex(({ role }) => role === "user");
  const content = messages[at]?.content ?? [];
  const last = content.at(-1);
  if (!last) return messages;
  return messages.with(at, { role: "user", content: content.with(-1, { ...last, cache_control: BREAKPOINT }) });
}

export function buildRequest(request: ModelRequest, capabilities: Capabilities, features: FeatureChoice): Params {
  const { system, tools } = promptFor(request, features);
  const messages = toApiMessages(request.messages, request.tools, features);
  const maxTokens = maxTokensFor(request, capabilities, features);
  const thinking = thinkingFor(request, capabilities, maxTokens, features);
  const effort = request.effort && nearestEffort(request.effort, capabilities.efforts);
  const caching = features.take("caching");
  const automatic = caching && features.take("automaticCaching");
  const compacts = features.take("compaction", "betas");
  const offersTools = tools.length > 0 || features.used.has("inlineTools");
  const { betas } = features;
  return {
    model: request.model,
    stream: true,
    betas: betas.length > 0 ? betas : undefined,
    max_tokens: maxTokens,
    thinking,
    output_config: effort && features.take("effort") ? { effort } : undefined,
    context_management: compacts
      ? { edits: [{ type: "compact_20260112", instructions: HOW_TO_SUMMARIZE }] }
      : undefined,
    cache_control: automatic ? BREAKPOINT : undefined,
    // To forbid calls we set tool_choice and keep the tools, because the signatures of earlier thinking cover them.
    tool_choice: !request.mayCallTools && offersTools && features.take("toolChoice") ? { type: "none" } : undefined,
    tools: tools.length > 0 ? (tools as Anthropic.Beta.BetaTool[]) : undefined,
    // This breakpoint covers the tools too, and a channel's threads share it.
    system: system.trim()
      ? [{ type: "text", text: system, cache_control: caching ? BREAKPOINT : undefined }]
      : undefined,
    messages: (caching && !automatic ? withBreakpoint(messages) : messages) as Params["messages"],
  };
}

// The rest converts a transcript to the API's messages. Those that need no change are passed on without being copied.
interface ApiMessage {
  role: Message["role"];
  content: (UserBlock | ReplyBlock)[];
}

/** Whether a change can be sent as a system message. If not, it is merged into the request's `tools` or `system`. */
const sendsToolsInline = (features: FeatureChoice) => features.take("systemMessages", "inlineTools", "betas");
const sendsTextInline = (features: FeatureChoice) => features.take("systemMessages");

const changesTools = ({ added, removed }: PromptChange) => added.length + removed.length > 0;

function changeBlocks(change: PromptChange, features: FeatureChoice): ReplyBlock[] {
  const blocks: ReplyBlock[] = [];
  if (changesTools(change) && sendsToolsInline(features)) {
    for (const name of change.removed) blocks.push({ type: "tool_removal", tool: { type: "tool_reference", name } });
    // A definition under a name already in use replaces the earlier one.
    for (const definition of change.added) {
      blocks.push({ type: "tool_addition", tool: { type: "tool_definition", definition } });
    }
  }
  if (change.text?.trim() && sendsTextInline(features)) blocks.push({ type: "text", text: change.text });
  return blocks;
}

function isAccepted(block: ReplyBlock, features: FeatureChoice): boolean {
  if (block.isFromText || isReasoning(block)) return false;
  if (block.type === "compaction") return features.take("compaction", "betas");
  return block.type !== "thinking" || Boolean(block.signature) || features.take("unsignedThinking");
}

/**
 * Drops other vendors' reasoning, and a summary or unsigned thinking that the endpoint refuses. The messages behind a
 * summary are then sent instead.
 */
function acceptedPart(content: ReplyBlock[], features: FeatureChoice): ReplyBlock[] {
  const accepted = content.filter((block) => isAccepted(block, features));
  return accepted.length > 0 ? accepted : [{ type: "text", text: "(no reply)" }];
}

/** The part of a reply from its summary onward. Earlier calls are kept too, because their results follow. */
const fromSummary = (summaryAt: number, content: ReplyBlock[]) => [
  ...content.slice(summaryAt),
  ...content.slice(0, summaryAt).filter(({ type }) => type === "tool_use"),
];

/** Combines several changes into one, relative to the tools that the request declares. */
function netChange(changes: PromptChange[], declared: ToolSpec[]): PromptChange {
  const latest = new Map<string, ToolSpec | undefined>();
  for (const { added, removed } of changes) {
    for (const name of removed) latest.set(name, undefined);
    for (const tool of added) latest.set(tool.name, tool);
  }
  return {
    added: [...latest.values()].filter((tool) => tool !== undefined),
    removed: declared.map(({ name }) => name).filter((name) => latest.has(name) && !latest.get(name)),
    text: changes.flatMap(({ text }) => text ?? []).join("\n\n"),
  };
}

/** `declared` is the request's `tools`. */
export function toApiMessages(
  messages: readonly Message[],
  declared: ToolSpec[] = [],
  features = new FeatureChoice(),
): ApiMessage[] {
  const converted: ApiMessage[] = [];
  const changes: PromptChange[] = [];
  let summarised = false;
  const announce = (change: PromptChange) => {
    const content = changeBlocks(change, features);
    if (content.length > 0) converted.push({ role: "system", content });
  };
  for (const [index, message] of messages.entries()) {
    if (message.role === "system") {
      changes.push(message.change);
      if (!summarised) announce(message.change);
    } else if (message.role === "user") {
      converted.push(message);
    } else {
      const whole = message.content.every((block) => isAccepted(block, features));
      const content = whole ? message.content : acceptedPart(message.content, features);
      const summaryAt = content.findLastIndex(isSummary);
      // The API ignores all that precedes a summary, but it would still count toward the limit on a request's size.
      if (summaryAt >= 0)
        converted.splice(0, converted.length, { role: "assistant", content: fromSummary(summaryAt, content) });
      else converted.push(whole ? message : { role: "assistant", content });
      summarised ||= summaryAt >= 0;
    }
    // System messages from before the summary were dropped, so they are repeated before the next reply.
    if (summarised && message.role !== "assistant" && (messages[index + 1]?.role ?? "assistant") === "assistant") {
      announce(netChange(changes, declared));
      summarised = false;
    }
  }
  return converted;
}
