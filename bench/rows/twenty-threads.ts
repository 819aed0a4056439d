// Row 2: as row 1, with 20 mentions dispatched at once in 20 channels. Rates are enforced, Discord's 50 requests a
// second among them, and only the limit on questions and the daily budgets are lifted. A round's figure is the median
// of its 20 times, and the row's is the median of the rounds. The slowest of the 20 is given in the same way.
// Row 3: resident memory straight after a round, with no garbage collection forced. It includes worker threads, and the
// private memory of the child process that runs the benchmark's tool file.
// Row 14, second part: row 2 on Redis (it needs redis-server).
import { alternate, type Setting, sideBySide, UNLIMITED, withRedis } from "../contender.js";
import { atMostTimes, both, type Measurement, median } from "../figures.js";
import { ORDINARY } from "../questions.js";

const timeTwenty = (setting: Setting, env?: Record<string, string>) =>
  sideBySide(setting, { enforceRates: true, env: { ...UNLIMITED, ...env } }, async (bots) => {
    const rounds = await alternate(setting, bots, async (bot) => {
      const { times } = await bot.askAtOnce(20, ORDINARY);
      return { times, ownMb: await bot.residentMb(), childrenMb: await bot.childrenMb() };
    });
    return {
      typical: both(rounds, (each) => median(each.map(({ times }) => median(times)))),
      slowest: both(rounds, (each) => median(each.map(({ times }) => Math.max(...times)))),
      own: both(rounds, (each) => median(each.map(({ ownMb }) => ownMb))),
      memory: both(rounds, (each) => median(each.map(({ ownMb, childrenMb }) => ownMb + childrenMb))),
    };
  });

export const twentyThreads: Measurement = {
  name: "twenty-threads",
  rows: [2, 3],
  async run(setting) {
    const { typical, slowest, own, memory } = await timeTwenty(setting);
    return [
      { row: 2, measure: "20 threads at once, median", unit: "ms", ...atMostTimes(1.1, typical) },
      { row: 2, measure: "20 threads at once, slowest", unit: "ms", ...slowest },
      { row: 3, measure: "Memory after that", unit: "MB", ...atMostTimes(1.4, memory) },
      { row: 3, measure: "Of which the bot's own process", unit: "MB", ...own },
    ];
  },
};

export const twentyThreadsOnRedis: Measurement = {
  name: "twenty-threads-redis",
  rows: [14],
  async run(setting) {
    const { typical } = await withRedis((env) => timeTwenty(setting, env));
    return [{ row: 14, measure: "20 threads at once, on Redis", unit: "ms", ...atMostTimes(1.2, typical) }];
  },
};
