// The model loads the tools that it was not offered, by name or by search. What it finds joins the thread like any new tool.

import { Recorded } from "../../agent/run-tool.js";
import type { Feature, FeatureTool } from "../../bot/feature.js";
import { FIND_TOOLS } from "../../toolbox/toolset.js";
import { oneLine } from "../../util/text.js";
import { searchTools } from "./search.js";

const findTools: FeatureTool<{ query: string; limit: number }> = {
  name: FIND_TOOLS,
  description:
    "Loads more of this channel's tools, which you can call from your next turn. Use it before you conclude that " +
    "something cannot be done.",
  input_schema: {
    type: "object",
    properties: {
      query: {
        type: "string",
        minLength: 1,
        maxLength: 300,
        description: 'Tool names, or keywords such as "github create issue".',
      },
      limit: { type: "integer", minimum: 1, maximum: 20, default: 8 },
    },
    required: ["query"],
  },
  readOnly: true,
  async execute({ query, limit }, _context, { setup }) {
    const tools = [...setup.tools.values()].filter(({ spec }) => spec.name !== FIND_TOOLS);
    const found = (await searchTools(tools, query)).slice(0, limit);
    if (found.length === 0) {
      const sources = [...new Set(tools.map(({ source }) => source))].join(", ");
      // The query is not repeated, or a URL in it would count as one that a result gave.
      return `No tool matches. Try other words, or one of these sources: ${sources}.`;
    }
    const lines = found.map(({ spec }) => `${spec.name}: ${oneLine(spec.description, 160)}`);
    return new Recorded(lines.join("\n"), { type: "tools_found", names: found.map(({ spec }) => spec.name) });
  },
};

export const toolSearch: Feature = { tools: [findTools] };
