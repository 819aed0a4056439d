// What a tool file exports. Every tool file may import this, so it imports nothing at run time.
import type { JsonSchema, ToolContext, ToolOutput, ToolTraits } from "../domain/tool.js";

/** As much of a zod schema as it takes to infer what it parses to. */
interface TypedSchema<Output> {
  readonly "~standard": { readonly types?: { readonly output: Output } | undefined };
}

export interface ToolDefinition<Input = Record<string, unknown>> {
  /** 1 to 64 letters, digits, underscores and hyphens. */
  name: string;
  /** Tells the model what the tool does and when to use it. */
  description: string;
  /** JSON Schema or a zod schema, of an object. Input is checked against it, and defaults are filled in. */
  input_schema: TypedSchema<Input> | JsonSchema;
  /** The tool changes nothing, so it runs beside other reads and may be repeated after a crash. */
  readOnly?: boolean;
  /** Whether an approver is asked before the call runs. False by default. */
  needsApproval?: boolean | ((input: Input, context: ToolContext) => boolean | Promise<boolean>);
  /** Replaces the default time limit. */
  timeoutMs?: number;
  /** For a shipped tool that few questions need: the prompt names it, and `find_tools` loads it. Yours are always offered. */
  onDemand?: boolean;
  /** Few tools need these. A tool that replaces a shipped one keeps that one's traits. */
  traits?: ToolTraits;
  /** To fail, throw: the model reads the message. */
  execute(input: Input, context: ToolContext): ToolOutput | Promise<ToolOutput> | void | Promise<void>;
}

/**
 * Adds types to a tool. The input's type is inferred from a zod schema; with JSON Schema, name it:
 * `defineTool<{ sku: string }>({ ... })`.
 */
export function defineTool<Input = Record<string, unknown>>(definition: ToolDefinition<Input>): ToolDefinition<Input> {
  return definition;
}
