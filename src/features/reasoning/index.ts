// The model records its findings as steps, and people dispute a step or a call.

import { flawOf } from "../../agent/citations.js";
import { Recorded } from "../../agent/run-tool.js";
import type { Feature, FeatureTool } from "../../bot/feature.js";
import { corrections } from "./corrections.js";
import { board, dispute, disputeByForm, overrule } from "./dispute.js";
import type { ReasoningTool } from "./tool.js";
import { REASONING_TOOLS } from "./tools.js";
import { boardContent, disputableLabel, disputeContent, reasoningParts, reworkPart } from "./views.js";

const THINK = `# The think tool
Use think to stop and check your work when a mistake would cost something:
- after tool results, to see what they show and what is still missing;
- before a step that is costly or hard to undo;
- to hold a plan against the channel's rules, one rule at a time.
Do not use it for a simple question, or when a single call will do.

For example, asked to refund order 118 where refunds need an order under 30 days old and under $500, and get_order has \
just returned it:
think({"thought": "Rules: under 30 days, under $500. Order 118 is 12 days old: passes. It is $640: fails. So no refund \
from me. I will say which rule stops it and who can make an exception."})`;

const FINDINGS = `# The team's record of findings
In an investigation with several findings that build on each other, record each with chain_of_thought_step as you reach \
it, citing its evidence as [T3] and naming the steps it depends on. Teammates can then dispute one call or step, and see \
what falls with it. Write a step as a short claim for them to read. A simple question needs no steps.`;

export const REASONING_GUIDES = { think: THINK, chain_of_thought_step: FINDINGS };

export const reasoning: Feature = {
  commands: [dispute, overrule, board],
  projections: [corrections],
  buttons: { dispute: disputeByForm },
  tools: REASONING_TOOLS.map(toFeatureTool),
  guides: REASONING_GUIDES,
  views: {
    board: boardContent,
    dispute: disputeContent,
    rework: reworkPart,
    unnumberedCall: reasoningParts,
    disputableLabel,
  },
};

/** Binds a reasoning tool to the thread's chain. Its change is logged with its result, and the fold applies it. */
function toFeatureTool({ run, ...spec }: ReasoningTool<unknown>): FeatureTool {
  return {
    ...spec,
    traits: { unnumbered: true },
    async execute(input, context, { log: { state } }) {
      const { text, change } = await run(input, {
        chain: state.chain,
        files: context.files,
        hasCall: (label) => state.labelled.get(label)?.outcome !== undefined,
        flawOf: (label) => flawOf(state, label),
      });
      return change ? new Recorded(text, change) : text;
    },
  };
}
