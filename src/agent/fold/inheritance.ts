// A fork or an import starts with another thread's past. None of it runs again, is posted again, or stays approved.

import type { Entry, EntryOf } from "../../domain/events.js";
import type { Message, ReplyBlock } from "../../domain/model.js";
import { withoutThinking } from "../repair.js";
import type { ThreadState } from "../state.js";
import { forkedBy, importedBy, importedSummary, REMINDERS_NOT_INHERITED, unfinishedIn } from "../wording.js";
import { finishCall } from "./calls.js";
import { endChallenge } from "./challenge.js";
import { endRun, tellModel } from "./runs.js";

/** Called once the inherited events have been folded. */
export function onInherited(state: ThreadState, { origin, by, place, at }: EntryOf<"inherited">): void {
  const { run, transcript } = state;
  endChallenge(state, "stopped", at);
  if (run?.status === "active") endRun(state, run, "stopped", at);
  if (run?.halt) run.halt.canResume = false;
  for (const call of state.openCalls) {
    finishCall(state, call, { status: call.started ? "unknown" : "skipped", text: unfinishedIn(origin) });
  }
  for (const { id } of state.ungathered.splice(0)) transcript.complete(id, state.clock, [], []);
  transcript.forgetAsks();
  state.openDisputes.clear();
  // They were said to another thread, perhaps by another clock, so they stop nothing that is asked here.
  state.stops.clear();
  for (const { replay } of state.runs) if (replay) replay.isAsSaved = false;
  for (const item of state.timeline.items) item.isInherited = true;
  state.place = place;
  state.inherited = {
    runs: state.runs.length,
    triggers: state.triggers.length,
    disputes: state.disputes.length,
    humanText: state.humanText.length,
    findings: new Set(state.chain.steps.map(({ current }) => current)),
  };
  if (state.reminders.size > 0) tellModel(state, REMINDERS_NOT_INHERITED);
  state.reminders.clear();
  state.help = undefined;

  if (origin === "fork") return tellModel(state, forkedBy(by.name));
  // A file can say anything, so its system prompt and tools are not taken over.
  transcript.rewrite((messages) => withoutThinking(messages.map(withPlainSummary)), state.clock);
  transcript.forgetPrompt();
  state.serverInstructionsTold.clear();
  tellModel(state, importedBy(by.name));
}

/** A compaction block carries data that only the API can check, and a bad one would have every request refused. */
function withPlainSummary(message: Message): Message {
  if (message.role !== "assistant") return message;
  const plain = (block: ReplyBlock) =>
    block.type === "compaction" ? { type: "text", text: importedSummary(block.content) } : block;
  return { ...message, content: message.content.map(plain) };
}

/** A log with what it inherited laid out in line, so that an event's position is its clock. */
export function flatten(entries: Entry[]): Entry[] {
  return entries.flatMap((entry) =>
    entry.type === "inherited" ? [...entry.entries, { ...entry, entries: [] }] : entry,
  );
}
