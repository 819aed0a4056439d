// Loads the shipped tools and the user's. A file that fails becomes a fault, and the rest load.

import { parse, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Tool } from "../domain/tool.js";
import type { HostedFile, ToolHost } from "./host/index.js";
import { explainLoadError } from "./load-error.js";
import type { Fault } from "./port.js";
import { definitionIn, toTool } from "./to-tool.js";
import { planToolFiles, shippedFile, type ToolSource } from "./tool-files.js";

export interface LocalOptions {
  toolsDir: string;
  /** The core's own. A file with the same name replaces one. */
  extraTools?: Tool[];
}

interface Loaded {
  tool: Tool;
  /** Differs whenever the tool's code does. */
  version: string;
}

export interface LocalTools {
  byName: Map<string, Loaded>;
  faults: Fault[];
  startedAt: number;
}

type LoadResult = { file: ToolSource } & HostedFile;

async function importBuilt(file: ToolSource): Promise<LoadResult> {
  try {
    const tool = toTool(definitionIn(await import(pathToFileURL(file.path).href)), file.source);
    return { file, tool, version: file.path };
  } catch (error) {
    return { file, cause: explainLoadError(error, file.path) };
  }
}

/** As it was shipped, even if a file of the user's replaces it. */
export async function shippedTool(name: string): Promise<Tool> {
  const loaded = await importBuilt(shippedFile(name));
  if ("cause" in loaded) throw new Error(`The shipped ${name} did not load: ${loaded.cause}`);
  return loaded.tool;
}

async function loadBuilt(files: ToolSource[]): Promise<LoadResult[]> {
  const outcomes = await Promise.all(files.map(importBuilt));
  // In a checkout the user's files are built too. A shipped tool is named after its file, and gives way to theirs.
  const rank = (outcome: LoadResult) =>
    Number("tool" in outcome && outcome.tool.spec.name !== parse(outcome.file.name).name.replaceAll("-", "_"));
  return outcomes.sort((a, b) => rank(a) - rank(b));
}

/** The shipped tools load in this process, and the user's files in `host`. */
export async function loadLocalTools(
  options: LocalOptions,
  host: ToolHost,
  startedAt = Date.now(),
): Promise<LocalTools> {
  const plan = planToolFiles(resolve(options.toolsDir), startedAt);
  const [hosted, built] = await Promise.all([host.load(plan.sources.map(({ path }) => path)), loadBuilt(plan.built)]);
  const outcomes = plan.sources.flatMap((file) => {
    const outcome = hosted.get(file.path);
    return outcome ? { file, ...outcome } : [];
  });
  const byName = new Map<string, Loaded>();
  const add = ({ tool, version }: Loaded) => {
    // A user's own read_file must not start to vouch for URLs, nor their own think to get numbers.
    const traits = { ...byName.get(tool.spec.name)?.tool.traits, ...tool.traits };
    byName.set(tool.spec.name, { tool: { ...tool, traits }, version });
  };
  for (const tool of options.extraTools ?? []) add({ tool, version: "" });
  const faults = [...plan.faults];
  const owners = new Map<string, string>();
  for (const outcome of [...built, ...outcomes]) {
    const { name: subject, source } = outcome.file;
    if ("cause" in outcome) {
      faults.push({ subject, cause: outcome.cause });
      continue;
    }
    const { name } = outcome.tool.spec;
    if (owners.has(name)) {
      faults.push({ subject, cause: `duplicate name: ${owners.get(name)} already defines "${name}"; rename one` });
      continue;
    }
    if (source === "local") owners.set(name, subject);
    add(outcome);
  }
  return { byName, faults, startedAt };
}
