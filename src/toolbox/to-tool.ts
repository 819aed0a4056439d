import type { core, ZodType } from "zod";
import type { Tool } from "../domain/tool.js";
import { UserError } from "../util/errors.js";
import { isRecord } from "../util/json.js";
import { clip } from "../util/text.js";
import { MAX_TIMER_MS } from "../util/time.js";
import type { ToolDefinition } from "./define-tool.js";
import { asRecord } from "./json.js";
import { type CompiledSchema, compileSchema } from "./schema.js";
import { findProblems, type Problem, subjectOf, summarize } from "./schema-check.js";

/**
 * Other frameworks' names for the same fields. They are errors, since ignoring `requiresApproval` would skip the
 * approval.
 */
const OTHER_NAMES = {
  input_schema: /^(input_?schema|parameters|schema)$/i,
  execute: /^(run|handler)$/,
  needsApproval: /^((needs?|requires?)_?)?approval$/i,
};

function flawsOf(definition: Record<string, unknown>): string[] {
  const { name, description, input_schema: schema, execute, readOnly, needsApproval, timeoutMs, traits } = definition;
  const misnamed = Object.entries(OTHER_NAMES).flatMap(([field, pattern]) => {
    const other = Object.keys(definition).find((key) => key !== field && pattern.test(key));
    return other && definition[field] === undefined ? `rename ${other} to ${field}` : [];
  });
  if (misnamed.length > 0) return misnamed;

  const given = typeof name === "string" ? ` ${JSON.stringify(clip(name, 80))}` : "";
  const keys = Object.keys(asRecord(schema));
  const describesObject = [asRecord(schema).type].flat().includes("object");
  const rules: [boolean, string][] = [
    [
      typeof name === "string" && /^[\w-]{1,64}$/.test(name),
      `name${given} must be 1 to 64 letters, digits, underscores or hyphens`,
    ],
    [
      typeof description === "string" && description.trim() !== "",
      "description must be text that tells the model when to use the tool",
    ],
    [
      isZodSchema(schema) ||
        describesObject ||
        (isRecord(schema) &&
          (keys.length === 0 || keys.some((key) => /^(properties|\$ref|(all|any|one)Of)$/.test(key)))),
      'input_schema must describe an object, as { type: "object", properties: { ... } } or z.object({ ... })',
    ],
    [typeof execute === "function", "execute must be a function, such as async execute(input, context) { ... }"],
    [readOnly === undefined || typeof readOnly === "boolean", "readOnly must be true or false"],
    [
      ["undefined", "boolean", "function"].includes(typeof needsApproval),
      "needsApproval must be true, false or a function of the input",
    ],
    [
      timeoutMs === undefined || (typeof timeoutMs === "number" && timeoutMs >= 1 && timeoutMs <= MAX_TIMER_MS),
      `timeoutMs must be a number of milliseconds from 1 to ${MAX_TIMER_MS}`,
    ],
    [
      traits === undefined || (isRecord(traits) && Object.entries(traits).every(isTrait)),
      'traits may hold unnumbered and echoesInput (true or false), and readsResults and writesFile, as { argument: "code", form: "script" }',
    ],
  ];
  return rules.filter(([holds]) => !holds).map(([, flaw]) => flaw);
}

function isTrait([name, value]: [string, unknown]): boolean {
  if (name === "unnumbered" || name === "echoesInput") return typeof value === "boolean";
  const { argument, form } = asRecord(value);
  if (typeof argument !== "string") return false;
  if (name === "writesFile") return form === "path" || form === "script";
  return name === "readsResults" && (form === "label" || form === "script" || form === "query");
}

function assertDefinition(value: unknown): asserts value is ToolDefinition<unknown> {
  if (!isRecord(value)) {
    throw new UserError("a tool must be an object: export default { name, description, input_schema, execute }");
  }
  const flaws = flawsOf(value);
  if (flaws.length > 0) throw new UserError(flaws.join("; "));
}

/** The tool among a file's exports. */
export function definitionIn(exports: unknown): unknown {
  const { default: definition, execute, name } = asRecord(exports);
  if (definition !== undefined) return definition;
  if (execute || name) return exports;
  throw new UserError(
    "exports no tool. Write export default { name, description, input_schema, execute }; if it is a helper, start its name with _ or move it to a subfolder",
  );
}

/** Throws a UserError that names all that is wrong with the definition's shape. */
export function toTool(definition: unknown, source: string): Tool {
  assertDefinition(definition);
  const { name, description, input_schema: schema, readOnly = false, needsApproval = false, timeoutMs } = definition;
  const { inputSchema, parse } = isZodSchema(schema) ? compileZodSchema(schema) : compileSchema(asRecord(schema));
  return {
    spec: { name, description, input_schema: inputSchema },
    source,
    readOnly,
    // A user's edited copy of a shipped tool still has the flag, and is offered like any other tool of theirs.
    onDemand: source === "built-in" && definition.onDemand,
    traits: definition.traits,
    timeoutMs,
    parse,
    needsApproval: typeof needsApproval === "function" ? needsApproval.bind(definition) : () => needsApproval,
    execute: async (input, context) => (await definition.execute(input, context)) ?? undefined,
  };
}

// Uses only the schema's own methods, so zod is never loaded for a bot whose tools do not use it.
const STOCK_MESSAGE = /^(Too (big|small): |Invalid (input|option|string|number|discriminator)\b|Unrecognized key)/;

export const isZodSchema = (value: unknown): value is ZodType => typeof asRecord(value).safeParse === "function";

/** zod decides what is wrong. A tool author's own message is kept, and zod's stock messages are replaced with ours. */
function reword(issue: core.$ZodIssue, worded: Problem[]): Problem[] {
  const subject = subjectOf(issue.path);
  const subjects =
    issue.code === "unrecognized_keys" ? issue.keys.map((key) => subjectOf([...issue.path, key])) : [subject];
  const same = STOCK_MESSAGE.test(issue.message) ? worded.filter((problem) => subjects.includes(problem.subject)) : [];
  return same.length > 0 ? same : [{ subject, text: `${subject}: ${issue.message}` }];
}

function compileZodSchema(schema: ZodType): CompiledSchema {
  const converter = schema["~standard"]?.jsonSchema;
  if (!converter) throw new UserError('input_schema comes from zod 3 or zod/mini. Use import { z } from "zod".');
  const json = converter.input({ target: "draft-2020-12", libraryOptions: { unrepresentable: "any" } });
  if (json.type && json.type !== "object")
    throw new UserError("input_schema must be an object: use z.object({ ... }).");
  return compileSchema(json, (input, normalized) => {
    const result = schema.safeParse(input);
    if (result.success) return { input: result.data };
    const worded = findProblems(normalized, input);
    return { problem: summarize(result.error.issues.flatMap((issue) => reword(issue, worded))) };
  });
}
