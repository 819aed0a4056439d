// Builds a reply from stream events. We avoid the SDK's helper, which adds fields to blocks and guesses at cut-off
// JSON.
import type Anthropic from "@anthropic-ai/sdk";
import type { ModelReply, ReplyBlock, ReplyOptions, Usage } from "../../domain/model.js";
import { parseInput } from "../call-input.js";
import { BrokenReply } from "../faults.js";
import { splitThinkTags } from "../think-tags.js";

type Event = Anthropic.Beta.BetaRawMessageStreamEvent;
type ApiUsage = Partial<Anthropic.Beta.BetaMessageDeltaUsage>;

interface StreamedBlock {
  block: ReplyBlock;
  json: string;
}

/** Gateways and local servers end a reply with one of these even when it holds calls. */
const FINISHED = new Set(["tool_use", "end_turn", "tool_calls", "stop"]);

export interface ReadOptions extends ReplyOptions {
  /** For a model that may send its reasoning as text. */
  readsThinkTags?: boolean;
  onStart?(): void;
}

function totalUsage(usage: ApiUsage): Usage {
  // The top-level counts leave out compaction.
  const parts = [usage, ...(usage.iterations ?? []).filter(({ type }) => type === "compaction")];
  const sum = (count: (part: (typeof parts)[number]) => number | null | undefined) =>
    parts.reduce((total, part) => total + (count(part) ?? 0), 0);
  const searches = usage.server_tool_use?.web_search_requests ?? 0;
  return {
    input: sum((part) => part.input_tokens),
    output: sum((part) => part.output_tokens),
    cacheRead: sum((part) => part.cache_read_input_tokens),
    cacheWrite: sum((part) => part.cache_creation_input_tokens),
    ...(searches > 0 && { searches }),
  };
}

/**
 * Turns text in think tags into a thinking block. It has no signature, so `isFromText` keeps it from being sent back.
 */
function withTaggedThinking(content: ReplyBlock[]): ReplyBlock[] {
  const [first, ...rest] = content;
  const split = first?.type === "text" ? splitThinkTags(String(first.text)) : undefined;
  if (!split) return content;
  const { thinking, text } = split;
  return [
    { type: "thinking", thinking, isFromText: true },
    ...(text ? [{ ...first, type: "text", text }] : []),
    ...rest,
  ];
}

class ReplyBuilder {
  private finished = false;
  private readonly parts = new Map<number, StreamedBlock>();
  private readonly draft = { thinking: "", text: "" };
  private lastShown?: ReplyBlock;
  private usage: ApiUsage = {};
  private stop?: string;
  private stopDetail?: string;

  constructor(private readonly options: ReadOptions) {}

  async read(events: AsyncIterable<Event>): Promise<void> {
    try {
      // Reading past message_stop to the end keeps the connection open for the next request.
      for await (const event of events) this.add(event);
    } catch (error) {
      if (!this.finished) throw error;
    }
  }

  private add(event: Event): void {
    switch (event.type) {
      case "message_start":
        this.options.onStart?.();
        this.usage = { ...event.message.usage };
        break;
      case "content_block_start":
        this.parts.set(event.index, { block: { ...event.content_block }, json: "" });
        break;
      case "content_block_delta":
        this.extend(event);
        break;
      case "content_block_stop":
        if (event.incomplete) this.parts.delete(event.index);
        break;
      case "message_delta":
        this.conclude(event);
        break;
      case "message_stop":
        this.finished = true;
    }
  }

  get used(): Usage {
    return totalUsage(this.usage);
  }

  reply(): ModelReply {
    const { stopDetail } = this;
    if (!this.finished || !this.stop) throw new BrokenReply("cut");
    const parts = [...this.parts.values()];
    const runsCalls = FINISHED.has(this.stop) && parts.some(({ block }) => block.type === "tool_use");
    const content: ReplyBlock[] = [];
    const largeIntegers: ModelReply["largeIntegers"] = [];
    for (const { block, json } of parts) {
      const report = (digits: string) => largeIntegers.push({ call: String(block.id), digits });
      const input = json.trim() ? parseInput(json, report) : block.input;
      // In a reply that was cut off, the call is not run, and keeps the empty input that it started with.
      if (block.type === "tool_use" && !input && runsCalls) throw new BrokenReply("garbled");
      if (input) block.input = input;
      if (block.type !== "text" || String(block.text ?? "").trim()) content.push(block);
    }
    return {
      content: this.options.readsThinkTags ? withTaggedThinking(content) : content,
      stop: runsCalls ? "tool_use" : this.stop,
      ...(stopDetail && { stopDetail }),
      ...(largeIntegers.length > 0 && { largeIntegers }),
      usage: this.used,
    };
  }

  private extend({ index, delta }: Anthropic.Beta.BetaRawContentBlockDeltaEvent): void {
    const part = this.parts.get(index);
    if (!part) throw new BrokenReply("cut");
    const { block } = part;
    switch (delta.type) {
      case "text_delta":
        this.write(block, "text", delta.text);
        break;
      case "thinking_delta":
        this.write(block, "thinking", delta.thinking);
        break;
      case "input_json_delta":
        part.json += delta.partial_json;
        break;
      case "signature_delta":
        block.signature = delta.signature;
        break;
      case "citations_delta":
        if (Array.isArray(block.citations)) block.citations.push(delta.citation);
        else block.citations = [delta.citation];
        break;
      case "compaction_delta":
        Object.assign(block, delta, { type: block.type });
    }
  }

  private write(block: ReplyBlock, field: "thinking" | "text", piece: string): void {
    if (!piece) return;
    block[field] = `${block[field] ?? ""}${piece}`;
    // Citations split one sentence over adjacent text blocks, so those are joined without a break.
    const continues = block === this.lastShown || (field === "text" && this.lastShown?.type === "text");
    this.draft[field] += continues || !this.draft[field] ? piece : `\n\n${piece}`;
    this.lastShown = block;
    const { onDraft, readsThinkTags } = this.options;
    onDraft((readsThinkTags && !this.draft.thinking && splitThinkTags(this.draft.text)) || { ...this.draft });
  }

  private conclude({ delta, usage }: Anthropic.Beta.BetaRawMessageDeltaEvent): void {
    this.stop = delta.stop_reason ?? this.stop;
    if (delta.stop_details?.type === "refusal") this.stopDetail = delta.stop_details.category ?? undefined;
    // Counts are cumulative. A null count means that the one from message_start is still right.
    Object.assign(this.usage, Object.fromEntries(Object.entries(usage ?? {}).filter(([, count]) => count !== null)));
  }
}

export async function readReply(events: AsyncIterable<Event>, options: ReadOptions): Promise<ModelReply> {
  const builder = new ReplyBuilder(options);
  try {
    await builder.read(events);
    return builder.reply();
  } catch (error) {
    if (Object.values(builder.used).some(Boolean)) await options.onAbandoned?.(builder.used);
    throw error;
  }
}
