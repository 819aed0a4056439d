// Row 15: runs a second on Redis (it needs redis-server), with 1, 2 and 4 processes at work, of which one also listens.
// 400 questions are dispatched at once, two in each channel. Each takes 5 turns from a model that answers at once, at
// `steps` verbosity. The share of the machine's CPU that the bot's processes use shows whether they are the limit.
import { availableParallelism } from "node:os";
import { type Contender, startProduct, UNLIMITED, using, warmUp, withRedis } from "../contender.js";
import { type Figure, type Measurement, median } from "../figures.js";
import { ORDINARY } from "../questions.js";

async function throughput(bot: Contender, processes: number, questions: number) {
  const workers = Array.from({ length: processes - 1 }, bot.startWorker);
  const cpuSeconds = async () => {
    const times = await Promise.all([bot, ...workers].map((each) => each.cpuSeconds()));
    return times.reduce((sum, seconds) => sum + seconds);
  };
  try {
    await Promise.all(workers.map(({ ready }) => ready));
    await warmUp(bot);
    const [start, cpuBefore] = [performance.now(), await cpuSeconds()];
    await bot.askAtOnce(questions, { ...ORDINARY, turnMs: 0 });
    const seconds = (performance.now() - start) / 1000;
    const cpu = (100 * ((await cpuSeconds()) - cpuBefore)) / seconds / availableParallelism();
    return { perSecond: questions / seconds, cpu };
  } finally {
    await Promise.all(workers.map((worker) => worker.stop({ isClean: false })));
  }
}

export const workers: Measurement = {
  name: "workers",
  rows: [15],
  async run(setting) {
    const figures: Figure[] = [];
    for (const processes of [1, 2, 4]) {
      const rounds = [];
      for (let round = 0; round < setting.rounds; round++) {
        const measure = (bot: Contender) => throughput(bot, processes, setting.isQuick ? 40 : 400);
        rounds.push(await withRedis((env) => using(startProduct(setting, { env: { ...UNLIMITED, ...env } }), measure)));
      }
      const [perSecond, cpu] = [median(rounds.map((each) => each.perSecond)), median(rounds.map((each) => each.cpu))];
      figures.push(
        { row: 15, measure: `Runs a second, with ${processes} at work`, unit: "", product: perSecond },
        { row: 15, measure: "Their share of the machine's CPU", unit: "%", product: cpu },
      );
    }
    return figures;
  },
};
