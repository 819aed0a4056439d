// Reasoning steps, and the answers that rest on them.

import type { EntryOf, FigureMark } from "../../domain/events.js";
import type { ChainChange } from "../../domain/findings.js";
import { stepLabel } from "../../domain/labels.js";
import { checkCitations, flawOf } from "../citations.js";
import type { Call, Dispute, Rework, Run } from "../run.js";
import type { ThreadState } from "../state.js";

export function changeChain(state: ThreadState, call: Call, change: ChainChange): void {
  const label = change.type === "step" ? stepLabel(change.finding.step_number) : undefined;
  const revised = label && state.chain.step(label) ? label : undefined;
  const stale = state.chain.apply(change);
  if (label) redraw(state, revised ? [revised, ...stale] : [], revised);
  else redraw(state, [...state.timeline.stepCalls.keys()]);
  if (label) state.timeline.stepCalls.set(label, call);
  else state.timeline.stepCalls.clear();
}

export function onBoardAsked(state: ThreadState, { place }: EntryOf<"board_asked">): void {
  state.place ??= place;
  // There is one board, so asking again moves it to the end of the thread.
  state.timeline.touch(state.timeline.boardId);
  state.timeline.boardId = `board:${state.clock}`;
  state.timeline.show(state.timeline.boardId, place, { kind: "board" });
}

export function showAnswer(state: ThreadState, run: Run, text: string, marks: FigureMark[]): void {
  const unseen = state.transcript.unseenAsks;
  const answered = [...state.openDisputes].filter(([ask]) => !unseen.includes(ask));
  for (const [ask] of answered) state.openDisputes.delete(ask);
  const reworks = answered
    .map(([, dispute]) => reworkAfter(state, dispute))
    .filter(({ dispute, steps }) => !dispute.wasStopped || steps.some(({ before, after }) => after !== before));
  state.timeline.show(`answer:${state.clock}`, run.place, {
    kind: "answer",
    run,
    text,
    citations: checkCitations(state, text),
    marks,
    reworks,
  });
}

function reworkAfter(state: ThreadState, dispute: Dispute): Rework {
  const steps = [...dispute.findings].map(([label, before]) => ({
    label,
    before,
    after: state.chain.step(label)?.current,
    flaw: flawOf(state, label),
  }));
  return { dispute, steps, newCalls: [...state.labelled.keys()].slice(dispute.callsBefore) };
}

export function touchLabels({ timeline, labelled }: ThreadState, labels: string[]): void {
  timeline.touch(timeline.boardId);
  for (const call of labels.flatMap((label) => labelled.get(label) ?? timeline.stepCalls.get(label) ?? []))
    timeline.touch(`${call.approval ? "approval" : "call"}:${call.index}`);
}

/** Redraws whatever shows these labels. An answer that cited one stays marked, even if the step is revised later. */
export function redraw(state: ThreadState, labels: string[], revised?: string): void {
  touchLabels(state, labels);
  if (labels.length === 0) return;
  for (const item of state.timeline.items) {
    if (item.kind !== "answer") continue;
    for (const label of labels.filter((cited) => item.citations.has(cited) && !item.citations.get(cited))) {
      item.citations.set(
        label,
        label === revised ? "has been revised since" : (flawOf(state, label) ?? "has been replaced since"),
      );
      state.timeline.touch(item.id);
    }
  }
}
