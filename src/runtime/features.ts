// The one list of features, and what the runtime builds from it.

import type { Setup } from "../agent/deps.js";
import type { Feature, FeatureTool } from "../bot/feature.js";
import { commandsOf } from "../bot/feature.js";
import type { LoadedFiles } from "../bot/loaded.js";
import type { Views } from "../chat/view/context.js";
import { core } from "../commands/index.js";
import type { Tool } from "../domain/tool.js";
import { alerts } from "../features/alerts/index.js";
import { approvals } from "../features/approvals/index.js";
import { audit } from "../features/audit/index.js";
import { budget } from "../features/budget/index.js";
import { challenger } from "../features/challenger/index.js";
import { data } from "../features/data/index.js";
import { docs } from "../features/docs/index.js";
import { threadExport } from "../features/export/index.js";
import { helpChannel } from "../features/help-channel/index.js";
import { hooks } from "../features/hooks/index.js";
import { madeTools } from "../features/made-tools/index.js";
import { models } from "../features/models/index.js";
import { notes } from "../features/notes/index.js";
import { policy } from "../features/policy/index.js";
import { readChat } from "../features/read-chat/index.js";
import { reasoning } from "../features/reasoning/index.js";
import { recall } from "../features/recall/index.js";
import { reminders } from "../features/reminders/index.js";
import { retention } from "../features/retention/index.js";
import { roles } from "../features/roles/index.js";
import { schedules } from "../features/schedules/index.js";
import { sites } from "../features/sites/index.js";
import { skills } from "../features/skills/index.js";
import { toolSearch } from "../features/tool-search/index.js";
import { workflows } from "../features/workflows/index.js";
import type { ChannelData } from "../store/channel.js";
import type { Inventory, Toolbox } from "../toolbox/port.js";
import { toTool } from "../toolbox/to-tool.js";

/** `help` and `config` list commands and settings in this order. */
export const FEATURES: readonly Feature[] = [
  core,
  roles,
  approvals,
  sites,
  budget,
  reasoning,
  challenger,
  models,
  threadExport,
  audit,
  notes,
  skills,
  recall,
  readChat,
  docs,
  data,
  workflows,
  schedules,
  reminders,
  alerts,
  hooks,
  helpChannel,
  retention,
  toolSearch,
  policy,
  madeTools,
];

export const COMMANDS = commandsOf(FEATURES);

export const LOADERS = FEATURES.flatMap(({ loader }) => loader ?? []);
export const VIEWS: Views = Object.assign({}, ...FEATURES.map(({ views }) => views));
export const GUIDES: Setup["guides"] = Object.assign({}, ...FEATURES.map(({ guides }) => guides));

/** A feature's tool as the toolbox holds it. The toolbox is loaded before there is a bot, so the scope comes later. */
interface ScopedTool extends Tool {
  executeInScope: FeatureTool["execute"];
  definition: FeatureTool;
}

export const isScoped = (tool: Tool): tool is ScopedTool => "executeInScope" in tool;

export function featureTools(): ScopedTool[] {
  const outsideThread = () => Promise.reject(new Error("This tool works only inside a thread."));
  return FEATURES.flatMap(({ tools = [] }) => tools).map((tool) => ({
    ...toTool({ ...tool, execute: outsideThread }, "built-in"),
    needsAdmin: tool.needsAdmin,
    isForHelp: tool.isForHelp,
    executeInScope: tool.execute,
    definition: tool,
  }));
}

/** The tool as it stands with these files loaded, or none if it has nothing behind it. */
export function withLoaded(tool: Tool, loaded: LoadedFiles): Tool[] {
  if (!isScoped(tool)) return [tool];
  const { isAvailable, details, description } = tool.definition;
  if (isAvailable && !isAvailable(loaded)) return [];
  return [details ? { ...tool, spec: { ...tool.spec, description: `${description}\n\n${details(loaded)}` } } : tool];
}

export async function inventoryOf(toolbox: Toolbox, channel: ChannelData): Promise<Inventory> {
  const [shared, ...lists] = await Promise.all([
    toolbox.inventory(channel.channel),
    ...FEATURES.flatMap((feature) => feature.channelTools?.(channel) ?? []),
  ]);
  const own = lists.flat();
  if (own.length === 0) return shared;
  const taken = new Set(shared.tools.map(({ spec }) => spec.name.toLowerCase()));
  const hidden = own.filter(({ spec }) => taken.has(spec.name.toLowerCase()));
  const tools = [...shared.tools, ...own.filter((tool) => !hidden.includes(tool))];
  const clashes = hidden.map(({ spec: { name } }) => ({
    subject: name,
    cause: `it was made here, and another tool now has its name; "tools remove ${name}" removes the made one`,
  }));
  return {
    ...shared,
    tools: tools.sort((one, other) => (one.spec.name < other.spec.name ? -1 : 1)),
    faults: [...shared.faults, ...clashes],
  };
}
