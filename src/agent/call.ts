import { isDeepStrictEqual } from "node:util";
import type { Outcome } from "../domain/events.js";
import { isRead, type Tool } from "../domain/tool.js";
import { holdsMask, MASK } from "../secrets/mask.js";
import { messageOf } from "../util/errors.js";
import { toJson } from "../util/json.js";
import { contextFor } from "./context.js";
import { type LoopDeps, logHeardStops, type Setup, whileActive } from "./deps.js";
import type { Call } from "./run.js";
import { runTool, unknownOutcome } from "./run-tool.js";
import { SourceTracker } from "./sources.js";
import type { ThreadState } from "./state.js";
import { TimeLimit } from "./time-limit.js";

/** Arguments longer than this go to approvers as a file. */
const INLINE_ARGUMENTS = 1200;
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
  const parsed = await inputFor(tool, call, timeLimit).catch((error) => ({
    refusal: `Not run, because checking its input failed: ${messageOf(error)}`,
  }));
  if ("refusal" in parsed) return refuse(parsed.refusal);

  if (!isRepeatable && holdsMask(call.input)) return { status: "error", text: HOLDS_A_MASK };

  if (!call.approval && !call.started) {
    const gate = await approvalNeeded(deps, setup, call, tool, parsed.input, timeLimit());
    if (gate?.refusal) return refuse(gate.refusal);
    if (gate) return askApproval(deps, call, parsed.input, gate.reason);
  }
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
  const sources = new SourceTracker(log.state, call);
  const outcome = await runTool(tool, {
    input: call.input,
    stopped,
    limits: deps.limits,
    masks: deps.largeMasks,
    execute: (signal, timer) =>
      deps.execute(tool, parsed.input, sources.track(contextFor(deps, setup, call, signal, timer)), call, setup),
    keep: async (name, data) => {
      const blob = `call-${call.index}-${name}`;
      await log.store.putBlob(blob, data);
      return blob;
    },
  });
  return { ...outcome, ...sources.record(deps.mask) };
}

function reasonNotToRun(state: ThreadState, { run, approval }: Call, isRepeatable: boolean): Outcome | undefined {
  if (approval?.decision === "denied") {
    return { status: "denied", text: `Denied by ${approval.by?.name}. It did not run. Do not try it again unasked.` };
  }
  if (approval?.decision === "expired")
    return { status: "denied", text: "Nobody approved it in time, so it did not run." };
  if (run.status !== "active") {
    return {
      status: "skipped",
      text: `Not run: ${run.stoppedBy ? `${run.stoppedBy.name} stopped the run` : "the run ended"}.`,
    };
  }
  const [steer] = state.transcript.unseenAsks;
  if (!steer || isRepeatable || approval) return undefined;
  return {
    status: "skipped",
    text: `Not run: ${steer.author.name} wrote before it started. Read that, and call it again if it is still right.`,
  };
}

function missingTool({ offered, switchedOff }: Setup, name: string): string {
  if (switchedOff.has(name)) return `${name} is switched off in this channel. Do without it, or say that you need it.`;
  return `There is no tool named ${name} now. Use one of: ${offered.map((spec) => spec.name).join(", ")}.`;
}

async function approvalNeeded(
  deps: LoopDeps,
  setup: Setup,
  call: Call,
  tool: Tool,
  input: unknown,
  limit: TimeLimit,
): Promise<{ reason?: string; refusal?: string } | undefined> {
  if (!isRead(tool, call) && !call.traits.unnumbered) {
    const doubted = deps.log.state.calls.find(
      ({ name, outcome }) => name === call.name && outcome?.status === "unknown",
    );
    if (doubted) return { reason: `${doubted.label} may already have done this.` };
    if (call.run.isLate) return { reason: "This was asked while I was offline, and things may have changed." };
  }
  if (setup.alwaysAllowed.includes(call.name)) return undefined;
  try {
    const isNeeded = await limit.run((signal) =>
      tool.needsApproval(input, contextFor(deps, setup, call, signal, limit)),
    );
    return isNeeded ? {} : undefined;
  } catch (error) {
    if (limit.signal.aborted)
      return { refusal: `Not run, because its approval check did not end: ${messageOf(error)}.` };
    return { reason: deps.mask(`Its own approval check failed: ${messageOf(error)}`) };
  }
}

async function askApproval(deps: LoopDeps, call: Call, parsed: unknown, reason?: string): Promise<Outcome | undefined> {
  const { log, limits } = deps;
  const nobody = await deps.whyNoApprover(call.run);
  if (nobody) return { status: "denied", text: `It needs approval and did not run. ${nobody}` };
  const shown = asShown(parsed);
  const json = deps.mask(JSON.stringify(shown, null, 2));
  const file =
    json.length > INLINE_ARGUMENTS
      ? { name: `${call.label}-arguments.json`, blob: `call-${call.index}-arguments` }
      : undefined;
  if (file) await log.store.putBlob(file.blob, Buffer.from(json));
  const expiresAt = log.now() + limits.approvalMs;
  const input = isDeepStrictEqual(shown, call.input) ? undefined : shown;
  await log.append(`approval:${call.index}`, {
    type: "approval_asked",
    call: call.index,
    expiresAt,
    reason,
    file,
    input,
  });
  return undefined;
}

/** Parsed input as plain JSON, which is how an approval request shows and stores it. */
const asShown = (input: unknown): unknown => JSON.parse(toJson(input) ?? "null");

/** A refusal is worded for the model. */
async function inputFor(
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
