// Approvals that a correction withdraws, and disputes that reach what was made from a thread.
import { expect } from "vitest";
import { call, say } from "../fakes/claude.js";
import { GUILD } from "../fakes/discord/world.js";
import { until } from "../support/until.js";
import { scenario, type World } from "../support/world.js";
import { investigate, news, QUESTION, step } from "./investigation.js";

const aside = ({ chat }: World, text: string) =>
  until(text, () => chat.asides.find((each) => each.text.includes(text)));
const wholeRequest = ({ model }: World) => JSON.stringify(model.requests.at(-1)?.body.messages);

scenario("a request shows its evidence, and a dispute or a note withdraws it", async (world) => {
  const { chat, model } = world;
  world.tool("metrics", 'return "pool 5/5";');
  world.tool("restart", "return context.askers.map(({ name }) => name).join('+');", { needsApproval: true });
  model.script(
    [call("metrics")],
    [step(1, "The pool is full", { evidence: ["[T1]"] })],
    [say("Restarting, given [S1]."), call("restart", { key: "first" })],
    [call("restart", { key: "second" })],
    [call("restart", { key: "third" })],
    [say("Restarted [T4].")],
  );
  await world.start();
  const thread = chat.post("ops", "ben", "@bot triage");
  const first = await world.button(thread, /Approve/);
  expect(world.shown(thread)).toMatch(/Rests on:[\s\S]*S1.*The pool is full[\s\S]*T1.*pool 5\/5/);

  chat.post(thread, "chen", "@bot dispute T1 that was staging");
  await world.sees(thread, /Withdrawn, because chen disputed T1[\s\S]*"second"[\s\S]*is stale[\s\S]*chen on T1/);
  first("ana");
  await aside(world, "was withdrawn, because chen disputed T1");

  chat.post(thread, "ben", "@bot wait, I meant staging");
  await world.sees(thread, /Withdrawn, because ben added to the question[\s\S]*"third"/);
  expect(news(world)).toMatch(/its request was withdrawn.*I meant staging/);
  expect(world.runs("restart")).toBe(0);

  chat.post(thread, "ana", "@bot approve T4");
  await world.sees(thread, /ben\+chen[\s\S]*Restarted/);
  expect(world.runs("restart")).toBe(1);
});

scenario("a rule needs different people who did not ask, and a denial's reason reaches the model", async (world) => {
  const { chat, model } = world;
  world.tool("restart", 'return "restarted";', {});
  model.script([call("restart")], [call("restart", { key: "again" })], [say("Left it.")]);
  await world.start({ THINKTHREAD_ADMINS: (["ana", "ben", "chen"] as const).map(chat.userId).join() });
  await world.sees(chat.post("ops", "ana", "@bot config approvals rest* 2 others"), "needs 2");
  const thread = chat.post("ops", "ben", "@bot restart it");
  const approve = await world.button(thread, /Approve/);
  approve("ben");
  await aside(world, "needs someone else's approval");
  approve("ana");
  await world.sees(thread, /Signed by ana .?\(1 of 2/);

  await world.crash();
  await world.start({ THINKTHREAD_ADMINS: (["ana", "ben", "chen"] as const).map(chat.userId).join() });
  approve("ana");
  await aside(world, "You have already approved");
  expect(world.runs("restart")).toBe(0);
  approve("chen");
  await world.sees(thread, /Approved by ana and chen[\s\S]*"again"/);

  chat.post(thread, "chen", "@bot deny T2 once is enough");
  await world.sees(thread, /Denied by chen: once is enough[\s\S]*Left it/);
  expect(news(world)).toContain("once is enough");
  expect(world.runs("restart")).toBe(1);
});

scenario("a late dispute reaches a note and an earlier fork, and overruling lifts it everywhere", async (world) => {
  const { chat, model } = world;
  investigate(
    world,
    [call("remember", { text: "Slow checkout means latency [S1]" }), call("remember", { text: "Pool is 5 [T2]" })],
    [say("Noted.")],
    [say("Withdrawn.")],
  );
  await world.start();
  const thread = chat.post("ops", "ben", `@bot ${QUESTION}`);
  await world.sees(thread, "it hurts");
  await world.sees(chat.post(thread, "ben", "@bot keep that"), "Noted.");
  await world.sees(chat.post(thread, "ben", "@bot fork S1"), "Forked");
  const fork = (await until("the fork", () => chat.topLevel()[0])).thread;

  await world.sees(chat.post(thread, "chen", "@bot dispute T1 that was staging"), "Withdrawn.");
  const reply = chat.replies(thread).find((text) => text.includes("chen disputes T1"));
  expect(reply).toMatch(/made from it[\s\S]*fork of this thread[\s\S]*Note 1/);
  expect(reply).not.toContain("Note 2");
  await world.sees(fork, /chen disputes T1 in the thread that this one was forked from/);
  await world.sees(chat.post("ops", "ana", "@bot notes"), /latency.*\n.*chen disputed.*staging\n.*Pool is 5/);
  model.script([say("First look.")], [say("Second look.")]);
  const later = chat.post("ops", "ana", "@bot slow again");
  await world.sees(later, "First look.");
  expect(wholeRequest(world)).toMatch(/means latency.{0,60}side_talk from=\W+chen.{0,120}that was staging/);

  await world.sees(chat.post(fork, "ben", "@bot overrule T1 it was production"), "Only an approver");
  await world.sees(chat.post(fork, "ana", "@bot overrule T1 it was production"), "T1 stands again");
  await world.sees(thread, /chen disputes T1[\s\S]*ana overruled the dispute of T1 by chen: it was production/);
  await until("the marks to go", () => !/stale: rests on|nsupported/.test(world.shown(thread)));
  await world.sees(chat.post("ops", "ana", "@bot notes"), /latency.*\n.*Pool is 5/);
  await world.sees(chat.post(later, "ana", "@bot and now?"), "Second look.");
  expect(news(world)).toContain("Every objection to channel note 1 has been overruled");
});

scenario("a request pings the named approvers once, through a lost reply, a restart and edits", async (world) => {
  const { chat, model } = world;
  world.tool("metrics", 'return "pool 5/5 ".repeat(30);');
  world.tool("restart", 'return "restarted";', {});
  // The request is longer than one Discord message, whose first page must leave room for the pings.
  const reads = ["a", "b", "c", "d", "e"].map((key) => call("metrics", { key }));
  model.script(reads, [say("Given [T1-T5]."), call("restart", { key: "k".repeat(1150) })], [say("Restarted.")]);
  const env = { THINKTHREAD_ADMINS: `${chat.userId("ana")},${chat.userId("ben")}` };
  await world.start(env);
  await world.sees(chat.post("ops", "ana", `@bot config approvers @oncall ${GUILD}`), "oncall");
  await world.sees(chat.post("ops", "ana", "@bot config approvals restart 2"), "needs 2");
  const faults = ["lose-reply" as const];
  chat.fault = (payload) => (payload.includes(chat.userId("ana")) ? faults.pop() : undefined);
  const thread = chat.post("ops", "ben", "@bot restart it");
  await until("the ping", () => chat.pinged("ana"));
  await world.crash();
  await world.start(env);

  (await world.button(thread, /Approve/))("chen");
  await world.sees(thread, "Signed by chen");
  chat.post(thread, "ana", "@bot approve T6");
  await world.sees(thread, /Approved by chen and ana[\s\S]*Restarted/);
  expect(faults).toEqual([]);
  expect((["ana", "oncall", "ben", "chen"] as const).map(chat.pinged)).toEqual([1, 1, 0, 0]);
});
