// What the bot tells its operator about its work. Ids and numbers only, never what anyone wrote.

import type { Outcome } from "../../domain/events.js";
import type { Usage } from "../../domain/model.js";

/** A run from its start to its end. A run that is paused and then resumed has a part for each time. */
export interface RunPart {
  thread: string;
  /** Names the run in every process, and differs from that of a run with the same id before a purge. */
  key: string;
  /** How many times the run had been resumed. */
  resumes: number;
  startedAt: number;
  origin: "person" | "alert" | "watch" | "workflow" | "challenge";
  isChallenge: boolean;
}

interface Timed {
  part: RunPart;
  from: number;
  to: number;
}

export interface RunEnded extends Timed {
  kind: "run";
  /** For a halted run, the cause. */
  status: string;
  /** These three count from the question, and so include the run's earlier parts. */
  total: { ms: number; turns: number; usd: number };
  model?: string;
  usage: Usage;
  usd: number;
  /** How long at least one of its calls waited for approval. */
  approvalMs: number;
}

export interface ModelUsed extends Timed {
  kind: "model";
  /** The position of its event in the log. */
  id: string;
  model: string;
  usage: Usage;
  usd: number;
  failure?: "abandoned" | "unavailable";
}

export interface CallEnded extends Timed {
  kind: "call";
  id: string;
  /** For an inner call, the id of the call that made it. */
  caller?: string;
  /** Absent unless the tool is known to exist, because the model can make up a name. */
  tool?: string;
  label?: string;
  status: Outcome["status"];
  approval?: ApprovalEnded;
}

export interface ApprovalEnded {
  kind: "approval";
  outcome: string;
  ms: number;
}

export type Count =
  | "alerts"
  | "webhook_deliveries"
  | "reminders"
  | "watches"
  | "approval_requests"
  | "disputes"
  | "fallbacks"
  | "hand_offs"
  | "throttles";

export interface Occurrence {
  kind: "count";
  count: Count;
  /** Each has only a few possible values. */
  labels?: Record<string, string | number>;
}

export type Observation = RunEnded | ModelUsed | CallEnded | ApprovalEnded | Occurrence;

/** Takes observations to metrics or to traces. */
export type Monitor = (observation: Observation) => void;

export const counted = (count: Count, labels?: Occurrence["labels"]): Occurrence => ({ kind: "count", count, labels });
