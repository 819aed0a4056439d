// Which tools a channel may call, and which of them the model is told of up front.

import { isNamedIn, permits, type ToolFilter } from "../domain/settings.js";
import type { Tool, ToolSpec } from "../domain/tool.js";
import type { Inventory, Toolbox } from "./port.js";

export const FIND_TOOLS = "find_tools";
/** Past this many, a model picks tools worse and every request pays for them, so the rest are found by search. */
const MAX_OFFERED = 80;

interface Toolset {
  tools: ReadonlyMap<string, Tool>;
  switchedOff: ReadonlyMap<string, Tool>;
  upFront: ToolSpec[];
  /** The tools that the prompt only names. */
  onDemand: string[];
}

const cache = new WeakMap<Inventory, Map<string, Toolset>>();

export function toolsetFor(inventory: Inventory, filter: ToolFilter | undefined, isHelpChannel = false): Toolset {
  const byFilter = cache.get(inventory) ?? new Map<string, Toolset>();
  const key = JSON.stringify([filter, isHelpChannel]);
  const toolset = byFilter.get(key) ?? select(inventory, filter, isHelpChannel);
  cache.set(inventory, byFilter.set(key, toolset));
  return toolset;
}

function select(inventory: Inventory, filter: ToolFilter | undefined, isHelpChannel: boolean): Toolset {
  const search = inventory.tools.filter(({ spec }) => spec.name === FIND_TOOLS);
  const others = inventory.tools.filter((tool) => !search.includes(tool) && (isHelpChannel || !tool.isForHelp));
  const permitted = others.filter(({ spec }) => permits(filter, spec.name));
  const local = permitted.filter(({ source }) => !source.startsWith("mcp:"));
  const preferred = local.length <= MAX_OFFERED ? local : local.filter(({ source }) => source !== "local");
  const hasTooMany = permitted.length > MAX_OFFERED;
  const canLoad = search[0]?.source === "built-in" && permits(filter && { ...filter, allow: [] }, FIND_TOOLS);
  const onDemand = permitted.filter((tool) => canLoad && tool.onDemand && !isNamedIn(filter, tool.spec.name));
  const neededSearch = hasTooMany || onDemand.length > 0 ? search : [];
  const offered = (hasTooMany ? preferred : permitted).filter((tool) => !onDemand.includes(tool));
  return {
    tools: byName([...permitted, ...neededSearch]),
    switchedOff: byName(others.filter(({ spec }) => !permits(filter, spec.name))),
    upFront: [...offered, ...neededSearch].map(({ spec }) => spec),
    onDemand: onDemand.map(({ spec }) => spec.name),
  };
}

export async function needsAdmin(toolbox: Pick<Toolbox, "inventory">, name: string): Promise<boolean> {
  return (await toolbox.inventory()).tools.some((tool) => tool.needsAdmin && tool.spec.name === name);
}

const byName = (tools: Tool[]) => new Map(tools.map((tool) => [tool.spec.name, tool]));
