// What the commands that only read the store have in common. They work beside a running bot.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../config/index.js";
import { embeddedStorage, openStorage, type Storage } from "../runtime/storage.js";
import { Secrets } from "../secrets/mask.js";
import { DATABASE_FILE } from "../store/sqlite/index.js";
import { readConfig as readMcpConfig } from "../toolbox/mcp/config/read.js";
import { silentLogger } from "../util/logger.js";
import { terminalStoreDir } from "./chat.js";

export async function knownSecrets({ env, network, mcpConfig, dataDir }: Config): Promise<Secrets> {
  const secrets = new Secrets(env);
  const options = { configPath: mcpConfig, dataDir, env, network, logger: silentLogger, onSecrets: secrets.add };
  const { servers } = await readMcpConfig(options).catch(() => ({ servers: [] }));
  for (const server of servers) secrets.add(server.secrets);
  return secrets;
}

/** The bot's store and the terminal's, where they exist. Neither is locked or created. */
export async function openExisting(config: Config): Promise<Storage[]> {
  const isThere = (folder: string) => existsSync(join(folder, DATABASE_FILE));
  const terminal = terminalStoreDir(config);
  return [
    ...(config.redisUrl || isThere(config.dataDir) ? [await openStorage(config, { exclusive: false })] : []),
    ...(isThere(terminal) ? [embeddedStorage(terminal, false)] : []),
  ];
}
