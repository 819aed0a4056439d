import { expect, test } from "vitest";
import type { Inventory } from "../../src/toolbox/port.js";
import { toTool } from "../../src/toolbox/to-tool.js";
import { FIND_TOOLS, toolsetFor } from "../../src/toolbox/toolset.js";

const tool = (name: string, source: string) =>
  toTool({ name, description: name, input_schema: {}, execute: () => name }, source);

function inventoryOf({ local = 0, remote = 0 }): Inventory {
  const tools = [
    tool(FIND_TOOLS, "built-in"),
    tool("chart", "built-in"),
    ...Array.from({ length: local }, (_, index) => tool(`own_${index}`, "local")),
    ...Array.from({ length: remote }, (_, index) => tool(`mcp_s_${index}`, "mcp:s")),
  ];
  return { tools, faults: [], servers: [] };
}

const offered = (...given: Parameters<typeof toolsetFor>) => toolsetFor(...given).upFront.map(({ name }) => name);

test("up to 80 tools are all offered, with no search", () => {
  const { upFront, tools } = toolsetFor(inventoryOf({ local: 1, remote: 78 }), undefined);
  expect([upFront.length, tools.has(FIND_TOOLS)]).toEqual([80, false]);
});

test("past 80, servers' tools wait to be found, and then the team's own, but all can be called", () => {
  expect(offered(inventoryOf({ local: 1, remote: 79 }), undefined)).toEqual(["chart", "own_0", FIND_TOOLS]);
  const crowded = inventoryOf({ local: 80, remote: 1 });
  expect(offered(crowded, undefined)).toEqual(["chart", FIND_TOOLS]);
  expect(toolsetFor(crowded, undefined).tools.size).toBe(crowded.tools.length);
});

test("a channel's filter comes first, deny wins, and an allow list keeps the search", () => {
  const inventory = inventoryOf({ local: 2, remote: 500 });
  const filter = { allow: ["own_*", "mcp_s_7"], deny: ["own_1"] };
  expect(offered(inventory, filter)).toEqual(["own_0", "mcp_s_7"]);
  const { tools, switchedOff } = toolsetFor(inventory, filter);
  expect([tools.has("own_1"), switchedOff.has("own_1")]).toEqual([false, true]);
  expect(offered(inventory, { allow: ["mcp_*"], deny: [] })).toEqual([FIND_TOOLS]);
});

test.each([
  ["by default", "built-in", undefined, ["chart", FIND_TOOLS], ["rare"]],
  ["switched on by name", "built-in", { allow: [], deny: [], on: ["rare"] }, ["chart", "rare"], []],
  ["allowed by a pattern", "built-in", { allow: ["r*"], deny: [] }, [FIND_TOOLS], ["rare"]],
  ["switched off", "built-in", { allow: [], deny: ["rare"] }, ["chart"], []],
  ["with the search switched off", "built-in", { allow: [], deny: [FIND_TOOLS] }, ["chart", "rare"], []],
  ["in a user's copy", "local", undefined, ["chart", "rare"], []],
])("a tool that loads on demand, %s", (_name, source, filter, upFront, onDemand) => {
  const rare = toTool({ name: "rare", description: "Rare.", input_schema: {}, onDemand: true, execute() {} }, source);
  const inventory = { ...inventoryOf({}), tools: [...inventoryOf({}).tools, rare] };
  expect([offered(inventory, filter), toolsetFor(inventory, filter).onDemand]).toEqual([upFront, onDemand]);
});
