import type { LoopDeps } from "../agent/deps.js";
import type { ThreadLog } from "../agent/log.js";
import type { Adapter } from "../chat/adapter.js";
import type { Pacer } from "../chat/pacer.js";
import type { Config } from "../config/index.js";
import type { Channel } from "../domain/identity.js";
import type { Cost, Model, Usage } from "../domain/model.js";
import type { Policy } from "../domain/policy.js";
import type { Secrets } from "../secrets/mask.js";
import type { ChannelData } from "../store/channel.js";
import type { Coordinator } from "../store/coordinator.js";
import type { Reservations } from "../store/reservations.js";
import type { Ledger } from "../store/spend.js";
import type { Store } from "../store/store.js";
import type { Inventory, Reloaded, Toolbox } from "../toolbox/port.js";
import type { Logger } from "../util/logger.js";
import type { HeardStops } from "./heard-stops.js";
import type { LoadedFiles } from "./loaded.js";

/** The parts of a running bot. The runtime builds them, and commands and features are given them. */
export interface Services {
  config: Config;
  logger: Logger;
  secrets: Secrets;
  store: Store;
  coordinator: Coordinator;
  toolbox: Toolbox;
  loaded: LoadedFiles;
  model: Model;
  pacer: Pacer;
  ledger: Ledger;
  reservations: Reservations;
  stops: HeardStops;
  adapters: ReadonlyMap<string, Adapter>;
  now(): number;
  priceOf(model: string, usage: Usage): Cost;
  /** The policy file in force. A channel's settings already include it. */
  policy(): Policy;
  channelData(channel: Channel): ChannelData;
  /** The toolbox's tools and the channel's own, whether or not they are switched on. */
  inventoryOf(channel: ChannelData): Promise<Inventory>;
  /** Reloads the tools and the features' files in every process. */
  reloadTools(): Promise<Reloaded>;
  /** Has every process end a channel's MCP servers and erase their files. */
  purgeServers(channelKey: string): Promise<void>;
  /** What the loop needs in order to work on one of this channel's logs. */
  loopDeps(channel: ChannelData, log: ThreadLog, signal: AbortSignal): LoopDeps;
}
