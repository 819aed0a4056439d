// Follows each guide as it is written: every message in it is sent, and every command line is run.
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { plain } from "../commands/support.js";
import type { FakeThread, Someone } from "../fakes/chat.js";
import { call, say } from "../fakes/claude.js";
import { alert, deliver, group, hookEnv } from "../features/hooks/payloads.js";
import { freePort } from "../support/ports.js";
import { until } from "../support/until.js";
import { scenario, type World } from "../support/world.js";
import { step } from "./investigation.js";

const ON_SLACK = { on: ["slack"] as const };

function openGuide(world: World, name: string) {
  const page = readFileSync(new URL(`../../docs/guides/${name}.md`, import.meta.url), "utf8");
  const blockIn = (language: string) => page.split(`\`\`\`${language}\n`)[1].split("```")[0];
  const messages = [...page.matchAll(/^( *)(ana|ben|chen) +@thinkthread (.*?)(?: +📎 (.*))?$/gmu)];
  const commandLines = [...page.matchAll(/^npx thinkthread (.*)$/gm)].map(([, line]) => line.split(" "));
  const guide = {
    blockIn,
    /** Where an indented message goes. */
    thread: undefined as FakeThread | undefined,
    /** Sends the next messages, one for each pattern, and waits each time until the chat has gained a match. */
    async follow(...replies: RegExp[]) {
      for (const reply of replies) {
        const [, indent, user, text, name] = messages.shift() ?? expect.unreachable();
        const matches = () => plain(world.chat.everything()).split(reply).length;
        const before = matches();
        const file = name ? { name, bytes: Buffer.from(blockIn("csv")) } : undefined;
        const posted = world.chat.post((indent && guide.thread) || "ops", user as Someone, `@bot ${text}`, { file });
        if (!indent) guide.thread = posted;
        await until(`${reply} after "${text}"`, () => matches() > before);
      }
    },
    nextCommandLine: () => commandLines.shift() ?? expect.unreachable(),
    expectEnd: () => expect([...messages, ...commandLines]).toEqual([]),
  };
  return guide;
}

scenario(
  "the guide to an incident",
  async (world) => {
    const guide = openGuide(world, "incident");
    const port = await freePort();
    const send = (end?: number) => deliver(port, "prod", "alertmanager", group([alert("web-1", 0, end)]));
    world.tool("query_metrics", 'return "stg-1: 20 of 20";');
    world.tool("list_deploys", 'return "01:58 pool size 50 -> 5";');
    for (const name of ["restart_pool", "roll_back"]) world.tool(name, 'return "done";', {});
    const agent = [
      [call("load_skill", { name: "checkout-latency" }), call("recall", { query: "p99" }), call("query_metrics")],
      [step(1, "The pool is exhausted", { evidence: ["[T3]"] })],
      [call("restart_pool")],
      [call("query_metrics"), call("list_deploys")],
      [call("roll_back")],
      [say("I rolled it back [T7].")],
    ];
    const challenger = [[call("file_dispute", { target: "S1", reason: "[T3] is from staging." })], [say("Checked.")]];
    world.model.script(({ text }) => (text.includes("You are the challenger") ? challenger : agent).shift());
    await world.start(hookEnv(port));
    await guide.follow(/now come to this channel/, /approvers is now/, /approvals is now/);
    world.write("skills/checkout-latency/SKILL.md", guide.blockIn("markdown"));
    await guide.follow(/Skills/);

    await send();
    guide.thread = (await until("the alert", () => world.chat.topLevel().find(({ text }) => /P99/.test(text)))).thread;
    await world.button(guide.thread, /^Approve/);
    expect(world.model.requests[1].text).toContain("Then check the database pool");
    await guide.follow(/Result:/, /Needs 2 approvers/, /Signed by ana/, /I rolled it back/);
    await send(31);
    await world.says("Resolved on Tuesday 2026-12-01 02:31 UTC");
    await guide.follow(/This thread as md/);
    expect([world.runs("restart_pool"), world.runs("roll_back")]).toEqual([0, 1]);
    guide.expectEnd();
  },
  ON_SLACK,
);

scenario(
  "the guide to a question about data",
  async (world) => {
    const guide = openGuide(world, "data");
    const sql = (query: string, more = {}) => call("sql", { query, ...more });
    world.model.script(
      [sql("select team, sum(usd) as usd from costs group by 1")],
      [call("chart", { type: "bar", title: "Costs by team", from: "T1" })],
      [say("Payments spends the most, $1,734 [T1].")],
      [sql("select team, sum(usd) as usd from costs where env = 'prod' group by 1")],
      [say("In production, payments spends $1,200 [T3].")],
      [sql("select * from costs where env = 'prod'", { save_as: "production.xlsx" })],
      [call("share_file", { path: "production.xlsx" })],
      [say("Here they are.")],
    );
    await world.start();
    await guide.follow(
      /spends the most/,
      /Result:[\s\S]*1734/,
      /In production/,
      /Leave the test.*Undo|[Nn]ote 1/,
      /Here they/,
    );
    const results = world.model.requests.flatMap((request) => request.results);
    expect(results.filter(({ error }) => error)).toEqual([]);
    await until("the file", () => world.chat.files(guide.thread).some(({ name }) => name === "production.xlsx"));
    guide.expectEnd();
  },
  ON_SLACK,
);

scenario(
  "the guide to a recurring report",
  async (world) => {
    const guide = openGuide(world, "report");
    world.setClock("2026-03-02T12:00Z");
    world.tool("signups", 'return "412 on " + input.day;');
    world.model.script([call("signups", { day: "2026-03-01" })], [say("412 people signed up [T1].")]);
    await world.start();
    await guide.follow(/timezone is now/, /412 people/, /Saved signups/);
    world.setClock("2026-03-03T12:00Z");
    world.model.script([say("As many as the day before.")]);
    await guide.follow(/As many as/, /how many people signed up yesterday/, /2026-03-04 09:00/);
    expect(world.model.requests.at(-1).text).toContain("412 on 2026-03-02");
    await guide.follow(/2026-03-09 09:00/, /2026-03-09 09:00/, /no longer/);
    guide.expectEnd();
  },
  ON_SLACK,
);

scenario(
  "the guide to a rollout",
  async (world) => {
    const { chat } = world;
    const guide = openGuide(world, "rollout");
    const env = { ...chat.env, THINKTHREAD_TOOLS_DIR: "no-tools" };
    const run = async (...answers: string[]) => {
      const { code, printed } = await world.cli([...guide.nextCommandLine(), ...answers], { env });
      expect(code, printed).toBe(0);
      return printed;
    };
    await run("--anthropic-key", "sk-ant-test-key", "--admins", chat.userId("ana"), "--no-check");
    const policy = guide.blockIn("yaml");
    world.write(
      "thinkthread.yaml",
      policy.replace("C0123ABCD", chat.channelId("ops")).replace("U0456EFGH", chat.userId("chen")),
    );
    expect(await run()).toContain("#ops");
    expect(guide.nextCommandLine()).toEqual(["start"]);
    await world.start();
    await guide.follow(/from thinkthread.yaml/, /Try one of these/, /Policy/, /helpers is now/, /listen is now/);
    await guide.follow(/7 days/, /\$0\.00/, /7 days/);
    expect(await run()).toMatch(/channel.*tool/);
    guide.expectEnd();
  },
  ON_SLACK,
);
