// Turns a stored definition into a tool that the loop can call.

import { runInNewContext } from "node:vm";
import { onlyReading } from "../../agent/call.js";
import type { ParsedInput, Tool, ToolContext } from "../../domain/tool.js";
import { shippedTool } from "../../toolbox/local-tools.js";
import { findProblems } from "../../toolbox/schema-check.js";
import { toTool } from "../../toolbox/to-tool.js";
import { asFunction, type MadeDefinition } from "./definition.js";

const PATTERN_TIMEOUT_MS = 1000;

/** A tool is built anew for each turn, and `recordUse` runs only at its first call. */
export function toMadeTool(
  { name, description, input_schema, code }: MadeDefinition,
  recordUse: () => Promise<unknown>,
): Tool {
  let recorded: Promise<unknown> | undefined;
  async function execute(input: unknown, context: ToolContext) {
    recorded ??= recordUse();
    await recorded;
    // A team's own run_js may have no sandbox, so this is always the shipped one.
    const sandbox = await shippedTool("run_js");
    const script = `${asFunction(code)}\n(JSON.parse(${JSON.stringify(JSON.stringify(input))}))`;
    return sandbox.execute({ code: script }, onlyReading(context));
  }
  const definition = { name, description, input_schema, readOnly: true, traits: { echoesInput: true }, execute };
  const tool = toTool(definition, "made");
  const hasPatterns = /"pattern(Properties)?":/.test(JSON.stringify(input_schema));
  return hasPatterns ? { ...tool, parse: (input) => parseInTime(tool, input) } : tool;
}

/** The schema is checked in the bot's own thread, which a careless regular expression could block for good. */
function parseInTime(tool: Tool, input: unknown): ParsedInput {
  // This loads the validator, which must not be interrupted.
  findProblems({}, {});
  return runInNewContext("parse()", { parse: () => tool.parse(input) }, { timeout: PATTERN_TIMEOUT_MS });
}
