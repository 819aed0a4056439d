// Row 10: one `sql` call that loads a gzipped CSV of four columns and groups it, from the model's reply until its next
// request. It is made on a tenth of the rows, and then on a million. The totals are checked. The floor has no part in it.
import { gzipSync } from "node:zlib";
import { call, say } from "../../test/fakes/claude.js";
import { type Contender, startProduct, UNLIMITED, using } from "../contender.js";
import type { Figure, Measurement } from "../figures.js";
import { driver } from "./large-inputs.js";

const ROWS = 1_000_000;
const TIME_LIMIT_S = 20;
const REGIONS = 8;
const QUERY = "select region, count(*) as orders, sum(usd) as usd from orders group by 1 order by 1";

function orders(rows: number): Buffer {
  const line = (id: number) => `${id},2026-03-${10 + (id % 20)},region${id % REGIONS},${id % 997}.25\n`;
  return gzipSync(`id,day,region,usd\n${Array.from({ length: rows }, (_, id) => line(id)).join("")}`);
}

async function secondsToGroup(contender: Contender, rows: number): Promise<number> {
  const bot = driver(contender);
  const channel = bot.nextChannel();
  await bot.ask([], { channel, file: { name: "orders.csv.gz", bytes: orders(rows) } });
  const requests: { at: number; text: string }[] = [];
  contender.model.script((request) => (requests.push(request) === 1 ? [call("sql", { query: QUERY })] : [say("DONE")]));
  await bot.sees(bot.post(channel, "total it"), "DONE");

  const [asked, answered] = requests;
  let usd = 0;
  for (let id = 0; id < rows; id += REGIONS) usd += (id % 997) + 0.25;
  if (!asked || !answered?.text.includes(`,${rows / REGIONS},${usd}]`))
    throw new Error(`The totals are wrong or missing: ${answered?.text.slice(-500)}`);
  return (answered.at - asked.at) / 1000;
}

export const sqlRows: Measurement = {
  name: "sql",
  rows: [10],
  run: (setting) =>
    using(startProduct(setting, { env: UNLIMITED }), async (bot): Promise<Figure[]> => {
      const tenth = await secondsToGroup(bot, ROWS / 10);
      const small: Figure = { row: 10, measure: "Load and group 100,000 rows", unit: "s", product: tenth };
      if (setting.isQuick) return [small];
      const whole = await secondsToGroup(bot, ROWS);
      const target = { text: `under ${TIME_LIMIT_S}`, isMet: whole < TIME_LIMIT_S };
      return [
        small,
        { row: 10, measure: "Load and group 1,000,000 rows", unit: "s", product: whole, target },
        { row: 10, measure: "Growth in time, for ten times the rows", unit: "", product: whole / tenth },
      ];
    }),
};
