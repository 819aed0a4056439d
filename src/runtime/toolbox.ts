// Loads the bot's tools and the features' files, and reloads them in every process.

import { randomUUID } from "node:crypto";
import type { LoadedFiles } from "../bot/loaded.js";
import type { Services } from "../bot/services.js";
import { reloadEnvFile } from "../config/env-file.js";
import type { Config } from "../config/index.js";
import type { Tool } from "../domain/tool.js";
import type { Secrets } from "../secrets/mask.js";
import type { Collection } from "../store/store.js";
import { createToolbox, type WatchableToolbox } from "../toolbox/index.js";
import type { Fault, Inventory } from "../toolbox/port.js";
import { messageOf } from "../util/errors.js";
import type { Logger } from "../util/logger.js";
import { FEATURES, featureTools, LOADERS, withLoaded } from "./features.js";
import { Loaders, logReports } from "./loaders.js";

/** Rejects if a required file has a mistake, unless it is opened only to diagnose that. */
export async function openToolbox(
  config: Config,
  secrets: Secrets,
  logger: Logger,
  extraTools: Tool[] = [],
  { isDiagnosis = false } = {},
): Promise<WatchableToolbox & { loaded: LoadedFiles }> {
  const toolbox = await createToolbox({
    toolsDir: config.toolsDir,
    mcpConfigPath: config.mcpConfig,
    maxMcpProcesses: config.maxMcpProcesses,
    dataDir: config.dataDir,
    env: config.env,
    network: config.network,
    logger,
    onSecrets: secrets.add,
    extraTools: [...featureTools(), ...extraTools],
  });
  const loaders = new Loaders(LOADERS, { config, secrets, features: FEATURES, toolbox });
  await loaders.load();
  if (loaders.failure && !isDiagnosis) {
    await Promise.all([toolbox.close(), loaders.close()]);
    throw loaders.failure;
  }
  let inventories = new WeakMap<Inventory, Inventory>();
  loaders.changed.listen(() => {
    inventories = new WeakMap();
  });
  return {
    ...toolbox,
    loaded: loaders,
    async inventory(channel) {
      const all = await toolbox.inventory(channel);
      const available = inventories.get(all) ?? {
        ...all,
        tools: all.tools.flatMap((tool) => withLoaded(tool, loaders)),
      };
      inventories.set(all, available);
      return available;
    },
    async reload() {
      const faults = takeNewVariables(config, secrets);
      const reloaded = await toolbox.reload();
      await loaders.load();
      // This also starts a loader's slow work in a process that only heard of the refresh.
      void loaders.reports().then((reports) => logReports(reports, logger));
      return { ...reloaded, faults: [...faults, ...reloaded.faults] };
    },
    watch(onReload) {
      toolbox.watch(onReload);
      loaders.watch(logger);
    },
    async close() {
      await Promise.all([toolbox.close(), loaders.close()]);
    },
  };
}

/** A new server or tool often comes with a new token in .env. */
function takeNewVariables({ env }: Config, secrets: Secrets): Fault[] {
  try {
    reloadEnvFile(env);
    secrets.addVariables(env);
    return [];
  } catch (error) {
    return [{ subject: ".env", cause: messageOf(error) }];
  }
}

const LATEST = "refresh";

export class ToolReloader {
  readonly #marks: Collection<string>;
  /** The last refresh that this process has acted on. */
  #known?: string;

  constructor(private readonly services: Pick<Services, "store" | "coordinator" | "toolbox" | "logger">) {
    this.#marks = services.store.collection("bot");
    services.coordinator.subscribe("refresh", (mark) => this.#follow(mark));
  }

  async refresh() {
    const { coordinator, toolbox } = this.services;
    if (coordinator.isShared) {
      const mark = randomUUID();
      await this.#marks.set(LATEST, mark);
      this.#known = mark;
      await coordinator.publish("refresh", mark);
    }
    return toolbox.reload();
  }

  /** A process that was cut off from Redis has missed what was published meanwhile. */
  async catchUp(): Promise<void> {
    const mark = (await this.#marks.get(LATEST)) ?? "";
    this.#known ??= mark;
    this.#follow(mark);
  }

  #follow(mark: string): void {
    if (mark === this.#known) return;
    this.#known = mark;
    const { toolbox, logger } = this.services;
    toolbox.reload().catch((error) => logger.error({}, `Reloading tools failed: ${messageOf(error)}`));
  }
}
