// The incident's tools. They go through the real runner, and answer from canned data.
import type { Tool } from "../../domain/tool.js";
import { defineTool } from "../../toolbox/define-tool.js";
import { toTool } from "../../toolbox/to-tool.js";
import type { TypingSpeed } from "./model.js";

export interface CannedTool {
  name: string;
  description: string;
  /** Its one argument. */
  takes: string;
  /** By the value of that argument. */
  results: Record<string, string>;
  ms: number;
  writes?: boolean;
}

export const demoTools = (tools: CannedTool[], pace: TypingSpeed): Tool[] =>
  tools.map(({ name, description, takes, results, ms, writes = false }) =>
    toTool(
      defineTool<Record<string, string>>({
        name,
        description,
        input_schema: { type: "object", properties: { [takes]: { enum: Object.keys(results) } }, required: [takes] },
        readOnly: !writes,
        needsApproval: writes,
        async execute(input, { signal }) {
          await pace(ms, signal);
          return results[String(input[takes])];
        },
      }),
      "local",
    ),
  );
