import { expect } from "vitest";
import { call, say } from "../fakes/claude.js";
import { gauge, tell, told } from "../features/workflows/support.js";
import { until } from "../support/until.js";
import { scenario } from "../support/world.js";

const ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n";

scenario(
  "disputes and workflows follow results through queries and files",
  async (world) => {
    const { model } = world;
    gauge(world, "broken", "down");
    const setSales = gauge(world, "sales", "region,units\neu,1\neu,2\nus,4");
    model.script(
      [
        call("broken"),
        call("sales"),
        call("sql", { query: "select region, sum(units) * 1001 units from T2 group by 1" }),
      ],
      [call("run_js", { code: 'writeFile("copy.csv", "a,b\\n=1+1," + JSON.parse(result("T3")).rows[0][1])' })],
      [call("read_file", { path: "copy.csv" })],
      [say("Counted [T5].")],
    );
    await world.start();
    const { thread } = await tell(world, "ops", "ben", "how are sales?", /Counted/);
    expect(model.requests.at(-1).results.at(-1).text).toContain("'=1+1,3003");

    const { shown } = await tell(world, thread, "ben", "save sales", /Saved sales/);
    expect(shown).toMatch(/T1 sales.*\n.*T2 sql.*from T1 group[\s\S]*Never replayed[\s\S]*run_js/);
    model.script([say("Looked again.")]);
    await tell(world, thread, "chen", "dispute T2 that was staging", /Looked again/);
    model.script([say("It still holds [T5].")]);
    await tell(world, thread, "ben", "so?", /still holds[\s\S]*T2/);

    setSales("region,units\neu,7");
    model.script([say("Replayed.")]);
    world.chat.post("ops", "ben", "@bot run sales");
    await world.says("Replayed.");
    expect(told(world)).toContain('["eu",7007]');
  },
  { on: ["slack"] },
);

scenario(
  "a query ends on stop and at its time limit, and the URL that it composes is not given",
  async (world) => {
    const { chat, model } = world;
    const THINKTHREAD_FETCH_ALLOWED_HOSTS = new URL(model.url).host;
    await world.start({ THINKTHREAD_SQL_TIMEOUT_SECONDS: 3600, THINKTHREAD_FETCH_ALLOWED_HOSTS }, { sharesEnv: true });
    model.script([call("sql", { query: ENDLESS })]);
    const stopped = chat.post("ops", "ben", "@bot count on");
    await world.sees(stopped, "sql");
    await tell(world, stopped, "ben", "stop", /Stopped/);

    model.script(
      [call("sql", { query: `select '${model.url}/' || '?q=' || 42 url` })],
      [call("web_fetch", { url: `${model.url}/?q=42` })],
      [say("Fetched.")],
    );
    await world.button(chat.post("ops", "ben", "@bot look it up"), /Approve/);
    expect(told(world)).toContain(`["${model.url}/?q=42"]`);

    await world.stop();
    await world.start({ THINKTHREAD_SQL_TIMEOUT_SECONDS: 0.05 });
    model.script([call("sql", { query: ENDLESS })], [say("Too slow.")]);
    chat.post("ops", "ben", "@bot count again");
    await until("the limit", () => told(world).includes("time limit of 0.05 s (THINKTHREAD_SQL_TIMEOUT_SECONDS)"));
  },
  { on: ["discord"] },
);
