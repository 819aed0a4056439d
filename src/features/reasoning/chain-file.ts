// export_chain and import_chain, and the file that they write and read.
import { supportsOf } from "../../agent/chain.js";
import type { Finding, Step } from "../../domain/findings.js";
import { isStepLabel, stepLabel } from "../../domain/labels.js";
import { messageOf, UserError } from "../../util/errors.js";
import { isRecord } from "../../util/json.js";
import { clip, plural } from "../../util/text.js";
import {
  anyText,
  between,
  described,
  FINDING_DEFAULTS,
  FINDING_FIELDS,
  objectSchema,
  REQUIRED_FIELDS,
  type ReasoningContext,
  type ReasoningTool,
  type Rule,
  text,
} from "./tool.js";

const filePath = described(text(255), "A path among this conversation's files, such as findings/outage.json.");
const FILE_SCHEMA = objectSchema({ file_path: filePath.schema }, ["file_path"]);

export const exportChain: ReasoningTool<{ file_path: string }> = {
  name: "export_chain",
  onDemand: true,
  description:
    "Saves the team's record of findings as a JSON file that import_chain reads: every step with its history, " +
    "staleness and objections. Replaces any file at that path.",
  input_schema: FILE_SCHEMA,
  async run({ file_path }, { chain, files }) {
    await files.write(file_path, writeChain(chain));
    return { text: `Exported ${plural(chain.steps.length, "step")} to ${file_path}.` };
  },
};

export const importChain: ReasoningTool<{ file_path: string }> = {
  name: "import_chain",
  onDemand: true,
  description:
    "Replaces the team's record of findings with the steps in a file: one that export_chain wrote, or a JSON list " +
    "of chain_of_thought_step inputs. If a step is not valid, it is named and nothing changes.",
  input_schema: FILE_SCHEMA,
  async run({ file_path }, { chain, files }) {
    const { steps, ignored } = readOrRefuse(file_path, await files.readText(file_path));
    const replaced = chain.steps.length > 0 ? `, in place of ${plural(chain.steps.length, "step")}` : "";
    const lines = [`Imported ${plural(steps.length, "step")} from ${file_path}${replaced}.`];
    if (steps.length > 0) lines.push("get_chain_summary lists them.");
    const call = steps.flatMap(({ current }) => supportsOf(current)).find((label) => !isStepLabel(label));
    if (call) {
      lines.push(
        `Labels such as [${call}] in their evidence mean the calls of the thread that the file came from. ` +
          "Those calls, and any objections to them, were not imported.",
      );
    }
    if (ignored.length > 0) lines.push(`Left out fields that a step does not have: ${clip(ignored.join(", "), 200)}.`);
    return { text: lines.join("\n"), change: { type: "chain_imported", steps } };
  },
};

function readOrRefuse(path: string, contents: string) {
  try {
    return readChain(contents);
  } catch (error) {
    throw new UserError(`${path} was not imported, and nothing changed. ${messageOf(error)}`);
  }
}

const FORMAT = "thinkthread-chain";
const VERSION = 1;
const LATEST_TIME = 8.64e15;

const LIST: Rule = { expected: "a list", accepts: Array.isArray };
const OBJECT: Rule = { expected: "an object", accepts: isRecord };
const LABELS: Rule = {
  expected: 'a list of labels such as "T3" and "S2"',
  accepts: (value) =>
    Array.isArray(value) && value.every((label) => typeof label === "string" && /^[TS]\d{1,6}$/.test(label)),
};

function writeChain({ steps, callObjections }: ReasoningContext["chain"]): string {
  const file = { format: FORMAT, version: VERSION, steps, callObjections: Object.fromEntries(callObjections) };
  return `${JSON.stringify(file, null, 2)}\n`;
}

/** Throws at the first problem. `ignored` lists the unknown fields that were left out. */
function readChain(text: string): { steps: Step[]; ignored: string[] } {
  const ignored = new Set<string>();
  const steps = new Map<string, Step>();
  for (const [index, entry] of entriesOf(text).entries()) {
    const step = readStep(entry, index, ignored);
    const label = stepLabel(step.current.step_number);
    if (steps.has(label))
      throw new UserError(`${nameOf(entry, index)}: an earlier step has that number. Give each its own.`);
    steps.set(label, step);
  }
  checkReferences(steps);
  checkCycles(steps);
  return { steps: [...steps.values()], ignored: [...ignored] };
}

function parseJson(text: string): unknown {
  try {
    // Trimming also drops a byte order mark.
    return JSON.parse(text.trim());
  } catch (error) {
    throw new UserError(text.trim() ? `It is not valid JSON: ${messageOf(error)}.` : "It is empty.");
  }
}

function entriesOf(text: string): unknown[] {
  const file = parseJson(text);
  if (Array.isArray(file)) return file;
  const { format = FORMAT, version = VERSION, steps } = isRecord(file) ? file : {};
  if (format === FORMAT && version !== VERSION)
    throw new UserError(`Its version is ${quote(version)}, and this thinkthread reads version ${VERSION}.`);
  if (format === FORMAT && Array.isArray(steps)) return steps;
  throw new UserError("It must be a file that export_chain wrote, or a JSON list of steps.");
}

function quote(value: unknown): string {
  if (typeof value !== "object") return typeof value === "string" ? JSON.stringify(clip(value, 40)) : String(value);
  return Array.isArray(value) ? "a list" : "an object";
}

function nameOf(entry: unknown, index: number): string {
  const finding = isRecord(entry) && "current" in entry ? entry.current : entry;
  const number = isRecord(finding) ? finding.step_number : undefined;
  const position = `entry ${index + 1} in the file`;
  return typeof number === "number" ? `Step ${number} (${position})` : `The step at ${position}`;
}

function readStep(entry: unknown, index: number, ignored: Set<string>): Step {
  const name = nameOf(entry, index);

  /** Validates and returns the fields that `rules` names. A null field counts as missing. */
  function read<Shape>(value: unknown, where: string, rules: Record<keyof Shape, Rule>, required: string[]): Shape {
    if (!isRecord(value)) throw new UserError(`${where} must be an object.`);
    const given = Object.entries(value).filter(([, field]) => field !== null);
    for (const [key] of given) if (!Object.hasOwn(rules, key)) ignored.add(key);
    const fields = Object.fromEntries(given.filter(([key]) => Object.hasOwn(rules, key)));
    for (const [key, { accepts, expected }] of Object.entries<Rule>(rules)) {
      if (key in fields ? accepts(fields[key]) : !required.includes(key)) continue;
      const found = key in fields ? "is not valid" : "is missing";
      throw new UserError(`${where}: ${key} ${found}. It must be ${expected}.`);
    }
    return fields as Shape;
  }

  function readFinding(value: unknown, where: string): Finding {
    const finding = read<Finding>(value, where, FINDING_FIELDS, REQUIRED_FIELDS);
    return { ...finding, reasoning_stage: finding.reasoning_stage ?? FINDING_DEFAULTS.reasoning_stage };
  }

  const saved = read<{ current: unknown; history?: unknown[]; staleFrom?: string[]; objections?: unknown[] }>(
    isRecord(entry) && "current" in entry ? entry : { current: entry },
    name,
    { current: OBJECT, history: LIST, staleFrom: LABELS, objections: LIST },
    [],
  );
  const current = readFinding(saved.current, name);
  const history = (saved.history ?? []).map((earlier, at) => readFinding(earlier, `${name}, history item ${at + 1}`));
  if (history.some(({ step_number }) => step_number !== current.step_number))
    throw new UserError(`${name}: every version in its history must have its step_number.`);
  const rules = {
    by: anyText,
    reason: anyText,
    at: between("number", 0, LATEST_TIME),
    version: between("integer", 0, history.length),
  };
  const objections = (saved.objections ?? []).map((objection, at) =>
    read<Step["objections"][number]>(objection, `${name}, objection ${at + 1}`, rules, Object.keys(rules)),
  );
  return { current, history, staleFrom: saved.staleFrom ?? [], objections };
}

function checkReferences(steps: Map<string, Step>): void {
  for (const [label, { current, staleFrom }] of steps) {
    const references = [...supportsOf(current), ...(current.contradicts ?? []).map(stepLabel)];
    const name = `Step ${current.step_number}`;
    if (references.includes(label)) throw new UserError(`${name} refers to itself, which is a cycle. Take that out.`);
    const missing = [...references, ...staleFrom].find((other) => isStepLabel(other) && !steps.has(other));
    if (missing)
      throw new UserError(`${name} refers to ${missing}, which is not in the file. Add it, or take that out.`);
  }
}

/** Sorts the steps topologically. Any steps that are left over are in a cycle, or depend on one. */
function checkCycles(steps: Map<string, Step>): void {
  const waitingOn = new Map(
    [...steps].map(([label, { current }]) => [label, new Set(supportsOf(current).filter(isStepLabel))]),
  );
  const dependents = new Map([...steps.keys()].map((label): [string, string[]] => [label, []]));
  for (const [label, supports] of waitingOn) for (const support of supports) dependents.get(support)?.push(label);

  const settled = [...waitingOn].filter(([, supports]) => supports.size === 0).map(([label]) => label);
  for (const label of settled) {
    waitingOn.delete(label);
    for (const dependent of dependents.get(label) ?? []) {
      const supports = waitingOn.get(dependent);
      if (supports?.delete(label) && supports.size === 0) settled.push(dependent);
    }
  }

  // A leftover step may be outside the cycle, so we follow its supports until a step repeats.
  const path = new Set<string>();
  let [label] = waitingOn.keys();
  while (label && !path.has(label)) {
    path.add(label);
    [label] = waitingOn.get(label) ?? [];
  }
  if (!label) return;
  const cycle = [...[...path].slice([...path].indexOf(label)), label].join(" → ");
  const name = `Step ${steps.get(label)?.current.step_number}`;
  throw new UserError(`${name} rests on itself through a cycle: ${clip(cycle, 200)}. Take out one of those links.`);
}
