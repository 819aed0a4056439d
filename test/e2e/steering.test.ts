import { expect } from "vitest";
import { call, say, think } from "../fakes/claude.js";
import type { FakeSlack } from "../fakes/slack.js";
import { until } from "../support/until.js";
import { count, scenario, type World } from "../support/world.js";
import { news } from "./investigation.js";

const UNTIL_ABORTED = 'await new Promise((resolve) => context.signal.addEventListener("abort", resolve));';
const effect = (world: World, line: string, times = 1) =>
  until(line, () => count(world.effects().join("\n"), line) === times);

scenario(
  "a mention joins the run, skips writes that have not started, and withdraws a request for approval",
  async (world) => {
    const { chat, model } = world;
    world.tool("metrics", 'await gate("metrics"); return "p99 4.2 s";');
    world.tool("rollback", 'return "rolled back";', {});
    world.tool("restart", 'return "restarted";', { needsApproval: true });
    model.script(
      [think("Look, then act."), call("metrics"), call("rollback"), call("metrics", { key: "after" })],
      [call("restart"), call("rollback")],
      () => world.sees(thread, "Using ana's note").then(() => [say("The pool is back.")]),
      [say("Search was never slow.")],
    );
    await world.start();

    const thread = chat.post("ops", "ben", "@bot why is checkout slow?");
    await effect(world, "start metrics");
    chat.post(thread, "chen", "@bot we rolled that back at 02:10");
    await world.sees(thread, "Using chen's note");
    world.open("metrics");
    const approve = await world.button(thread, /Approve/);
    expect(news(world)).toMatch(/p99[\s\S]*Not run: chen wrote[\s\S]*p99[\s\S]*chen.*rolled that back/);

    chat.post(thread, "ben", "@bot be gentle");
    await world.sees(thread, "Using ben's note");
    approve("ana");
    await until("the last reply to begin", () => model.requests.length === 3);
    expect(news(world)).toMatch(/withdrawn[\s\S]*Not run: ben wrote[\s\S]*be gentle/);

    chat.post(thread, "ana", "@bot and search?");
    await world.sees(thread, /The pool is back[\s\S]*Search was never slow/);
    expect(model.requests).toHaveLength(4);
    expect(model.requests.at(-1)?.thinkingKept).toBe(true);
    expect(count(model.requests.at(-1)?.text ?? "", "and search?")).toBe(1);
    expect([world.runs("metrics"), world.runs("restart"), world.runs("rollback")]).toEqual([2, 0, 0]);
  },
);

scenario("stop aborts tools and the stream, withdraws an approval, and the thread goes on", async (world) => {
  const { chat, model } = world;
  world.tool("scan", UNTIL_ABORTED);
  world.tool("restart", 'return "restarted";', { needsApproval: true });
  model.script([think("Scan it."), call("scan"), call("restart")], { blocks: [think("Half a thought")], hang: true });
  await world.start();

  const thread = chat.post("ops", "ben", "@bot scan everything");
  await effect(world, "start scan");
  chat.post(thread, "chen", "@bot Please stop!");
  await Promise.all([world.sees(thread, "Stopped by chen"), effect(world, "end scan")]);
  expect(model.requests).toHaveLength(1);

  // This reply never ends, so only an abort lets the next one begin.
  chat.post(thread, "ben", "@bot think instead");
  await world.sees(thread, "Half a thought");
  (await world.button(thread, /Stop/))("ana");
  await world.sees(thread, "Stopped by ana");

  model.script([], [call("restart")], [say("Still here.")]);
  chat.post(thread, "ben", "@bot restart it then");
  const approve = await world.button(thread, /Approve/);
  chat.post(thread, "ben", "@bot cancel");
  await world.sees(thread, /Withdrawn[\s\S]*Stopped by ben/);
  approve("ana");
  await world.says("T3 is no longer waiting");

  chat.post(thread, "ben", "@bot are you there?");
  await world.sees(thread, "Still here");
  await until("the buttons to go", () => !chat.button(thread, /Stop|Approve/));
  expect(model.requests.at(-1)?.thinkingKept).toBe(true);
  expect(world.runs("restart")).toBe(0);
  chat.post(thread, "ben", "@bot stop");
  await world.says("Nothing is running");
});

scenario(
  "Slack's own status follows the run, and its Stop stops it",
  async (world) => {
    const slack = world.chat as FakeSlack;
    world.tool("scan", UNTIL_ABORTED);
    world.model.script([call("scan")], [say("Still here.")]);
    await world.start();

    const thread = slack.post("ops", "ben", "@bot scan everything");
    await Promise.all([effect(world, "start scan"), until("a status", () => slack.statuses(thread).length === 1)]);
    slack.stop(thread, "chen");
    await Promise.all([world.sees(thread, "Stopped by chen"), effect(world, "end scan")]);
    await until("the status to clear", () => slack.statuses(thread).length === 2);
    expect(new Set(slack.statuses(thread)).size).toBe(2);
    slack.post(thread, "ben", "@bot are you there?");
    await world.sees(thread, "Still here");
  },
  { on: ["slack"] },
);
