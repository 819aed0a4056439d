// Row 1: the time from the fake's dispatch of a mention until it shows the answer as a new message, for 5 model turns
// of 300 ms and 4 tool calls. One thread at a time, default settings, rates enforced; the median of the rounds.
// Row 4, first part: in those same runs, the median time from a tool's last statement until the fake has received the
// whole of the next model request. That includes the store's commits, the SDK and the loopback hop.
// Row 14, first part: row 1 on Redis (it needs redis-server).
import { alternate, type Setting, sideBySide, withRedis } from "../contender.js";
import { atMostTimes, both, type Measurement, median, under } from "../figures.js";
import { ORDINARY } from "../questions.js";

const timeOneThread = (setting: Setting, env?: Record<string, string>) =>
  sideBySide(setting, { enforceRates: true, env }, async (bots) => {
    const rounds = await alternate(setting, bots, (bot) => bot.askAtOnce(1, ORDINARY));
    return {
      time: both(rounds, (each) => median(each.flatMap(({ times }) => times))),
      gap: both(rounds, (each) => median(each.flatMap(({ questions }) => questions.flatMap(({ gaps }) => gaps)))),
    };
  });

export const oneThread: Measurement = {
  name: "one-thread",
  rows: [1, 4],
  async run(setting) {
    const { time, gap } = await timeOneThread(setting);
    return [
      { row: 1, measure: "Mention to answer", unit: "ms", ...atMostTimes(1.02, time) },
      { row: 4, measure: "Tool's end to next request, median", unit: "ms", ...under(5, gap) },
    ];
  },
};

export const oneThreadOnRedis: Measurement = {
  name: "one-thread-redis",
  rows: [14],
  async run(setting) {
    const { time } = await withRedis((env) => timeOneThread(setting, env));
    return [{ row: 14, measure: "Mention to answer, on Redis", unit: "ms", ...atMostTimes(1.05, time) }];
  },
};
