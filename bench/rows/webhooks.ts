// Row 11: one Alertmanager hook gets 1,000 deliveries for 50 incidents in 10 s, each on a new connection, sent on time
// whether or not the last has been answered. An incident fires, gains a second alert at its 10th delivery, and ends at
// its 20th; the rest are repeats. None is lost if every thread has one answer, the second alert and the end.
// The bot has answered a few questions beforehand, as in the other timed rows.
import { setTimeout as sleep } from "node:timers/promises";
import { say } from "../../test/fakes/claude.js";
import { alert, deliver, group, hookEnv } from "../../test/features/hooks/payloads.js";
import { freePort } from "../../test/support/ports.js";
import { type Contender, startProduct, UNLIMITED, using, warmUp } from "../contender.js";
import { exactly, type Measurement, median, under } from "../figures.js";

const ROW = 11;
const ROUNDS = 20;
const GAP_MS = 10;
/** Both platforms take about one post a second in a channel. */
const SHOWN_WITHIN_MS = 400_000;

function alertsIn(round: number) {
  if (round === ROUNDS - 1) return [alert("a", 0, 5), alert("b", 1, 5)];
  return round < ROUNDS / 2 - 1 ? [alert("a")] : [alert("a"), alert("b", 1)];
}

/** Gives each delivery's milliseconds until its 2xx, or Infinity if it got none. */
async function sendAll(port: number, incidents: number): Promise<number[]> {
  const start = performance.now();
  const times: Promise<number>[] = [];
  for (let index = 0; index < incidents * ROUNDS; index++) {
    const { body } = group(alertsIn(Math.floor(index / incidents)), { name: `INCIDENT${index % incidents}` });
    await sleep(Math.max(0, start + index * GAP_MS - performance.now()));
    const sentAt = performance.now();
    const answer = deliver(port, "prod", "alertmanager", { body, headers: { connection: "close" } });
    times.push(
      answer.then(({ status }) => (status < 300 ? performance.now() - sentAt : Infinity)).catch(() => Infinity),
    );
  }
  return Promise.all(times);
}

function threadsOf({ chat }: Contender) {
  const threads = chat.topLevel().filter(({ text }) => text.includes("INCIDENT"));
  const whole = threads.filter(({ text, thread }) => {
    const shown = chat.replies(thread).join("\n");
    const isOnce = (part: string) => shown.split(part).length === 2;
    return text.includes("Resolved") && ["FINDINGS", "Now firing", "Resolved on"].every(isOnce);
  });
  return { all: threads.length, whole: whole.length };
}

export const webhooks: Measurement = {
  name: "webhooks",
  rows: [ROW],
  async run(setting) {
    const incidents = setting.isQuick ? 5 : 50;
    const port = await freePort();
    const env = { ...UNLIMITED, ...hookEnv(port), THINKTHREAD_ALERT_RUNS_PER_HOUR: String(incidents) };
    return using(startProduct(setting, { env }), async (bot) => {
      await warmUp(bot);
      let modelCalls = 0;
      bot.model.script(() => {
        modelCalls++;
        return { blocks: [say("FINDINGS")], delayMs: 300 };
      });
      bot.chat.slash("ops", "ana", "/think hook add prod alertmanager");
      const added = async () => {
        while (!bot.chat.everything().includes("/hooks/prod")) await sleep(50);
      };
      await bot.within(30_000, "the hook", added());
      // The first fetch loads its client, which is not the bot's time.
      await fetch(`http://127.0.0.1:${port}/healthz`);

      const start = performance.now();
      const times = (await sendAll(port, incidents)).sort((one, other) => one - other);
      while (threadsOf(bot).whole < incidents && performance.now() < start + SHOWN_WITHIN_MS) await sleep(500);
      const { all, whole } = threadsOf(bot);
      const count = (measure: string, wanted: number, product: number) =>
        ({ row: ROW, measure, unit: "", ...exactly(wanted, { product }) }) as const;
      const p99 = times[Math.ceil(times.length * 0.99) - 1] ?? Infinity;
      return [
        count("Deliveries that got 2xx", times.length, times.filter(Number.isFinite).length),
        count("Threads", incidents, all),
        count("Threads with one answer, the update and the end", incidents, whole),
        count("Model calls", incidents, modelCalls),
        { row: ROW, measure: "Until 2xx: median", unit: "ms", product: median(times) },
        { row: ROW, measure: "Until 2xx: 99th percentile", unit: "ms", ...under(100, { product: p99 }) },
        { row: ROW, measure: "Until all is shown", unit: "s", product: (performance.now() - start) / 1000 },
      ];
    });
  },
};
