// Builds the body of a Chat Completions request.
import type OpenAI from "openai";
import { notice } from "../../agent/wording.js";
import type { ChatState } from "./chat-stream.js";
import {
  type AssistantTurn,
  type ContentBlock,
  dataUrl,
  effortOf,
  functionsOf,
  isText,
  joinedText,
  type OpenAiRequest,
  portableId,
  resultBlocks,
  toolChoiceOf,
  turnsOf,
  type UserTurn,
  visibleTo,
} from "./conversation.js";
import { inlineSchema } from "./inline-schema.js";
import type { Quirks } from "./quirks.js";

type ChatMessage = OpenAI.ChatCompletionMessageParam;
/** For each stored call, the id that this request gives it. */
type SentIds = Map<string, string>;

/** What Gemini takes on a call that it did not make. */
const NO_SIGNATURE = { google: { thought_signature: "skip_thought_signature_validator" } };

function partOf(block: ContentBlock): OpenAI.ChatCompletionContentPart {
  if (block.type === "text") return { type: "text", text: block.text };
  if (block.type === "image") return { type: "image_url", image_url: { url: dataUrl(block) } };
  return { type: "file", file: { filename: "document.pdf", file_data: dataUrl(block) } };
}

/** A tool message holds only text, so the results' images and PDFs follow in the user's message. */
function userMessages({ results, blocks }: UserTurn, ids: SentIds, quirks: Quirks): ChatMessage[] {
  const messages: ChatMessage[] = [];
  const input: ContentBlock[] = [];
  for (const result of results) {
    const content = visibleTo(quirks, resultBlocks(result));
    const id = ids.get(result.tool_use_id) ?? portableId(result.tool_use_id);
    messages.push({ role: "tool", tool_call_id: id, content: joinedText(content) || "(no text)" });
    const media = content.filter((block) => !isText(block));
    const label = /^\[T\d+\]/.exec(joinedText(result.content))?.[0] ?? id;
    if (media.length > 0) input.push(notice(`This is part of the result of ${label}:`), ...media);
  }
  input.push(...visibleTo(quirks, blocks));
  if (input.length === 0) return messages;
  if (results.length > 0 && quirks.has("needsReplyAfterResults"))
    messages.push({ role: "assistant", content: "I have the results." });
  return [...messages, { role: "user", content: input.every(isText) ? joinedText(input) : input.map(partOf) }];
}

function assistantMessage({ text, calls, own }: AssistantTurn, ids: SentIds, quirks: Quirks): ChatMessage {
  const state = own?.opaque?.chat as ChatState | undefined;
  const reasoning = { ...(state?.field && { [state.field]: own?.thinking }), ...state?.fields };
  const hasOwn = Object.keys(reasoning).length > 0 || state?.calls.some((call) => call.extra_content);
  const sendsOwn = hasOwn && !quirks.has("refusesReasoningBack");
  const taken = new Set(ids.values());
  const tool_calls = calls.map(({ id, name, json }, position) => {
    const made = state?.calls[position];
    // Some models read their own ids back, and some servers use the same ones in every turn.
    const sentId = made?.id && !taken.has(made.id) ? made.id : portableId(id);
    ids.set(id, sentId);
    taken.add(sentId);
    // Gemini signs only the first of a turn's calls.
    const signature = sendsOwn ? made?.extra_content : undefined;
    const extra_content = signature ?? (position === 0 && quirks.has("needsSignatures") ? NO_SIGNATURE : undefined);
    return { id: sentId, type: "function", function: { name, arguments: made?.json ?? json }, extra_content } as const;
  });
  const lacksField = !(sendsOwn && "reasoning_content" in reasoning);
  const isFilled = lacksField && quirks.has("needsReasoningField") && !quirks.has("refusesReasoningBack");
  return {
    role: "assistant",
    content: text || null,
    ...(isFilled && { reasoning_content: "" }),
    ...(sendsOwn && reasoning),
    ...(tool_calls.length > 0 && { tool_calls }),
  };
}

function effortFields(request: OpenAiRequest, hasTools: boolean) {
  if (hasTools && request.quirks.has("needsEffortNone")) return { reasoning_effort: "none" } as const;
  const effort = effortOf(request);
  const isOpenRouter = /(^|\.)openrouter\.ai$/.test(URL.parse(request.baseUrl ?? "")?.hostname ?? "");
  return effort && (isOpenRouter ? { reasoning: { effort } } : { reasoning_effort: effort });
}

export function chatBody(request: OpenAiRequest): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, quirks, maxTokens } = request;
  const turns = turnsOf(request);
  // Many chat templates take one system message, and only at the start.
  const system = [request.system, ...turns.flatMap((turn) => (turn.role === "system" ? turn.text : []))].join("\n\n");
  const ids: SentIds = new Map();
  const messages = turns.flatMap((turn) => {
    if (turn.role === "system") return [];
    return turn.role === "user" ? userMessages(turn, ids, quirks) : assistantMessage(turn, ids, quirks);
  });
  const tools = functionsOf(request).map(
    (tool) => ({ type: "function", function: { ...tool, parameters: inlineSchema(tool.parameters) } }) as const,
  );
  return {
    model,
    stream: true,
    stream_options: quirks.has("refusesUsageOption") ? undefined : { include_usage: true },
    ...(maxTokens && { [quirks.has("needsMaxCompletionTokens") ? "max_completion_tokens" : "max_tokens"]: maxTokens }),
    ...effortFields(request, tools.length > 0),
    ...(tools.length > 0 && { tools, tool_choice: toolChoiceOf(request) }),
    messages: system.trim() ? [{ role: "system", content: system }, ...messages] : messages,
  };
}
