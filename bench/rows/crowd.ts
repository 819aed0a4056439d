// Row 6: 1,000 mentions, 5 in each of 200 channels, are dispatched at once, and each takes row 1's 5 turns of 300 ms.
// Rates are enforced, and only the limits on questions, budgets and runs at once are lifted. Five seconds after the last
// answer, it counts the threads that hold their answer exactly once, and the share of all platform calls that got a
// 429. Peak memory is the most that was resident in samples taken four times a second. The floor runs first, alone.
import { setTimeout as sleep } from "node:timers/promises";
import { type Contender, type Pair, startFloor, startProduct, UNLIMITED, using } from "../contender.js";
import { atMostTimes, both, exactly, type Measurement, median, under } from "../figures.js";
import { ORDINARY } from "../questions.js";

const SAMPLE_MS = 250;
/** With no answer for this long, the rest are taken to be lost. */
const STALLED_MS = 60_000;

async function withstand(bot: Contender, threads: number, lingerMs: number) {
  const start = performance.now();
  const questions = Array.from({ length: threads }, () => bot.ask(bot.nextChannel(), ORDINARY));
  let [missing, lastAnswerAt, peakMb] = [threads, start, 0];
  for (const { answered } of questions) {
    void answered.then(() => {
      missing--;
      lastAnswerAt = performance.now();
    });
  }
  while (performance.now() < lastAnswerAt + (missing > 0 ? STALLED_MS : lingerMs)) {
    peakMb = Math.max(peakMb, await bot.residentMb());
    await sleep(SAMPLE_MS);
  }
  // An answer that never comes is a figure to report, not a failure of the benchmark.
  if (missing > 0)
    console.error(`${missing} answers never came on ${bot.chat.platform}. The bot printed:\n${bot.output()}`);
  return {
    once: questions.filter(({ copies }) => copies() === 1).length,
    throttled: (100 * bot.chat.throttled) / bot.chat.calls.length,
    peakMb,
    seconds: (lastAnswerAt - start) / 1000,
  };
}

export const crowd: Measurement = {
  name: "crowd",
  rows: [6],
  async run(setting) {
    const [threads, lingerMs] = setting.isQuick ? [50, 500] : [1000, 5000];
    const options = { enforceRates: true, env: { ...UNLIMITED, THINKTHREAD_MAX_RUNS: String(threads) } };
    const rounds: Pair<Awaited<ReturnType<typeof withstand>>[]> = { floor: [], product: [] };
    for (let round = 0; round < setting.rounds; round++) {
      rounds.floor.push(await using(startFloor(setting, options), (bot) => withstand(bot, threads, lingerMs)));
      rounds.product.push(await using(startProduct(setting, options), (bot) => withstand(bot, threads, lingerMs)));
    }
    const of = (field: keyof (typeof rounds.floor)[number], pick = median) =>
      both(rounds, (each) => pick(each.map((seen) => seen[field])));
    return [
      {
        row: 6,
        measure: "Threads answered exactly once",
        unit: "",
        ...exactly(
          threads,
          of("once", (counts) => Math.min(...counts)),
        ),
      },
      { row: 6, measure: "Calls throttled", unit: "%", ...under(1, of("throttled")) },
      { row: 6, measure: "Peak resident memory", unit: "MB", ...under(400, of("peakMb")) },
      { row: 6, measure: "Until the last answer", unit: "s", ...atMostTimes(1.25, of("seconds")) },
    ];
  },
};
