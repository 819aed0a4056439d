import { defineTool } from "thinkthread";

const CHECKOUT = process.env.CHECKOUT_URL ?? "http://127.0.0.1:8000";

export default defineTool<{ version: string }>({
  name: "roll_back",
  description: "Put an earlier release of checkout back. The metric checkout_deployed_at_seconds shows which have run.",
  input_schema: {
    type: "object",
    properties: { version: { type: "string", pattern: "^v\\d+$", description: 'The release, such as "v1".' } },
    required: ["version"],
  },
  needsApproval: true,
  async execute({ version }, { signal }) {
    const response = await fetch(`${CHECKOUT}/deploy/${version}`, { method: "POST", signal });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text;
  },
});
