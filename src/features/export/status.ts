// How a report words the state of a call, a step or a request for approval.

import { awaitsApproval, type Call, isApproved } from "../../agent/run.js";
import type { ThreadState } from "../../agent/state.js";
import type { Person } from "../../domain/identity.js";
import type { Status } from "./document.js";

export const STATUSES = {
  sound: { word: "stands", tone: "good" },
  stale: { word: "stale", tone: "doubt" },
  disputed: { word: "disputed", tone: "bad" },
  ok: { word: "ok", tone: "good" },
  error: { word: "failed", tone: "bad" },
  denied: { word: "denied", tone: "bad" },
  skipped: { word: "not run", tone: "neutral" },
  unknown: { word: "outcome unknown", tone: "doubt" },
} satisfies Record<string, Status>;

export function callStatus({ chain }: ThreadState, call: Call): Status {
  const { outcome, approval, label = "" } = call;
  if (approval?.decision === "withdrawn") return { word: "withdrawn", tone: "doubt" };
  if (!outcome) return { word: awaitsApproval(call) ? "awaits approval" : "unfinished", tone: "doubt" };
  if (outcome.status !== "ok") return STATUSES[outcome.status];
  if (chain.callObjections.has(label)) return STATUSES.disputed;
  return chain.disputedBehind(label).length > 0 ? STATUSES.stale : STATUSES.ok;
}

/** A call that could change something, or that people were asked about. */
export const isAction = ({ approval, started, outcome }: Call) =>
  approval !== undefined || started?.readOnly === false || outcome?.status === "denied";

/** What runs: for a call that was asked about, that is what its approvers saw. */
export const inputOf = ({ approval, input }: Call) => (approval ? approval.input : input) ?? {};

export const argumentsLine = (call: Call) =>
  Object.entries(inputOf(call))
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");

export const namesOf = (people: Person[]) => new Intl.ListFormat("en-GB").format(people.map(({ name }) => name));

/** How a call's request for approval stands, as a sentence with no full stop. */
export function describeApproval(call: Call): string {
  const { approval } = call;
  if (!approval) return call.started ? "Ran with no request for approval" : "Nobody was asked to approve it";
  const { decision, signers, quorum, by, why } = approval;
  if (isApproved(approval))
    return `Approved by ${namesOf(signers)}${decision === "always" ? ", and always allowed" : ""}`;
  const signed = signers.length > 0 ? ` (signed by ${namesOf(signers)}, ${signers.length} of ${quorum.needed})` : "";
  if (decision === "denied") return `Denied by ${by?.name ?? "the bot"}${signed}${why ? `: ${why}` : ""}`;
  if (decision === "withdrawn") return `Withdrawn when ${by?.name} ${why}${signed}`;
  if (decision === "expired") return `Not approved in time${signed}`;
  return `${awaitsApproval(call) ? "Waiting for approval" : "The run ended before a decision"}${signed}`;
}
