import type { Config } from "../config/index.js";
import { forgetBackfill } from "../features/recall/backfill.js";
import { closeStorage, embeddedStorage, openStorage, requireDurable } from "../runtime/storage.js";
import { hasBeenUsed, hasEmbeddedStore, markOf, type StoreFlags } from "../runtime/store-checks.js";
import { copySqliteInto } from "../store/sqlite/index.js";
import type { Store } from "../store/store.js";
import { UserError } from "../util/errors.js";
import { plural } from "../util/text.js";

export async function migrate(config: Config, flags: StoreFlags): Promise<void> {
  const { dataDir, redisUrl } = config;
  if (!redisUrl) throw new UserError("Set THINKTHREAD_REDIS_URL to the Redis that the store should move to.");
  if (!hasEmbeddedStore(dataDir))
    throw new UserError(`There is no store in ${dataDir}. Set THINKTHREAD_DATA_DIR to where it is.`);
  // The source's lock keeps any bot from writing to it during the copy.
  const source = embeddedStorage(dataDir, true);
  try {
    const target = await openStorage(config, { exclusive: true });
    try {
      for (const problem of requireDurable(target, config)) console.error(problem);
      await copy(dataDir, source.store, target.store, flags);
    } finally {
      await closeStorage(target);
    }
  } finally {
    await closeStorage(source);
  }
}

async function copy(dataDir: string, source: Store, target: Store, { useOldStore }: StoreFlags): Promise<void> {
  const [migrating, movedTo] = [markOf(target, "migrating"), markOf(source, "movedTo")];
  const isResuming = (await migrating.get()) === dataDir;
  if (!isResuming && (await hasBeenUsed(target))) {
    throw new UserError(
      "That Redis database already holds a thinkthread's data, so nothing was copied. Use an empty one, such as redis://host/1.",
    );
  }
  if (!isResuming && !useOldStore && (await movedTo.get()) === "redis") {
    throw new UserError(
      `The store in ${dataDir} is out of date, because the bot has already moved to a Redis. To copy it anyway, and perhaps repeat recent answers and writes, add --use-old-store.`,
    );
  }
  await migrating.set(dataDir);
  await forgetBackfill({ store: target });
  const { threads, records } = await copySqliteInto(dataDir, target.backend);
  // In this order, there is no moment at which a bot could start on both.
  await movedTo.set("redis");
  await migrating.delete();
  console.log(
    `Copied ${plural(threads, "thread")} and ${plural(records, "record")} to Redis. ${dataDir} keeps its data and any OAuth tokens, but the bot no longer starts on its store.`,
  );
}
