// The steps that the model records, as they are stored.

export const STAGES = ["Problem Definition", "Research", "Analysis", "Synthesis", "Conclusion"] as const;
type Stage = (typeof STAGES)[number];

/** One version of a step, in the words of chain_of_thought_step's input. */
export interface Finding {
  thought: string;
  step_number: number;
  total_steps: number;
  next_step_needed: boolean;
  reasoning_stage: Stage;
  confidence?: number;
  dependencies?: number[];
  contradicts?: number[];
  evidence?: string[];
  assumptions?: string[];
}

export interface Objection {
  /** A name. */
  by: string;
  reason: string;
  at: number;
}

/** The calls and steps that a note, a workflow or a fork was made from. */
export interface Basis {
  /** The thread's id within its channel. */
  thread: string;
  /** Tells that thread from a later one with the same id. */
  startedAt?: number;
  /** A call's label, or a step's label with a digest of its claim. */
  keys: string[];
}

/** An objection to one of those, as it is kept with what was made. */
export type CarriedObjection = Objection & { target: string };

/** A basis, with the objections to it that still stand. */
export interface WorkflowEvidence {
  basis: Basis;
  objections: CarriedObjection[];
}

/** Plain JSON, so that a chain is exported by writing its steps out. */
export interface Step {
  current: Finding;
  /** Earlier versions, oldest first. */
  history: Finding[];
  /** The disputed or revised labels that it rests on. It is stale until it is recorded again. */
  staleFrom: string[];
  /** `version` counts the revisions that came before an objection. One to the current version still stands. */
  objections: (Objection & { version: number })[];
}

export type StepStatus = "sound" | "stale" | "disputed";

export type ChainChange =
  { type: "step"; finding: Finding } | { type: "chain_cleared" } | { type: "chain_imported"; steps: Step[] };
