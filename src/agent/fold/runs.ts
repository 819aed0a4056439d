import type { Entry, EntryOf, HaltedEvent } from "../../domain/events.js";
import type { Ask, Run } from "../run.js";
import type { ThreadState } from "../state.js";
import { notice } from "../wording.js";

export function newRun(id: number, ask: Ask, at: number): Run {
  const { author, place, verbosity, isLate } = ask;
  return {
    id,
    asker: author,
    asks: [ask],
    place,
    verbosity,
    status: "active",
    startedAt: at,
    isLate,
    isBriefed: false,
    isOnLastTurn: false,
    turns: 0,
    calls: [],
    usd: 0,
    unpricedTokens: 0,
    answerSoFar: "",
    emptyTurns: 0,
  };
}

export function openRun(state: ThreadState, ask: Ask, at: number): Run {
  // Its Retry or Continue button goes, now that the thread has moved on.
  if (state.run?.halt) state.timeline.touch(`halt:${state.run.halt.id}`);
  const run = newRun(state.clock, ask, at);
  // An alert that was held, or whose run ended before its first reply, is read in this one.
  for (const { trigger } of state.transcript.unseenAsks) if (trigger && trigger !== "challenge") run.joinedBy = trigger;
  state.runs.push(run);
  expectThought(state);
  return run;
}

/** Joins the run in flight, or starts one. */
export function joinOrStartRun(state: ThreadState, ask: Ask, at: number): void {
  state.place = ask.place;
  state.activeRun?.asks.push(ask);
  const run = state.activeRun ?? openRun(state, ask, at);
  run.isLate ||= ask.isLate;
}

export function endRun(state: ThreadState, run: Run, status: Run["status"], at: number): void {
  run.status = status;
  run.endedAt = at;
  for (const call of state.openCalls) state.timeline.touch(`approval:${call.index}`);
}

export function expectThought(state: ThreadState): void {
  state.timeline.draftId = `thought:${state.clock}`;
}

export function tellModel(state: ThreadState, text: string): void {
  state.transcript.add({ readyAt: state.clock, blocks: [notice(text)] });
}

export function onHalted(
  state: ThreadState,
  { at, cause, text, canResume }: Omit<Entry<HaltedEvent>, "type" | "v">,
): void {
  const run = state.activeRun;
  if (!run) return;
  run.halt = { type: "halted", id: state.clock, cause, text, canResume };
  endRun(state, run, "halted", at);
  state.timeline.show(`halt:${state.clock}`, run.place, { kind: "halt", run, halt: run.halt });
}

export function onResumed(state: ThreadState, { halt, by }: EntryOf<"resumed">): void {
  const { run } = state;
  if (run?.status !== "halted" || run.halt?.id !== halt || !run.halt.canResume) return;
  run.halt.resumedBy = by ?? null;
  if (by && run.halt.cause === "budget") run.usdAtContinue = run.usd;
  Object.assign(run, {
    status: "active",
    endedAt: undefined,
    emptyTurns: 0,
    fallback: undefined,
  } satisfies Partial<Run>);
  state.timeline.touch(`halt:${halt}`);
  expectThought(state);
}
