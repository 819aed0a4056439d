import { isDeepStrictEqual } from "node:util";
import type { Outcome } from "../domain/events.js";
import type { ToolContext } from "../domain/tool.js";
import { isRead, type Tool } from "../domain/tool.js";
import { holdsMask, MASK } from "../secrets/mask.js";
import { messageOf } from "../util/errors.js";
import { approvalNeeded, askApproval, asShown, meetsRules, refusalIn } from "./approval.js";
import { callIdOf, contextFor } from "./context.js";
import { type LoopDeps, logHeardStops, type Setup, whileActive } from "./deps.js";
import { type CallOptions, CallTree, InnerCalls, type RequestedRead } from "./inner-calls.js";
import type { Call } from "./run.js";
import { runTool, unknownOutcome } from "./run-tool.js";
import { SourceTracker } from "./sources.js";
import type { ThreadState } from "./state.js";
import { TimeLimit } from "./time-limit.js";

const RULES_CHANGED =
  "Not run: this channel's approval rules have become stricter since it was asked for. Call it again to ask anew.";
const HOLDS_A_MASK =
  `Not run: its input holds ${MASK}, which stands for a secret that you were not shown. Writing it would replace the ` +
  "real value. Change only the parts around it, or leave it out, or ask a person to make this change.";

export async function runCall(deps: LoopDeps, setup: Setup, call: Call): Promise<void> {
  const outcome = await whileActive(deps, call.run, (stopped) => executeCall(deps, setup, call, stopped));
  if (!outcome || deps.signal.aborted) return;
  await deps.log.append(`result:${call.index}`, { type: "call_finished", call: call.index, outcome });
}

/** Gives nothing when the call now waits for approval, or another worker has it. */
async function executeCall(
  deps: LoopDeps,
  setup: Setup,
  call: Call,
  stopped: AbortSignal,
): Promise<Outcome | undefined> {
  const { log } = deps;
  const tool = setup.tools.get(call.name);
  const isRepeatable = isRead(tool, call) || call.traits.unnumbered === true;
  if (call.started && !(call.started.readOnly && isRepeatable)) return unknownOutcome("The bot restarted while it ran");
  const excuse = reasonNotToRun(log.state, call, isRepeatable);
  if (excuse) return excuse;
  if (!tool) return { status: "error", text: missingTool(setup, call.name) };
  const restricted = await deps.whyRestricted?.(tool, call.run);
  if (restricted) return { status: "denied", text: `Not run. ${restricted}` };
  if (call.isSaved && !tool.readOnly)
    return { status: "error", text: `${call.name} may now write, so it was not repeated.` };
  if (call.isSaved && !isRead(tool, call))
    return { status: "error", text: "Not run: it would write a file, and a saved run only reads." };
  const timeLimit = () => new TimeLimit(tool, deps.limits.toolTimeoutMs, stopped);
  // A stop also interrupts the checks below, and is then the better reason to give.
  const refuse = async (text: string): Promise<Outcome> => {
    await logHeardStops(deps);
    return reasonNotToRun(log.state, call, isRepeatable) ?? { status: "error", text: deps.mask(text) };
  };
  const parsed = await inputFor(tool, call, timeLimit);
  if ("refusal" in parsed) return refuse(parsed.refusal);

  if (!isRepeatable && holdsMask(call.input)) return { status: "error", text: HOLDS_A_MASK };
  const problem = await deps.check?.(tool, parsed.input, call, setup).catch(messageOf);
  if (problem) return refuse(`Not run: ${problem}`);

  if (!call.approval && !call.started) {
    const gate = await approvalNeeded(deps, setup, call, tool, parsed.input, timeLimit());
    if (gate?.refusal) return refuse(gate.refusal);
    if (gate) return steeredAway(log.state) ?? askApproval(deps, setup, call, parsed.input, gate.reason);
  }
  if (!call.started && !meetsRules(setup, call)) return { status: "skipped", text: RULES_CHANGED };
  if (!call.started) {
    const isOurs = await log.append(`start:${call.index}`, {
      type: "call_started",
      call: call.index,
      readOnly: isRepeatable,
    });
    if (!isOurs) return undefined;
    if (!isRepeatable) await log.store.sync();
  }
  // Checked again, because a stop or a message may have arrived meanwhile. Nothing is awaited from here to the tool.
  await logHeardStops(deps);
  const lateExcuse = reasonNotToRun(log.state, call, isRepeatable);
  if (lateExcuse) return lateExcuse;
  return runChecked(deps, setup, call, tool, parsed.input, loggedUnder(deps, call, stopped));
}

/** The options of a call that is in the log, where its blobs and its inner calls are stored too. */
export const loggedUnder = (deps: LoopDeps, call: Call, stopped: AbortSignal): CallOptions => ({
  stopped,
  nesting: { tree: new CallTree(deps, call), depth: 0 },
  async keep(name, data) {
    const blob = `call-${call.index}-${name}`;
    await deps.log.store.putBlob(blob, data);
    return blob;
  },
});

/** Runs a call that has passed its checks. `input` is what the tool's schema made of the call's own. */
async function runChecked(
  deps: LoopDeps,
  setup: Setup,
  call: Call,
  tool: Tool,
  input: unknown,
  options: CallOptions & { callId?: string; narrow?(context: ToolContext): ToolContext },
): Promise<Outcome> {
  const { stopped, keep, callId = callIdOf(deps.log, call), narrow = (context) => context } = options;
  const sources = new SourceTracker(deps.log.state, call);
  const inner = new InnerCalls(deps, options, sources, (read, { id, ...rest }) =>
    runRead(deps, setup, call, read, { ...rest, id, callId: `${callId}>${id}` }),
  );
  const contextOf = (signal: AbortSignal, timer: TimeLimit): ToolContext => ({
    ...sources.track(narrow(contextFor(deps, setup, call, signal, timer))),
    callId,
    callTool: (name, given) => inner.call(String(name), given, timer),
  });
  const outcome = await runTool(tool, {
    input: call.input,
    stopped,
    limits: deps.limits,
    masks: deps.largeMasks,
    execute: (signal, timer) => deps.execute(tool, input, contextOf(signal, timer), call, setup),
    keep,
  });
  // A tool that was made in this same turn had no traits when its call was logged.
  if (tool.traits?.echoesInput && !call.traits.echoesInput) outcome.echoesInput = true;
  return { ...(await inner.finish(outcome)), ...sources.record(deps.mask) };
}

function reasonNotToRun(state: ThreadState, { run, approval }: Call, isRepeatable: boolean): Outcome | undefined {
  const refusal = approval && refusalIn(approval);
  if (refusal) return refusal;
  if (run.status !== "active") {
    return {
      status: "skipped",
      text: `Not run: ${run.stoppedBy ? `${run.stoppedBy.name} stopped the run` : "the run ended"}.`,
    };
  }
  return isRepeatable ? undefined : steeredAway(state);
}

function steeredAway({ transcript }: ThreadState): Outcome | undefined {
  const [steer] = transcript.unseenAsks;
  const what = steer?.trigger === "challenge" ? "the challenger objected" : `${steer?.author.name} wrote`;
  const advice = "Read that, and call it again if it is still right.";
  return steer && { status: "skipped", text: `Not run: ${what} before it started. ${advice}` };
}

function missingTool({ offered, switchedOff }: Setup, name: string): string {
  if (switchedOff.has(name)) return `${name} is switched off in this channel. Do without it, or say that you need it.`;
  return `There is no tool named ${name} now. Use one of: ${offered.map((spec) => spec.name).join(", ")}.`;
}

/** A refusal is worded for the model. */
const inputFor = (tool: Tool, call: Call, timeLimit: () => TimeLimit) =>
  parseInput(tool, call, timeLimit).catch((error) => ({
    refusal: `Not run, because checking its input failed: ${messageOf(error)}`,
  }));

async function parseInput(
  tool: Tool,
  { input, approval, largeInteger }: Call,
  timeLimit: () => TimeLimit,
): Promise<{ input: unknown } | { refusal: string }> {
  if (largeInteger) {
    return {
      refusal:
        `Not run: you wrote ${largeInteger} as a number, and a number that large would lose its last digits on the way. ` +
        "Call again with it as a string, in quotes. If the tool takes only a number there, say that it cannot be sent.",
    };
  }
  const parse = (value: unknown) => timeLimit().run((signal) => tool.parse(value, signal));
  const parsed = await parse(input);
  if ("problem" in parsed) return { refusal: `Bad arguments: ${parsed.problem}. Fix them and call again.` };
  if (!approval) return parsed;

  // A default may have changed since the request, through a reload or because it is computed, such as a new id.
  const isApproved = (candidate: { input: unknown }) => isDeepStrictEqual(asShown(candidate.input), approval.input);
  if (isApproved(parsed)) return parsed;
  const again = await parse(approval.input);
  if ("input" in again && isApproved(again)) return again;
  return { refusal: "Not run: the tool would now get other input than was approved. Call it again to ask anew." };
}

interface RunReadOptions extends Omit<CallOptions, "nesting"> {
  /** Tells this read from all others of its parent. */
  id: string;
  callId?: string;
  /** Without this, the calls that its tool makes are not logged either. */
  nesting?: CallOptions["nesting"];
}

/**
 * Runs a call that no reply asked for, on behalf of `parent`: one inside a script, or a watch's repeat. Nobody is there
 * to approve it, so anything but a read that needs no approval is denied, with the reason. It logs nothing.
 */
export async function runRead(
  deps: LoopDeps,
  setup: Setup,
  parent: Call,
  read: RequestedRead,
  options: RunReadOptions,
): Promise<Outcome> {
  const { id, stopped, keep, nesting = { tree: new CallTree(deps), depth: 0 } } = options;
  const { callId = `${callIdOf(deps.log, parent)}/${id}` } = options;
  const checked = await checkRead(deps, setup, parent, read, { id, stopped });
  if ("status" in checked) return checked;
  return runChecked(deps, setup, checked.call, checked.tool, checked.input, {
    stopped,
    keep,
    nesting,
    callId,
    narrow: onlyReading,
  });
}

/** The checks of `runRead`. Gives an outcome if the call may not run. */
export async function checkRead(
  deps: LoopDeps,
  setup: Setup,
  parent: Call,
  { name, input, largeInteger }: RequestedRead,
  { id, stopped }: Pick<RunReadOptions, "id" | "stopped">,
): Promise<Outcome | { call: Call; tool: Tool; input: unknown }> {
  const deny = (text: string): Outcome => ({ status: "denied", text: deps.mask(text) });
  const tool = setup.tools.get(name);
  if (!tool) return deny(missingTool(setup, name));
  const restricted = await deps.whyRestricted?.(tool, parent.run);
  if (restricted) return deny(restricted);
  const call: Call = { index: parent.index, id, name, input, largeInteger, traits: tool.traits ?? {}, run: parent.run };
  if (!isRead(tool, call) || call.traits.unnumbered)
    return deny(`${name} may change something, and only reads run here.`);
  const timeLimit = () => new TimeLimit(tool, deps.limits.toolTimeoutMs, stopped);
  const parsed = await inputFor(tool, call, timeLimit);
  if ("refusal" in parsed) return { status: "error", text: deps.mask(parsed.refusal) };
  const gate = await approvalNeeded(deps, setup, call, tool, parsed.input, timeLimit());
  if (gate)
    return deny(gate.refusal ?? `${name} needs approval with these arguments, and cannot ask for it from here.`);
  return { call, tool, input: parsed.input };
}

/** A tool that says it only reads may still try to write a file, or to ask the thread something. */
export function onlyReading(context: ToolContext): ToolContext {
  const refuse = () => Promise.reject(new Error("Files cannot be changed from here, where only reads run."));
  return {
    ...context,
    files: { ...context.files, write: refuse, delete: refuse },
    ask: async () => ({ action: "cancel" }),
  };
}
