// The demo's model, which streams its replies from a script at about the speed of a real one.
import { CHALLENGER_PROMPT } from "../../agent/challenge/briefing.js";
import { type Message, type Model, ModelError, type ReplyBlock } from "../../domain/model.js";
import { isEarlier } from "./channel.js";

const WORD_MS = 65;
const NO_TOKENS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** Waits, unless --fast was given. Rejects on abort. */
export type TypingSpeed = (ms: number, signal: AbortSignal) => Promise<void>;

export interface Turn {
  /** `results` is what came after the last turn, as JSON. */
  thinking?(results: string): string;
  calls?: { name: string; input: object }[];
  /** `wasRefused` tells whether the last turn's call was denied. */
  answer?(wasRefused: boolean): string;
}

export type Scripts = Record<"earlier" | "incident" | "challenger", Turn[]>;

export function scriptedModel(scripts: Scripts, pace: TypingSpeed): Model {
  return {
    async reply({ system, thread, messages }, { signal, onDraft }) {
      const part = system.includes(CHALLENGER_PROMPT) ? "challenger" : isEarlier(thread) ? "earlier" : "incident";
      const position = messages.filter(isReply).length;
      const turn = scripts[part][position];
      if (!turn) throw new ModelError("rejected", "The demo's script has no more replies.");
      const { calls = [] } = turn;
      const latest = messages.slice(messages.findLastIndex(isReply) + 1);
      const thinking = turn.thinking?.(JSON.stringify(latest)) ?? "";
      const text = turn.answer?.(latest.some(hasFailedCall)) ?? "";

      const draft = { thinking: "", text: "" };
      for (const [field, whole] of [
        ["thinking", thinking],
        ["text", text],
      ] as const) {
        for (const word of whole.match(/\S+\s*/g) ?? []) {
          draft[field] += word;
          onDraft({ ...draft });
          await pace(WORD_MS, signal);
        }
      }

      const content: ReplyBlock[] = [
        ...(thinking ? [{ type: "thinking", thinking, signature: "" }] : []),
        ...(text ? [{ type: "text", text }] : []),
        ...calls.map((call, index) => ({ type: "tool_use", id: `${part}_${position}_${index}`, ...call })),
      ];
      return { content, stop: calls.length > 0 ? "tool_use" : "end_turn", usage: NO_TOKENS };
    },
  };
}

const isReply = ({ role }: Message) => role === "assistant";

const hasFailedCall = (message: Message) =>
  message.role === "user" && message.content.some((block) => block.type === "tool_result" && block.is_error);
