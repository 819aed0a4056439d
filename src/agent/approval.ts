// Whether a call must wait for people, and asking them.

import { isDeepStrictEqual } from "node:util";
import type { Outcome, Quorum } from "../domain/events.js";
import type { Grant } from "../domain/settings.js";
import { quorumFor } from "../domain/settings.js";
import type { Tool } from "../domain/tool.js";
import { isRead } from "../domain/tool.js";
import { digest } from "../util/digest.js";
import { messageOf } from "../util/errors.js";
import { isRecord, mapStrings, toJson } from "../util/json.js";
import { inputParts } from "./approval-text.js";
import { contextFor } from "./context.js";
import type { LoopDeps, Setup } from "./deps.js";
import type { Approval, Call } from "./run.js";
import { countsToward } from "./run.js";
import type { TimeLimit } from "./time-limit.js";
import { frame, from } from "./wording.js";

/** Arguments longer than this go to approvers as a file. */
const INLINE_ARGUMENTS = 1200;

const STARTED_BY = { alert: "an alert", watch: "a watch", challenge: "the challenger" };

/** Parsed input as plain JSON, which is how an approval request shows and stores it. */
export const asShown = (input: unknown): unknown => JSON.parse(toJson(input) ?? "null");

/** The same for the same arguments in any order. */
export const inputDigest = (shown: unknown) =>
  digest(
    JSON.stringify(shown, (_key, value) =>
      isRecord(value) ? Object.fromEntries(Object.entries(value).sort(byKey)) : value,
    ),
  );

const byKey = ([one]: [string, unknown], [other]: [string, unknown]) => (one < other ? -1 : 1);

function ruleFor({ approvals, tools }: Setup, { name, traits }: Call): Quorum | undefined {
  const rule = traits.unnumbered ? undefined : quorumFor(approvals.rules, name);
  return tools.get(name)?.needsAdmin ? { needed: 1, ...rule, admins: true } : rule;
}

/** Gives nothing if the call may run unasked. A `reason` is shown to approvers, and a `refusal` goes to the model. */
export async function approvalNeeded(
  deps: LoopDeps,
  setup: Setup,
  call: Call,
  tool: Tool,
  input: unknown,
  limit: TimeLimit,
): Promise<{ reason?: string; refusal?: string } | undefined> {
  // A hand-off is itself a call for a person, and is made only once, so there is nothing for one to check first.
  if (!isRead(tool, call) && !call.traits.unnumbered && !tool.isForHelp) {
    const doubted = deps.log.state.calls.find(
      ({ name, outcome }) => name === call.name && outcome?.status === "unknown",
    );
    if (doubted) return { reason: `${doubted.label} may already have done this.` };
    if (call.run.isLate) return { reason: "This was asked while I was offline, and things may have changed." };
    const { trigger } = call.run.asks[0];
    if (trigger) return { reason: `Nobody asked for this run, as ${STARTED_BY[trigger]} started it.` };
    const { joinedBy } = call.run;
    if (joinedBy) return { reason: `This run has also heard from ${STARTED_BY[joinedBy]}, so every write asks.` };
  }
  if (tool.needsAdmin) return { reason: "This tool always asks." };
  if (ruleFor(setup, call)) return { reason: "This channel's rules require approval for this tool." };
  const covers = (grant: Grant) =>
    typeof grant === "string"
      ? grant === call.name
      : grant.tool === call.name && grant.inputDigest === inputDigest(asShown(input));
  if (setup.approvals.allowed.some(covers)) return undefined;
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

/** Gives an outcome only if there is nobody to ask. */
export async function askApproval(
  deps: LoopDeps,
  setup: Setup,
  call: Call,
  parsed: unknown,
  reason?: string,
): Promise<Outcome | undefined> {
  const { log, limits } = deps;
  const { run, index } = call;
  const quorum = ruleFor(setup, call) ?? { needed: 1 };
  const nobody = await deps.whyNoApprover(run, quorum, reason ? undefined : call.name);
  if (nobody) return { status: "denied", text: `It needs approval and did not run. ${nobody}` };
  const shown = asShown(parsed);
  const codeArgument = setup.tools.get(call.name)?.needsAdmin?.codeArgument;
  // Masked before and after, as spelling out a character could hide a secret from the mask.
  const text = deps.mask(
    inputParts(mapStrings(shown, deps.mask), codeArgument)
      .map((part) => part.text)
      .join("\n\n"),
  );
  const notified = quorum.admins ? (setup.approvals.admins ?? []) : setup.approvals.notified;
  const file =
    text.length > INLINE_ARGUMENTS
      ? { name: `${call.label}-arguments.${codeArgument ? "txt" : "json"}`, blob: `call-${index}-arguments` }
      : undefined;
  if (file) await log.store.putBlob(file.blob, Buffer.from(text));
  await log.append(`approval:${index}`, {
    type: "approval_asked",
    call: index,
    expiresAt: log.now() + limits.approvalMs,
    reason,
    file,
    input: isDeepStrictEqual(shown, call.input) ? undefined : shown,
    codeArgument,
    quorum,
    pings: notified.filter((id) => id !== run.asker.id && countsToward(quorum, run, { id })),
  });
  return undefined;
}

/** Whether a call has the approvals that the channel's rules ask for now. They may have changed while it waited. */
export function meetsRules(setup: Setup, call: Call): boolean {
  const rule = ruleFor(setup, call);
  const signers = call.approval?.signers ?? [];
  if (rule?.admins && !call.approval?.quorum.admins) return false;
  return !rule || signers.filter((signer) => countsToward(rule, call.run, signer)).length >= rule.needed;
}

/** What the model is told of a request that ended with no approval. */
export function refusalIn({ decision, by, why }: Approval): Outcome | undefined {
  if (decision === "expired") return { status: "denied", text: "Nobody approved it in time, so it did not run." };
  if (decision === "withdrawn") {
    const text = `Not run: its request was withdrawn, because ${by?.name} ${why}. Read that, and call it again if it is still right.`;
    return { status: "skipped", text };
  }
  if (decision !== "denied") return undefined;
  const denial = `Denied by ${by?.name}. It did not run. Do not try it again unasked.`;
  return { status: "denied", text: by && why ? `${denial}\n${frame("team_message", why, from(by))}` : denial };
}
