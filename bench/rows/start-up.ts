// Row 7, second part: the time from spawning the product until it has answered a mention, of 2 instant turns, that is
// sent the moment it says it is listening. One store holds 100,000 finished threads in 20 channels, and the other,
// which stands in the floor's column, is empty. They take turns, each after one start that is not counted, and the
// figure is the median of the rounds. The stored threads are copies of real ones.
import { parseThreadId } from "../../src/domain/identity.js";
import type { Backend } from "../../src/store/backend.js";
import { openSqlite } from "../../src/store/sqlite/index.js";
import { orderIn, type Pair, type Setting, scratchFolder, startProduct, using } from "../contender.js";
import { atMostTimes, both, type Measurement, median } from "../figures.js";
import { INSTANT } from "../questions.js";

const ORIGINALS = 20;
/** The writes that are under way together share a commit. */
const BATCH = 2000;

export async function storeFinished(backend: Backend, id: string, lines: string[]) {
  const now = Date.now();
  await Promise.all(lines.map((line, index) => backend.append(id, `copy ${index}`, line, { now })));
  await finish(backend, id, lines.length);
}

async function finish(backend: Backend, id: string, length: number) {
  const lease = await backend.lease(id);
  if (!lease || !(await backend.settle(id, length, lease.token))) throw new Error(`Could not settle ${id}.`);
}

async function seed(setting: Setting, folder: string, threads: number) {
  const env = { THINKTHREAD_DATA_DIR: folder };
  await using(startProduct({ ...setting, profileDir: undefined }, { env }), (bot) => bot.askAtOnce(ORIGINALS, INSTANT));
  const backend = openSqlite(folder, { exclusive: true });
  const copiesOfEach = threads / ORIGINALS - 1;
  for (const [original, id] of (await backend.threads({})).entries()) {
    const lines = await backend.read(id, 0);
    await finish(backend, id, lines.length);
    // Both platforms' ids are digits, and the first ones are the time: these threads are older than any real one.
    const { channel, local } = parseThreadId(id);
    const ids = Array.from({ length: copiesOfEach }, (_, copy) => {
      const serial = String(original * copiesOfEach + copy).padStart(7, "0");
      return `${channel}/10${serial}${local.slice(9)}`;
    });
    for (let from = 0; from < ids.length; from += BATCH)
      await Promise.all(ids.slice(from, from + BATCH).map((copy) => storeFinished(backend, copy, lines)));
  }
  const [stored, due] = [await backend.threads({}), await backend.due(Number.MAX_SAFE_INTEGER)];
  await backend.scrub();
  await backend.close();
  if (stored.length !== threads || due.length > 0)
    throw new Error(`The store has ${stored.length} of ${threads} threads, and ${due.length} are unfinished.`);
}

export const timeStart = (setting: Setting, env: Record<string, string>) =>
  using(startProduct(setting, { env }), async (bot) => {
    await bot.askAtOnce(1, INSTANT);
    return performance.now() - bot.startedAt;
  });

export const startUp: Measurement = {
  name: "start-up",
  rows: [7],
  async run(setting) {
    const [threads, rounds] = setting.isQuick ? [2000, 1] : [100_000, 5];
    const full = scratchFolder();
    await seed(setting, full, threads);
    const times: Pair<number[]> = { floor: [], product: [] };
    for (let round = 0; round <= rounds; round++) {
      for (const side of orderIn(round))
        times[side].push(
          await timeStart(setting, { THINKTHREAD_DATA_DIR: side === "product" ? full : scratchFolder() }),
        );
    }
    const typical = both(times, (each) => median(each.slice(1)));
    const measure = `Start-up with ${threads.toLocaleString("en")} threads, against an empty store`;
    return [{ row: 7, measure, unit: "ms", ...atMostTimes(1.2, typical) }];
  },
};
