import fc from "fast-check";
import { expect, test } from "vitest";
import { fold } from "../../src/agent/fold/index.js";
import { flatten } from "../../src/agent/fold/inheritance.js";
import { next } from "../../src/agent/next.js";
import { ThreadState } from "../../src/agent/state.js";
import { type Entry, FORMAT_VERSION, type ThreadEvent } from "../../src/domain/events.js";
import { isSummary, type ReplyBlock } from "../../src/domain/model.js";
import { toApiMessages } from "../../src/models/claude/request.js";
import { type Body, offeredTools } from "../fakes/claude/wire.js";
import { requestFault, signatureFor } from "../fakes/claude.js";
import { ANA, finished, message, replied } from "../support/events.js";

const STOPS = [
  ...["end_turn", "stop_sequence", "max_tokens", "pause_turn", "compaction", "server_timeout", "refusal"],
  ...["schema_enforcement_failed", "model_context_window_exceeded", "a_future_reason"],
];
const BLOCKS = ["thinking", "text", "tool_use", "server_tool_use", "compaction"] as const;
const PLACE = { channel: { platform: "test", workspace: "W", id: "C" }, thread: "2" };
const PICTURE = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } } as const;

/** A thread, and the requests that were made of it. Any of them may be answered, however stale. */
class Thread {
  state = new ThreadState();
  entries: Entry[] = [];
  requests: { saw: number; body: Body }[] = [];
  /** What the latest kept reply saw. */
  seen?: Body;

  get body(): Body {
    const { transcript, clock } = this.state;
    const { system, tools = [] } = transcript.frozen ?? {};
    return JSON.parse(JSON.stringify({ system, tools, messages: toApiMessages(transcript.messages(clock), tools) }));
  }

  log(event: ThreadEvent): void {
    const { state } = this;
    const { frozen } = state.transcript;
    const kept = () => state.transcript.messages(state.clock).filter(({ role }) => role === "assistant").length;
    const keptBefore = kept();
    const entry = { ...event, v: FORMAT_VERSION, at: state.clock };
    this.entries.push(entry);
    fold(state, entry);
    if (state.transcript.frozen !== frozen) {
      expect(!frozen || ["healed", "media_removed", "reasoning_refused", "replied"].includes(event.type)).toBe(true);
      this.seen = undefined;
    } else if (event.type === "replied" && kept() > keptBefore) {
      const request = this.requests.find(({ saw }) => saw === event.saw)?.body;
      // The next request starts at a summary, so only the prompt must be as it was.
      this.seen = request && event.content.some(isSummary) ? { ...request, messages: [] } : request;
    }
    if (next(state, 0).do !== "call model") return;
    const { body } = this;
    expect(requestFault(body)).toBeUndefined();
    if (this.seen) expect({ ...body, messages: body.messages.slice(0, this.seen.messages.length) }).toEqual(this.seen);
    if (state.transcript.frozen) this.requests.push({ saw: state.clock, body });
  }

  /** Carries on in a new thread, which has all but the last `dropped` events of this one as its past. */
  branch(origin: "fork" | "import", dropped: number): void {
    const past = flatten(this.entries).slice(0, Math.max(0, this.state.clock - dropped));
    const entry: Entry = { type: "inherited", origin, by: ANA, place: PLACE, entries: past, v: FORMAT_VERSION, at: 0 };
    const seen = origin === "fork" && dropped === 0 ? this.seen : undefined;
    Object.assign(this, { state: new ThreadState(), entries: [entry], requests: [], seen });
    fold(this.state, entry);
    expect(next(this.state, 0)).toEqual({ do: "rest" });
    expect(this.state.timeline.items.filter(({ isInherited }) => !isInherited)).toEqual([]);
  }

  reply(age: number, stop: string, types: (typeof BLOCKS)[number][]): void {
    const request = this.requests.at(-1 - age);
    if (!request) return;
    const content = types.map((type, index): ReplyBlock => {
      const id = `${type}_${this.state.clock}_${index}`;
      if (type === "thinking")
        return { type, thinking: id, signature: signatureFor(request.body, id, types.includes("compaction")) };
      if (type === "compaction") return { type, content: id };
      return type === "text" ? { type, text: id } : { type, id, name: index === 1 ? "think" : "a", input: {} };
    });
    const traits = content.flatMap(({ type, name }) => (type === "tool_use" ? { unnumbered: name === "think" } : []));
    this.log({ ...replied(request.saw, content, stop), traits });
  }

  call(pick: number): number {
    const { openCalls } = this.state;
    return openCalls[pick % openCalls.length]?.index ?? pick;
  }
}

type Move = (thread: Thread) => void;

/** Prints as its name and choices, so that a counterexample can be read. */
function move<Choices>(weight: number, name: string, choices: fc.Arbitrary<Choices>, make: (choices: Choices) => Move) {
  const named = (chosen: Choices) => Object.assign(make(chosen), { toString: () => name + JSON.stringify(chosen) });
  return { weight, arbitrary: choices.map<Move>(named) };
}

const pick = fc.nat(3);
const names = fc.subarray(["a", "b", "c"]);
const maybe = <Value>(...values: Value[]) => fc.constantFrom(undefined, ...values);

const moves = fc.oneof(
  move(5, "message", fc.tuple(fc.constantFrom("Why?", "", "torn \uD83D"), pick), ([text, history]) => (thread) => {
    thread.log(message(`m${thread.state.clock}`, text, { hasHistory: history === 0 }));
  }),
  move(3, "edited", pick, (which) => (thread) => {
    const { messages, clock } = thread.state;
    thread.log({ type: "edited", message: messages.at(-which)?.id ?? "m0", text: `Edit ${clock}.`, editedAt: clock });
  }),
  move(5, "gathered", pick, (which) => (thread) => {
    const { ungathered } = thread.state;
    const id = ungathered[which % ungathered.length]?.id ?? "m0";
    const before = [{ type: "text", text: "Earlier." } as const];
    thread.log({ type: "gathered", message: id, before, after: [PICTURE], heard: [], problems: ["Too big."] });
  }),
  move(
    5,
    "briefed",
    fc.record({
      names,
      removed: names,
      instructions: maybe("", "Be brief."),
      text: maybe("It is noon."),
      last: fc.nat(9),
    }),
    ({ names, last, ...rest }) =>
      (thread) => {
        const description = `As of ${thread.state.clock}.`;
        const added = names.map((name) => ({ name, description, input_schema: { type: "object" } }));
        thread.log({ type: "briefed", system: "Help.", added, isLastTurn: last === 0, ...rest });
      },
  ),
  move(
    14,
    "replied",
    fc.tuple(
      fc.constantFrom(0, 0, 0, 1, 2, 5),
      fc.oneof(fc.constant("tool_use"), fc.constantFrom(...STOPS)),
      fc.array(fc.constantFrom(...BLOCKS, "thinking", "text", "tool_use"), { maxLength: 4 }),
    ),
    (choices) => (thread) => thread.reply(...choices),
  ),
  move(8, "finished", pick, (which) => (thread) => thread.log(finished(thread.call(which), "12", [PICTURE]))),
  move(1, "started", pick, (which) => (thread) => {
    thread.log({ type: "call_started", call: thread.call(which), readOnly: false });
  }),
  move(1, "asked", pick, (which) => (thread) => {
    thread.log({ type: "approval_asked", call: thread.call(which), expiresAt: 40 });
  }),
  move(1, "decided", fc.tuple(pick, fc.constantFrom("approved", "denied")), ([which, decision]) => (thread) => {
    thread.log({ type: "decided", call: thread.call(which), decision, by: ANA });
  }),
  move(1, "stopped", pick, () => (thread) => thread.log({ type: "stopped", by: ANA })),
  move(1, "halted", fc.boolean(), (canResume) => (thread) => {
    thread.log({ type: "halted", cause: "failure", text: "Down.", canResume });
  }),
  move(2, "resumed", pick, () => (thread) => {
    thread.log({ type: "resumed", halt: thread.state.run?.halt?.id ?? 0, by: ANA });
  }),
  move(1, "healed", fc.constantFrom("stale_thinking", "bad_media", "too_long"), (fault) => (thread) => {
    thread.log({ type: "healed", fault });
  }),
  move(1, "media_removed", fc.subarray([0, 1, 2]), (positions) => (thread) => {
    thread.log({ type: "media_removed", positions, reason: "Too big." });
  }),
  move(1, "reasoning_refused", pick, () => (thread) => thread.log({ type: "reasoning_refused" })),
  move(2, "disputed", fc.constantFrom("T1", "T2", "S1"), (target) => (thread) => {
    thread.log({ type: "disputed", target, by: ANA, reason: "Staging.", place: PLACE, verbosity: "steps" });
  }),
  move(1, "board_asked", pick, () => (thread) => thread.log({ type: "board_asked", place: PLACE })),
  move(
    1,
    "inherited",
    fc.tuple(fc.constantFrom("fork", "import"), fc.constantFrom(0, 0, 1, 3)),
    (choices) => (thread) => thread.branch(...choices),
  ),
);

test("any order of events gives a request that Claude accepts, and never changes what a kept reply saw", () => {
  let withHistory = 0;
  const property = fc.property(fc.array(moves, { maxLength: 60, size: "max" }), (sequence) => {
    const thread = new Thread();
    for (const play of sequence) {
      play(thread);
      if (thread.requests.at(-1)?.saw !== thread.state.clock) continue;
      if (thread.seen) withHistory++;
      // A turn that paused inside a server tool goes back as it is, so changes wait for the turn after.
      const { body, state } = thread;
      if (JSON.stringify(body.messages.findLast(({ role }) => role === "assistant") ?? "").includes("server_"))
        continue;
      expect(new Set(offeredTools(body))).toEqual(new Set(state.transcript.offered.values()));
    }
  });
  fc.assert(property, { seed: 20261225, numRuns: 400 });
  expect(withHistory).toBeGreaterThan(500);
});
