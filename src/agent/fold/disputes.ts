// Disputes, and overruling them.

import type { Part } from "../../domain/content.js";
import type { EntryOf } from "../../domain/events.js";
import { labelsNamedIn, stepLabel } from "../../domain/labels.js";
import { basisKey, keysCovered } from "../basis.js";
import { flawOf } from "../citations.js";
import type { Ask, Dispute, Run } from "../run.js";
import { awaitsApproval } from "../run.js";
import type { ThreadState } from "../state.js";
import {
  carriedDispute,
  challengerCalled,
  disputeTask,
  frame,
  from,
  notice,
  outcomeBlocks,
  overruled,
  textBlock,
} from "../wording.js";
import { withdrawRequests } from "./approvals.js";
import { redraw, touchLabels } from "./findings.js";
import { addAsk } from "./messages.js";
import { joinOrStartRun } from "./runs.js";

export function onDisputed(state: ThreadState, entry: EntryOf<"disputed">): void {
  const { target, by, reason, place, verbosity, isFormat1, context, carried, thread, reaches, filedBy } = entry;
  const { chain } = state;
  const at = carried?.at ?? entry.at;
  const id = `${at} ${by.id} ${target}`;
  if (!chain.step(target) && !state.labelled.has(target)) return;
  // Another process may have logged a stop just ahead of this objection.
  if (filedBy !== undefined && !state.openCall(filedBy)) return;
  // A fork may have inherited this dispute already.
  if (carried && state.disputes.some((other) => other.id === id)) return;
  const filed = {
    id,
    target,
    by,
    reason,
    at,
    thread,
    filedBy,
    isCarried: carried !== undefined,
    callsBefore: state.labelled.size,
  };
  if (carried && !carried.covers.includes(basisKey(target, chain.step(target)?.current))) {
    // The fork has revised the step, so the dispute only goes on to what was made here from the earlier version.
    state.disputes.push({ ...filed, covers: carried.covers, stale: [], findings: new Map(), withdrew: [] });
    return;
  }

  const stale = chain.dispute(target, { by: by.name, reason, at });
  const findings = new Map(
    [target, ...stale]
      .flatMap((label) => chain.step(label) ?? [])
      .map(({ current }) => [stepLabel(current.step_number), current]),
  );
  const dispute: Dispute = {
    ...filed,
    covers: keysCovered(state, target),
    reaches,
    stale,
    findings,
    withdrew: isFormat1
      ? []
      : withdrawRequests(state, filedBy === undefined ? by : { ...by, name: "the challenger" }, `disputed ${target}`),
  };
  state.disputes.push(dispute);
  const challenge = filedBy === undefined ? undefined : state.calls[filedBy]?.run;
  // Only what a person wrote in this thread is an order, or vouches for a URL.
  const isOrder = !carried && !challenge;
  if (isOrder) state.humanText.push(reason);
  redraw(state, [target, ...chain.above(target)]);
  state.timeline.show(`dispute:${state.clock}`, place, { kind: "dispute", dispute });

  const attributes = { ...from(by, isFormat1), disputes: target };
  const framed = textBlock(frame(isOrder ? "team_message" : "side_talk", reason, attributes));
  const blocks = [
    framed,
    ...(challenge ? resultsCited(challenge, reason) : []),
    notice(carried ? carriedDispute(dispute) : disputeTask(dispute)),
  ];
  // Nobody asked for anything in this thread, so a carried dispute steers a run but starts none.
  if (carried && !state.activeRun) return state.transcript.add({ readyAt: state.clock, blocks });
  const ask: Ask = { author: by, place, verbosity, isLate: false, text: framed.text, at: entry.at };
  if (challenge) Object.assign(ask, { author: challenge.asker, trigger: "challenge" } satisfies Partial<Ask>);
  addAsk(state, ask, blocks, context);
  state.openDisputes.set(ask, dispute);
  joinOrStartRun(state, ask, entry.at);
}

/** The first model has not seen the challenger's own calls, so it is given those that the objection cites. */
function resultsCited({ calls }: Run, reason: string) {
  const cited = labelsNamedIn(reason);
  return calls.flatMap(({ label = "", name, input, outcome }) =>
    outcome && cited.includes(label) ? [notice(challengerCalled(name, input)), ...outcomeBlocks(label, outcome)] : [],
  );
}

export function onOverruled(state: ThreadState, { disputes, by, reason, place, at }: EntryOf<"overruled">): void {
  const { chain, timeline } = state;
  const lifted = state.disputes.filter(({ id, overruled }) => disputes.includes(id) && !overruled);
  const [{ target } = { target: "" }] = lifted;
  if (!target) return;
  for (const dispute of lifted) {
    dispute.overruled = { by, reason, at };
    chain.overrule(dispute.target, { by: dispute.by.name, at: dispute.at });
  }

  const labels = [target, ...chain.above(target)];
  touchLabels(state, labels);
  for (const item of timeline.items) {
    if (item.kind === "dispute" && lifted.includes(item.dispute)) timeline.touch(item.id);
    if (item.kind === "approval" && awaitsApproval(item.call)) timeline.touch(item.id);
    if (item.kind !== "answer") continue;
    for (const label of labels.filter((cited) => item.citations.get(cited)?.endsWith(" since") === false)) {
      item.citations.set(label, flawOf(state, label));
      timeline.touch(item.id);
    }
  }
  const names = [...new Set(lifted.map((dispute) => dispute.by.name))].join(" and ");
  const text = `⚖️ ${by.name} overruled the dispute of ${target} by ${names}: ${reason}`;
  const outcome = `${target} ${flawOf(state, target) ?? "stands again"}. Both stay on record.`;
  const parts: Part[] = [
    { type: "text", text },
    { type: "footer", text: outcome },
  ];
  timeline.show(`overrule:${state.clock}`, place, { kind: "notice", parts });
  const blocks = [
    textBlock(frame("side_talk", reason, { ...from(by), overrules: target })),
    notice(overruled(by.name, names, target)),
  ];
  state.transcript.add({ readyAt: state.clock, blocks });
}
