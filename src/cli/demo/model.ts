// The demo's model, which streams its replies from a script at about the speed of a real one.
import { type Message, type Model, ModelError, type ReplyBlock } from "../../domain/model.js";

const WORD_MS = 65;
const NO_TOKENS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** Waits, unless --fast was given. Rejects on abort. */
export type TypingSpeed = (ms: number, signal: AbortSignal) => Promise<void>;

interface Turn {
  thinking?: string;
  calls?: { name: string; input: object }[];
  /** `wasRefused` tells whether the last turn's call was denied. */
  answer?(wasRefused: boolean): string;
}

export function scriptedModel(turns: Turn[], pace: TypingSpeed): Model {
  return {
    async reply({ messages }, { signal, onDraft }) {
      const position = messages.filter(isReply).length;
      const turn = turns[position];
      if (!turn) throw new ModelError("rejected", "The demo's script has no more replies.");
      const { thinking = "", calls = [] } = turn;
      const text = turn.answer?.(messages.slice(messages.findLastIndex(isReply)).some(hasFailedCall)) ?? "";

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
        ...calls.map((call, index) => ({ type: "tool_use", id: `call_${position}_${index}`, ...call })),
      ];
      return { content, stop: calls.length > 0 ? "tool_use" : "end_turn", usage: NO_TOKENS };
    },
  };
}

const isReply = ({ role }: Message) => role === "assistant";

const hasFailedCall = (message: Message) =>
  message.role === "user" && message.content.some((block) => block.type === "tool_result" && block.is_error);

const call = (name: string, input: object) => ({ name, input });

const step = (number: number, stage: string, confidence: number, thought: string, restsOn: object) =>
  call("chain_of_thought_step", {
    step_number: number,
    total_steps: 3,
    next_step_needed: number < 3,
    reasoning_stage: stage,
    confidence,
    thought,
    ...restsOn,
  });

export const TURNS: Turn[] = [
  {
    thinking: "Latency first, and what was deployed. Neither needs the other, so both at once.",
    calls: [call("query_metrics", { service: "checkout" }), call("list_deploys", { since: "01:00" })],
  },
  {
    thinking: "Still slow after the rollback, so the pool may not have been rebuilt.",
    calls: [call("inspect_pool", { host: "checkout-1" })],
  },
  {
    calls: [
      step(1, "Research", 0.9, "Slow since 02:05, after a deploy", { evidence: ["[T1]", "[T2]"] }),
      step(2, "Analysis", 0.7, "The old pool is still live", { evidence: ["[T3]"] }),
      step(3, "Conclusion", 0.7, "A pool restart will fix it", { dependencies: [1, 2] }),
    ],
  },
  {
    thinking: "A restart drops open connections, so someone has to agree to it.",
    calls: [call("restart_pool", { host: "checkout-1" })],
  },
  {
    thinking: "Then T3 says little about customers. Check a main host, and what it is waiting for.",
    calls: [call("inspect_pool", { host: "checkout-2" }), call("list_locks", { database: "orders" })],
  },
  {
    calls: [
      step(2, "Analysis", 0.9, "The main pool is full size, but blocked", { evidence: ["[T5]"] }),
      step(3, "Conclusion", 0.9, "A backfill job's lock is the cause", { evidence: ["[T6]"], dependencies: [1, 2] }),
    ],
  },
  {
    thinking: "A restart would not have helped. Pausing the job frees the table.",
    calls: [call("pause_job", { job: "backfill-tax" })],
  },
  {
    answer: (wasRefused) =>
      `It is not the pool [S2]. **The backfill-tax job locked the orders table at 02:05** [T6], when latency rose [T1]. ${
        wasRefused ? "Pausing it was denied, so nothing has changed. I still advise it [S3]." : "I paused it [T7]."
      }`,
  },
];
