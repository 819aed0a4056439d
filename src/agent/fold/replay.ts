// A workflow's run opens with its saved calls. No reply asked for them, so their results reach the model as plain input.

import { isDeepStrictEqual } from "node:util";
import type { Outcome, Replay } from "../../domain/events.js";
import { mapStrings } from "../../util/json.js";
import { objectionLine, objectionsTo } from "../basis.js";
import { type Call, mayReadAnyResult, type Run, resultsRead } from "../run.js";
import type { ThreadState } from "../state.js";
import {
  carriedObjection,
  lastResult,
  newResult,
  notice,
  outcomeBlocks,
  READ_A_FAILED_CALL,
  REPLAY_DISPUTED,
  REPLAY_HISTORY,
  replayTask,
  savedMessage,
  textBlock,
} from "../wording.js";

export function startReplay(state: ThreadState, run: Run, replay: Replay): void {
  run.replay = replay;
  state.turnCalls = replay.calls.map(({ name, input, traits = {} }) =>
    state.addCall(run, { id: "saved", name, input, traits, isSaved: true }),
  );
  // Whoever saved or ran it was shown these arguments, so a URL in them counts as given by a person.
  state.humanText.push(...replay.calls.map(({ input }) => JSON.stringify(input) ?? ""));

  const { name, history = [], problems } = replay;
  const objections = objectionsTo(replay);
  state.humanText.push(...history.map(({ text }) => text), ...objections.map(({ reason }) => reason));

  const explained = (texts: string[], explanation: string) =>
    texts.length > 0 ? [...texts.map(textBlock), notice(explanation)] : [];
  const disputes = objections.map((objection) => carriedObjection(objection, `the saved run ${name}`));
  const blocks = [
    notice(replayTask(replay)),
    ...explained(history.map(savedMessage), REPLAY_HISTORY),
    ...explained(disputes, REPLAY_DISPUTED),
  ];
  state.transcript.add({ readyAt: state.clock, blocks });

  const warnings = [...objections.map(objectionLine), ...problems.map((problem) => `⚠️ ${problem}`)];
  if (warnings.length === 0) return;
  const parts = warnings.map((text) => ({ type: "text", text }) as const);
  state.timeline.show(`changed:${state.clock}`, run.place, { kind: "notice", parts });
}

export function reportSavedCall(state: ThreadState, call: Call, outcome: Outcome): void {
  state.transcript.validFrom = state.clock;
  state.transcript.add({ readyAt: state.clock, blocks: comparison(call, outcome, call.label) });
}

export const plannedAs = ({ run, index, isSaved }: Call) =>
  isSaved ? run.replay?.calls[index - (run.calls[0]?.index ?? 0)] : undefined;

/** A saved call's new result beside its last one. */
export function comparison(call: Call, outcome: Outcome, label?: string) {
  const { name, input, run } = call;
  const isUnsound = outcome.status === "ok" && withoutResult(run.calls).includes(call);
  const before = plannedAs(call)?.before;
  return [
    textBlock(newResult(isUnsound ? READ_A_FAILED_CALL : outcome.status, name, input)),
    ...outcomeBlocks(label, outcome),
    ...(before ? [textBlock(lastResult(name, before))] : []),
  ];
}

/** The calls that failed, and the scripts that read one of them, since a script can turn an error into a number. */
export function withoutResult(calls: Call[]): Call[] {
  const missing: Call[] = [];
  for (const call of calls)
    if (call.outcome?.status !== "ok" || missing.some((earlier) => reads(call, earlier))) missing.push(call);
  return missing;
}

const reads = (call: Call, { label = "" }: Call) =>
  call.isSaved === true && (mayReadAnyResult(call) || resultsRead(call).includes(label));

/** Judged by the tools' results, and never by what the model says of them. */
export function replayStatus({ calls }: Run): { status: "complete" | "partial" | "failed"; missing: Call[] } {
  const saved = calls.filter(({ isSaved }) => isSaved);
  const judged = saved.length > 0 ? saved : calls.filter(({ label }) => label);
  const missing = notMadeGood(withoutResult(judged), calls);
  return { status: missing.length === 0 ? "complete" : missing.length < judged.length ? "partial" : "failed", missing };
}

/** Leaves out each call that the model made again with success. Other arguments would ask another question. */
function notMadeGood(missing: Call[], calls: Call[]): Call[] {
  const newLabels = new Map<string | undefined, string | undefined>();
  const withNewLabels = (text: string) => text.replace(/\bT\d+\b/g, (label) => newLabels.get(label) ?? label);
  const left: Call[] = [];
  for (const call of missing) {
    // A script's second try must read the second tries of the calls that it read.
    const input = call.traits.readsResults ? mapStrings(call.input, withNewLabels) : call.input;
    const retry = calls.find(
      (later) =>
        later.index > call.index &&
        !later.isSaved &&
        later.name === call.name &&
        later.outcome?.status === "ok" &&
        isDeepStrictEqual(later.input, input),
    );
    if (retry && !left.some((earlier) => reads(call, earlier))) newLabels.set(call.label, retry.label);
    else left.push(call);
  }
  return left;
}
