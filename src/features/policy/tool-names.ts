// Tells a misspelt tool from one that is only absent now, as when its server is down.

import type { Inventory, Toolbox } from "../../toolbox/port.js";
import { UserError } from "../../util/errors.js";
import { isOneSlipFrom } from "./mistake.js";

/** As `SettingContext.findTool`, but an absent tool keeps its place in the rule, which holds once the tool is back. */
export async function findTool(name: string, toolbox: Pick<Toolbox, "inventory">, onAbsent: (cause: string) => void) {
  if (!/^[\w-]{1,64}$/.test(name)) return undefined;
  const inventory = await wholeInventory(toolbox);
  const found = inventory.tools.find(({ spec }) => spec.name.toLowerCase() === name.toLowerCase());
  if (found) return found.spec.name;
  const meant = meantBy(name, inventory);
  if (meant) {
    throw new UserError(
      `There is no tool "${name}". Did you mean "${meant}"? If not, take the name out, or in "tools" and "approvals" write ${name}*.`,
    );
  }
  onAbsent(`There is no tool "${name}" now. Check its spelling.`);
  return name;
}

/** A tool that is one slip away, unless what would have given the name itself has failed to load. */
function meantBy(name: string, { tools, faults, servers }: Inventory): string | undefined {
  const withoutDigits = (text: string) => text.replace(/\d/g, "");
  const near = tools.find(
    ({ spec }) => isOneSlipFrom(name, spec.name) && withoutDigits(name) !== withoutDigits(spec.name),
  );
  if (!near) return undefined;
  const isOfSameServer = name.startsWith(prefixOf(near.source.replace(/^mcp:/, "")));
  const haveFilesLoaded = faults.every(({ subject }) => servers.some((server) => server.name === subject));
  return (near.source.startsWith("mcp:") ? isOfSameServer : haveFilesLoaded) ? near.spec.name : undefined;
}

/** The shared tools, and those of the servers that are kept for some channels. */
async function wholeInventory(toolbox: Pick<Toolbox, "inventory">): Promise<Inventory> {
  const shared = await toolbox.inventory();
  const ids = new Set(shared.servers.flatMap(({ channels = [] }) => channels.slice(0, 1)));
  const kept = await Promise.all([...ids].map((id) => toolbox.inventory({ platform: "", workspace: "", id })));
  return { ...shared, tools: [shared, ...kept].flatMap(({ tools }) => tools) };
}

const prefixOf = (server: string) => `mcp_${server.replace(/[^\w-]/g, "_")}_`;
