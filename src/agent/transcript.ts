// The conversation as Claude sees it. What a stored reply saw never changes, unless the transcript is repaired.

import type { BriefedEvent } from "../domain/events.js";
import type { MediaBlock, Message, PromptChange, ReplyBlock, TextBlock, ToolResultBlock } from "../domain/model.js";
import type { ToolSpec } from "../domain/tool.js";
import { withoutCalls } from "./repair.js";
import type { Ask } from "./run.js";
import { changedInstructions, DECLINED_MESSAGE, DECLINED_RESULT, notice, withInstructions } from "./wording.js";

/** Input that no kept reply has seen yet. */
interface Pending {
  /** The clock at which it became complete. Infinity while a message waits for its history or attachments. */
  readyAt: number;
  blocks: (TextBlock | MediaBlock)[];
  id?: string;
  /** For an edit, the id of its message. */
  follows?: string;
  ask?: Ask;
  briefing?: BriefedEvent;
}

export class Transcript {
  /** The prompt as frozen at the thread's start. */
  frozen?: { base: string; system: string; tools: ToolSpec[] };
  /** The tools and instructions in force, pending changes included. */
  readonly offered = new Map<string, ToolSpec>();
  instructions = "";
  /** A reply to a request from before this clock answers a conversation that has since moved on. */
  validFrom = 0;

  #settled: Message[] = [];
  #settledTools = new Set<string>();
  #results: (ToolResultBlock | undefined)[] = [];
  #pending: Pending[] = [];

  add(pending: Pending): void {
    this.#pending.push(pending);
  }

  complete(id: string, clock: number, before: Pending["blocks"], after: Pending["blocks"]): void {
    const pending = this.#pending.find((candidate) => candidate.id === id);
    if (pending) Object.assign(pending, { readyAt: clock, blocks: [...before, ...pending.blocks, ...after] });
    for (const edit of this.#pending) if (edit.follows === id) edit.readyAt = clock;
  }

  /** Whether this message still waits for its history or attachments. */
  isWaiting(id: string): boolean {
    return this.#pending.some((pending) => pending.id === id && pending.readyAt === Number.POSITIVE_INFINITY);
  }

  brief(briefing: BriefedEvent, clock: number): void {
    for (const name of briefing.removed) this.offered.delete(name);
    for (const spec of briefing.added) this.offered.set(spec.name, spec);
    this.instructions = briefing.instructions ?? this.instructions;
    if (this.frozen) this.add({ readyAt: clock, blocks: [], briefing });
    else this.#freeze(briefing.system ?? "", clock);
  }

  /** Records the result of the latest reply's call at this position. */
  answerCall(position: number, result: ToolResultBlock, clock: number): void {
    this.#results[position] = result;
    this.validFrom = clock;
  }

  get unseenAsks(): Ask[] {
    return this.#pending.flatMap(({ ask }) => ask ?? []);
  }

  /** Keeps what was asked, but no longer as something to act on. */
  forgetAsks(): void {
    for (const pending of this.#pending) pending.ask = undefined;
  }

  /** Replaces the new messages and results of a refused request with a notice. */
  withdraw(saw: number): void {
    const message = notice(DECLINED_MESSAGE);
    const result = notice(DECLINED_RESULT);
    for (const pending of this.#ready(saw))
      if (pending.ask) Object.assign(pending, { ask: undefined, blocks: [message] });
    this.#results = this.#results.map((block) => block && { ...block, content: [result] });
  }

  /** Makes the next briefing freeze a new prompt. Call it only when the conversation holds no thinking. */
  forgetPrompt(): void {
    this.frozen = undefined;
    this.offered.clear();
    this.instructions = "";
  }

  /** The messages of a request made at this clock. */
  messages(clock: number): Message[] {
    return [...this.#settled, ...this.#newMessages(this.#ready(clock))];
  }

  /** Adds a reply, after the pending input that it saw. That input can no longer change. */
  settle(saw: number, content: ReplyBlock[], clock: number): void {
    const seen = this.#ready(saw);
    for (const message of this.#newMessages(seen)) {
      this.#settled.push(message);
      if (message.role !== "system") continue;
      for (const name of message.change.removed) this.#settledTools.delete(name);
      for (const { name } of message.change.added) this.#settledTools.add(name);
    }
    this.#settled.push({ role: "assistant", content });
    this.#pending = this.#pending.filter((pending) => !seen.includes(pending));
    this.#results = [];
    this.validFrom = clock;
  }

  /** Replaces the conversation. That invalidates its thinking anyway, so the prompt is frozen anew with all its changes. */
  rewrite(change: (messages: Message[]) => Message[], clock: number): void {
    const ready = this.#ready(clock);
    this.#settled = change(this.messages(clock).filter(({ role }) => role !== "system"));
    this.#pending = this.#pending.filter((pending) => !ready.includes(pending) && !pending.briefing);
    this.#results = [];
    if (this.frozen) this.#freeze(this.frozen.base, clock);
  }

  /**
   * Takes these calls and their results out, and has the next briefing freeze a new prompt. Unlike a rewrite, it leaves
   * new questions pending, so that `withdraw` can still take them out if the model declines again.
   */
  removeCalls(ids: ReadonlySet<unknown>, clock: number): void {
    this.#settled = withoutCalls(this.#settled, ids);
    this.#results = this.#results.filter((result) => !ids.has(result?.tool_use_id));
    this.#pending = this.#pending.filter(({ briefing }) => !briefing);
    this.validFrom = clock;
    this.forgetPrompt();
  }

  #freeze(base: string, clock: number): void {
    this.frozen = { base, system: withInstructions(base, this.instructions), tools: [...this.offered.values()] };
    this.#settledTools = new Set(this.offered.keys());
    this.validFrom = clock;
  }

  #ready(clock: number): Pending[] {
    // A turn that paused inside a server tool must go back with nothing after it.
    const last = this.#settled.at(-1);
    if (last?.role === "assistant" && last.content.at(-1)?.type === "server_tool_use") return [];
    return this.#pending.filter(({ readyAt }) => readyAt <= clock);
  }

  #newMessages(ready: Pending[]): Message[] {
    const content = [...this.#results.flatMap((result) => result ?? []), ...ready.flatMap(({ blocks }) => blocks)];
    const user: Message[] = content.length ? [{ role: "user", content }] : [];
    const change = this.#change(ready.flatMap(({ briefing }) => briefing ?? []));
    return change ? [...user, { role: "system", change }] : user;
  }

  #change(briefings: BriefedEvent[]): PromptChange | undefined {
    const latest = new Map<string, ToolSpec | undefined>();
    for (const { added, removed } of briefings) {
      for (const name of removed) latest.set(name, undefined);
      for (const spec of added) latest.set(spec.name, spec);
    }
    const added = [...latest.values()].flatMap((spec) => spec ?? []);
    const removed = [...latest.keys()].filter((name) => !latest.get(name) && this.#settledTools.has(name));
    const instructions = briefings.findLast((briefing) => briefing.instructions !== undefined)?.instructions;
    if (instructions !== undefined) return { added, removed, text: changedInstructions(instructions) };
    return added.length || removed.length ? { added, removed } : undefined;
  }
}
