import type { Part } from "../../domain/content.js";
import type { EntryOf } from "../../domain/events.js";
import type { ThreadState } from "../state.js";
import { expectThought } from "./runs.js";

// Which models work on a thread.

/** Once there has been a second model, every answer names its own. */
export function noteModel({ models, timeline }: ThreadState, model: string): void {
  if (models.has(model) || models.add(model).size !== 2) return;
  for (const item of timeline.items) if (item.kind === "answer") timeline.touch(item.id);
}

export function onModelChosen(state: ThreadState, { model }: EntryOf<"model_chosen">): void {
  state.chosenModel = model;
  if (state.run) state.run.fallback = undefined;
}

export function onFellBack(state: ThreadState, { run: id, from, to, why }: EntryOf<"fell_back">): void {
  const run = state.activeRun;
  if (run?.id !== id) return;
  run.fallback = to;
  noteModel(state, from);
  const parts: Part[] = [
    { type: "text", text: `🔀 ${from} is not answering, so ${to} is finishing this run.` },
    { type: "footer", text: why },
  ];
  state.timeline.show(`fallback:${state.clock}`, run.place, { kind: "notice", parts });
  expectThought(state);
}
