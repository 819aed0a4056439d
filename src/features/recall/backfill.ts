// Indexes the threads that were stored before there was an index, or before its format last changed.
import { randomUUID } from "node:crypto";
import { memoryStore, ThreadLog } from "../../agent/log.js";
import type { Services } from "../../bot/services.js";
import { groupByChannel, parseChannelKey } from "../../domain/identity.js";
import { pause } from "../../util/change-notifier.js";
import { messageOf } from "../../util/errors.js";
import { plural } from "../../util/text.js";
import { indexEntryOf } from "./content.js";
import { batchesOf, INDEX_FORMAT, type IndexEntry, ThreadIndex } from "./thread-index.js";

/** Lets the bot first deal with what was waiting for it to start. */
const START_AFTER_MS = 1000;
/** Another process takes over when the one at work has not been heard from for this long. */
const CLAIM_MS = 60_000;

interface BackfillMark {
  /** The format in which every thread has been indexed. */
  done?: number;
  claim?: { by: string; until: number };
}

const MARK = "backfill";
const marksOf = ({ store }: Pick<Services, "store">) => store.collection<BackfillMark>("recall-backfill");

export const isBackfilled = async (services: Services) => (await marksOf(services).get(MARK))?.done === INDEX_FORMAT;
export const markBackfilled = (services: Pick<Services, "store">) =>
  marksOf(services).set(MARK, { done: INDEX_FORMAT });
/** For a store that is about to be given threads from elsewhere. */
export const forgetBackfill = (services: Pick<Services, "store">) => marksOf(services).delete(MARK);

/** After an interruption it passes over the threads that are indexed, without reading their logs. */
export async function backfill(services: Services, signal: AbortSignal): Promise<void> {
  const { store, logger } = services;
  if (await isBackfilled(services)) return;
  if ((await store.backend.threads({ limit: 1 })).length === 0) return markBackfilled(services);
  await pause(START_AFTER_MS, signal);
  const self = randomUUID();
  const mayGoOn = async () => !signal.aborted && (await claim(services, self));
  if (!(await mayGoOn())) return;

  // Oldest first, because a search prefers the higher number of two threads that match alike.
  const threads = (await store.backend.threads({})).reverse();
  logger.info({}, `Indexing ${plural(threads.length, "stored thread")} for recall, in the background.`);
  for (const [key, ids] of groupByChannel(threads)) {
    const index = new ThreadIndex(store, services.channelData(parseChannelKey(key)));
    for (const batch of batchesOf(ids)) {
      if (!(await mayGoOn())) return;
      const indexed = await index.indexed(batch);
      const entries: IndexEntry[] = [];
      for (const thread of batch.filter((id) => !indexed.has(id))) {
        const start = performance.now();
        const entry = await readEntry(services, thread);
        if (entry) entries.push(entry);
        // Resting for as long as it worked leaves at least half of the time to answers.
        await pause(performance.now() - start, signal);
        if (signal.aborted) return;
      }
      await index.add(entries);
    }
  }
  await markBackfilled(services);
  logger.info({}, "Every stored thread is indexed for recall.");
}

/** This only saves work, since it is safe for two processes to index one thread. */
async function claim(services: Services, by: string): Promise<boolean> {
  const now = services.now();
  const mark = await marksOf(services).update(MARK, (current = {}) => {
    const isTaken =
      services.coordinator.isShared && current.claim && current.claim.by !== by && current.claim.until > now;
    return isTaken || current.done === INDEX_FORMAT ? current : { claim: { by, until: now + CLAIM_MS } };
  });
  return mark.claim?.by === by;
}

/** A failing store ends the backfill until its next turn, but a damaged log costs only itself. */
async function readEntry({ store, now, secrets, logger }: Services, thread: string): Promise<IndexEntry | undefined> {
  const lines = await store.readLog(thread);
  try {
    const log = new ThreadLog(thread, { ...memoryStore(), read: async () => lines }, now);
    await log.sync();
    return indexEntryOf(log, secrets.mask);
  } catch (error) {
    logger.warn({ thread }, `A thread could not be indexed for recall: ${messageOf(error)}`);
    return undefined;
  }
}
