// Turns what a thread did into a workflow.

import { plannedAs } from "../../agent/fold/replay.js";
import {
  type Call,
  mayReadAnyResult,
  referringArgument,
  resultsNamed,
  resultsRead,
  withLabels,
} from "../../agent/run.js";
import type { ThreadState } from "../../agent/state.js";
import type { Arguments } from "../../domain/events.js";
import type { Tool } from "../../domain/tool.js";
import { digest } from "../../util/digest.js";
import { UserError } from "../../util/errors.js";
import { mapStrings } from "../../util/json.js";
import { type AskedQuestion, driftOf } from "./moving-dates.js";
import { withoutChanges } from "./overrides.js";
import { digestOfResults, schemaDigest } from "./replay.js";
import type { Workflow } from "./workflow.js";

const MAX_CALLS = 30;
/** These tools only do housekeeping within one thread, so their calls are not saved. */
const NOT_WORTH_REPEATING = new Set(["find_tools", "read_result", "remember", "list_workflows", "run_workflow"]);

interface SavedWork
  extends Required<Pick<Workflow, "question" | "calls" | "writes" | "redone" | "last" | "seen" | "savedAt">> {
  /** The calls that are not repeated, each with the reason. */
  leftOut: string[];
}

interface SaveOptions {
  tools: ReadonlyMap<string, Tool>;
  timezone: string;
  mask(text: string): string;
}

export function extractWork(state: ThreadState, { tools, timezone, mask }: SaveOptions): SavedWork {
  const questions = questionsToSave(state);
  const savedAt = questions[0]?.at ?? 0;
  const question = questions.flatMap(({ text }) => text || []).join("\n\n");
  const made = [...state.labelled.values()].filter(
    ({ name, run, isGiven }) => run.startedAt >= savedAt && !isGiven && !NOT_WORTH_REPEATING.has(name),
  );

  const work: SavedWork = { question, savedAt, calls: [], writes: [], redone: [], last: [], seen: "", leftOut: [] };
  const newLabels = new Map<string, string>();
  const positions = new Map<string, number>();
  const outcomes = [];
  for (const call of made) {
    const { name, label = "", outcome, started, run } = call;
    const hasShifted = label !== `T${work.calls.length + 1}`;
    const unmasked = renumbered(call, newLabels, hasShifted);
    const input = mapStrings(unmasked, mask);
    if (outcome?.status !== "ok") work.leftOut.push(`${label} (did not succeed)`);
    else if (state.chain.callObjections.has(label)) work.leftOut.push(`${label} (disputed)`);
    else if (input === undefined) work.leftOut.push(`${label} (may read a result that is not repeated)`);
    else if (!started?.readOnly) work.writes.push({ name, input });
    else if (JSON.stringify(input) !== JSON.stringify(unmasked)) work.leftOut.push(`${label} (holds a secret)`);
    else if (holdsCopiedData(call) && work.calls.length > 0) work.redone.push({ name, input });
    // It read a file that the thread wrote. A replay does not write that again, so it would hold old data.
    else if (resultsRead(call).some((source) => !newLabels.has(source))) work.redone.push({ name, input });
    else {
      const key = digest(JSON.stringify([name, input]));
      const position = positions.get(key) ?? work.calls.length;
      positions.set(key, position);
      newLabels.set(label, `T${position + 1}`);
      const saved = plannedAs(call)?.template ?? input;
      const drift = driftOf(
        saved,
        questions.filter(({ at }) => at <= (run.endedAt ?? at)),
        timezone,
      );
      work.calls[position] = { name, input: saved, schema: schemaDigest(tools.get(name)), drift };
      work.last[position] = { input, text: outcome.text, at: run.startedAt };
      outcomes[position] = outcome;
    }
  }
  if (work.calls.length > MAX_CALLS) {
    throw new UserError(
      `A saved run can repeat ${MAX_CALLS} calls, and this thread made ${work.calls.length}. Ask for just the part you want in a new thread, and save that.`,
    );
  }
  return { ...work, seen: digestOfResults(outcomes) };
}

/** A DM covers many subjects, so only the questions of its latest run are saved. */
function questionsToSave({ messages, runs, place }: ThreadState): AskedQuestion[] {
  const all = messages.map(({ text, at, replay }) => ({ text: replay ? withoutChanges(text) : text, at }));
  const latest = runs.findLast((run) => run.calls.some(({ label }) => label)) ?? runs.at(-1);
  if (!place?.channel.isDirect || !latest) return all;
  const opening = all.findLast(({ at }) => at <= latest.startedAt)?.at ?? 0;
  return all.filter(({ at }) => at >= opening && at <= (latest.endedAt ?? at));
}

/** Whether the model copied numbers from earlier results into the call. Replaying it would present old data as new. */
function holdsCopiedData(call: Call): boolean {
  const referring = referringArgument(call);
  if (referring?.form === "script") return !/\b(?:result|readFile|listFiles)\b/.test(referring.text);
  if (referring?.form === "query") return !/\bfrom\b/i.test(referring.text) || /\bvalues\s*\(/i.test(referring.text);
  return call.name === "chart" && !referring;
}

/**
 * Saved calls get new labels, so this updates those in a call's input. Returns undefined if it may read an unsaved
 * result.
 */
function renumbered(call: Call, newLabels: Map<string, string>, hasShifted: boolean): Arguments | undefined {
  if (hasShifted && mayReadAnyResult(call)) return undefined;
  const named = resultsNamed(call);
  // A query may use t1 as an alias, which stays as it is.
  const isQuery = referringArgument(call)?.form === "query";
  const aliases = isQuery ? named.filter((label) => !resultsRead(call).includes(label)) : [];
  const changes = new Map<string, string>();
  for (const label of named.filter((name) => !aliases.includes(name))) {
    const newLabel = newLabels.get(label);
    if (!newLabel || aliases.includes(newLabel)) return undefined;
    changes.set(label, newLabel);
  }
  return withLabels(call, changes);
}
