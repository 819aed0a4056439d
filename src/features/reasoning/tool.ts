// What the reasoning tools share. A tool reads the chain of steps and returns a change, which its caller applies.
import type { Chain } from "../../agent/chain.js";
import { type ChainChange, type Finding, STAGES } from "../../domain/findings.js";
import { formatNumber } from "../../util/text.js";

export const REASONING_TOOL_NAMES = [
  "chain_of_thought_step",
  "get_chain_summary",
  "clear_chain",
  "export_chain",
  "import_chain",
  "generate_hypotheses",
  "map_assumptions",
  "calibrate_confidence",
] as const;

export interface ReasoningFiles {
  readText(path: string): Promise<string>;
  write(path: string, text: string): Promise<unknown>;
}

export interface ReasoningContext {
  chain: Omit<Chain, "apply" | "dispute" | "derive">;
  files: ReasoningFiles;
  /** Whether there is a finished call with this label. */
  hasCall(label: string): boolean;
  /** The reason that a call cannot support a claim, such as "failed", or undefined if it can. */
  flawOf(label: string): string | undefined;
}

export interface ReasoningTool<Input = never> {
  name: (typeof REASONING_TOOL_NAMES)[number];
  onDemand?: boolean;
  description: string;
  input_schema: Record<string, unknown>;
  /**
   * `input` has been checked against the schema and has its defaults. An error's message tells the model what to fix.
   */
  run(input: Input, context: ReasoningContext): ReasoningResult | Promise<ReasoningResult>;
}

interface ReasoningResult {
  text: string;
  change?: ChainChange;
}

// Each field of a step has a JSON Schema for the model, and a matching check for steps that come from a file.
const MAX_STEPS = 1000;

export interface Rule {
  /** Ends the sentence "It must be ...". */
  expected: string;
  accepts(value: unknown): boolean;
}

interface StepField extends Rule {
  schema: Record<string, unknown>;
}

export const anyText: StepField = {
  schema: { type: "string" },
  expected: "text",
  accepts: (value) => typeof value === "string",
};

export const text = (maxLength: number): StepField => ({
  schema: { type: "string", minLength: 1, maxLength, pattern: "\\S" },
  expected: `text that is not blank, of up to ${formatNumber(maxLength)} characters`,
  // JSON Schema counts code points.
  accepts: (value) => typeof value === "string" && /\S/.test(value) && [...value].length <= maxLength,
});

export const between = (type: "integer" | "number", minimum: number, maximum: number): StepField => ({
  schema: { type, minimum, maximum },
  expected: `a ${type === "integer" ? "whole " : ""}number from ${minimum} to ${formatNumber(maximum)}`,
  accepts: (value) =>
    typeof value === "number" && value >= minimum && value <= maximum && (type === "number" || Number.isInteger(value)),
});

const listOf = (item: StepField, maxItems: number): StepField => ({
  schema: { type: "array", items: item.schema, maxItems },
  expected: `a list of up to ${formatNumber(maxItems)} items, each ${item.expected}`,
  accepts: (value) => Array.isArray(value) && value.length <= maxItems && value.every(item.accepts),
});

export const described = (field: StepField, description: string): StepField => ({
  ...field,
  schema: { ...field.schema, description },
});

export const objectSchema = (properties: Record<string, unknown> = {}, required: string[] = []) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

const stepNumber = between("integer", 1, MAX_STEPS);

const flag: StepField = {
  schema: { type: "boolean" },
  expected: "true or false",
  accepts: (value) => typeof value === "boolean",
};

export const FINDING_DEFAULTS: Pick<Finding, "reasoning_stage"> = { reasoning_stage: "Analysis" };

const stage: StepField = {
  schema: { type: "string", enum: [...STAGES], default: FINDING_DEFAULTS.reasoning_stage },
  expected: `one of ${STAGES.join(", ")}`,
  accepts: (value) => STAGES.some((name) => name === value),
};

export const FINDING_FIELDS: Record<keyof Finding, StepField> = {
  thought: described(text(10_000), "The finding, stated so that a teammate can check it."),
  step_number: described(stepNumber, "Step 2 is cited as [S2]. Reuse a number to revise that step."),
  total_steps: described(stepNumber, "How many steps you now expect in all."),
  next_step_needed: described(flag, "Whether more findings will follow."),
  reasoning_stage: described(stage, "The part of the work that it belongs to."),
  confidence: described(between("number", 0, 1), "How likely it is to hold."),
  dependencies: described(listOf(stepNumber, MAX_STEPS), "Numbers of the recorded steps that it rests on."),
  contradicts: described(listOf(stepNumber, MAX_STEPS), "Numbers of the recorded steps that it conflicts with."),
  evidence: described(listOf(anyText, 50), 'What supports it. Cite tool calls by label: "p95 doubled at 14:02 [T3]".'),
  assumptions: described(listOf(anyText, 50), "What it takes for granted."),
};

export const REQUIRED_FIELDS = ["thought", "step_number", "total_steps", "next_step_needed"];

export const STEP_SCHEMA = objectSchema(
  Object.fromEntries(Object.entries(FINDING_FIELDS).map(([name, { schema }]) => [name, schema])),
  REQUIRED_FIELDS,
);
