// Builds the body of a Responses request. Nothing is stored at OpenAI, so each request holds the whole conversation.
import type OpenAI from "openai";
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
  visibleTo,
} from "./conversation.js";

type InputItem = OpenAI.Responses.ResponseInputItem;

function partOf(block: ContentBlock) {
  if (block.type === "text") return { type: "input_text", text: block.text } as const;
  if (block.type === "image") return { type: "input_image", image_url: dataUrl(block), detail: "auto" } as const;
  return { type: "input_file", filename: "document.pdf", file_data: dataUrl(block) } as const;
}

/** A model gets its own items back whole and in order, or it would lose its reasoning. Others get the text and calls. */
function replyItems({ text, calls, own }: AssistantTurn, sentIds: Map<string, string>): InputItem[] {
  const items = own?.opaque?.items as InputItem[] | undefined;
  const ownIds = items?.flatMap((item) => (item.type === "function_call" ? item.call_id : [])) ?? [];
  for (const [position, { id }] of calls.entries()) sentIds.set(id, ownIds[position] ?? portableId(id));
  return (
    items ?? [
      ...(text ? [{ role: "assistant", content: text } as const] : []),
      ...calls.map(
        ({ id, name, json }) => ({ type: "function_call", call_id: portableId(id), name, arguments: json }) as const,
      ),
    ]
  );
}

function inputOf(request: OpenAiRequest): InputItem[] {
  const { quirks } = request;
  const sentIds = new Map<string, string>();
  return turnsOf(request).flatMap((turn): InputItem[] => {
    if (turn.role === "system") return [{ role: "developer", content: turn.text }];
    if (turn.role === "assistant") return replyItems(turn, sentIds);
    const outputs = turn.results.map((result): InputItem => {
      const blocks = visibleTo(quirks, resultBlocks(result));
      const call_id = sentIds.get(result.tool_use_id) ?? portableId(result.tool_use_id);
      return {
        type: "function_call_output",
        call_id,
        output: blocks.every(isText) ? joinedText(blocks) : blocks.map(partOf),
      };
    });
    const content = visibleTo(quirks, turn.blocks).map(partOf);
    return content.length > 0 ? [...outputs, { role: "user", content }] : outputs;
  });
}

function reasoningFields(request: OpenAiRequest): Pick<OpenAI.Responses.ResponseCreateParams, "reasoning" | "include"> {
  const { quirks } = request;
  if (quirks.has("refusesReasoning")) return {};
  return {
    reasoning: { effort: effortOf(request), summary: quirks.has("refusesSummary") ? undefined : "auto" },
    include: ["reasoning.encrypted_content"],
  };
}

export function responsesBody(request: OpenAiRequest): OpenAI.Responses.ResponseCreateParamsStreaming {
  // Left out, `strict` would make every optional parameter required.
  const tools = functionsOf(request).map((definition) => ({ type: "function", ...definition, strict: false }) as const);
  return {
    model: request.model,
    stream: true,
    store: false,
    max_output_tokens: request.maxTokens,
    ...reasoningFields(request),
    ...(tools.length > 0 && { tools, tool_choice: toolChoiceOf(request) }),
    instructions: request.system.trim() ? request.system : undefined,
    input: inputOf(request),
  };
}
