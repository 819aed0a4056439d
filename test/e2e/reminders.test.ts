import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { refusedClick, slash } from "../commands/support.js";
import type { FakeThread, Someone } from "../fakes/chat.js";
import { call, say } from "../fakes/claude.js";
import { gauge, tell, told } from "../features/workflows/support.js";
import { until } from "../support/until.js";
import { count, scenario, type World } from "../support/world.js";

const START = "2025-03-03T09:00Z";
const watch = (input = {}) => call("watch", { call: "T1", every_seconds: 60, for_minutes: 600, ...input });
const remind = (at: string, text = "check the canary") => call("remind", { at, text });
const pass = (world: World, minutes: number) => world.setClock(world.now() + minutes * 60_000);
const results = ({ model }: World) => model.requests.at(-1)?.results.map(({ text }) => text) ?? [];

/** Has the model make these calls in a new thread. If it is called again after its answer, it says "News." */
async function ask(world: World, calls: ReturnType<typeof call>[], user: Someone = "ben", channel = "ops") {
  world.model.script(calls, [say("Set.")], [say("News.")]);
  return (await tell(world, channel, user, "remember to look at 5pm", /Set\./)).thread;
}

/** The wait for a check begins as the last one ends, which may be just after the clock has moved. So it moves on. */
const passUntil = (world: World, what: string, check: () => boolean) =>
  until(what, () => {
    pass(world, 2);
    return sleep(200).then(check);
  });

/** Lets a minute pass, and waits for the check that is then due. */
async function nextCheck(world: World, minutes = 1) {
  const ended = () => count(world.effects().join("\n"), "end deploy");
  const before = ended();
  await until("a check", async () => {
    if (world.runs("deploy") === before) pass(world, minutes);
    await sleep(200);
    return ended() > before;
  });
}

scenario(
  "a reminder fires once with no model call, and is listed, limited and cancelled",
  async (world) => {
    const { chat, model } = world;
    const limit = { THINKTHREAD_MAX_REMINDERS: 3 };
    world.setClock(START);
    await world.start(limit);
    await slash(world, "ana", "config timezone Europe/Berlin");
    const bad = ["2025-03-03T09:00", "2025-02-30T10:00", "2025-03-04", "5pm", "2035-03-03T10:00Z"];
    const good = [remind("2025-03-03T17:00", "ask <!here> @everyone *now*"), remind("2025-03-04T09:00Z")];
    const thread = await ask(world, [...bad.map((at) => remind(at)), ...good]);
    expect(results(world)).toEqual(
      [
        /has passed/,
        /not a date/,
        /not a date/,
        /not a date/,
        /366 days/,
        /1 is set.*17:00 Europe/,
        /2 is set.*10:00/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    const other = await ask(world, [remind("2025-03-05T09:00Z"), remind("2025-03-06T09:00Z")], "chen");
    expect(results(world)[1]).toContain("limit of 3");
    expect(await slash(world, "ben", "reminders")).toMatch(
      /Reminder 1 for ben.*\n.*Reminder 2.*\n.*Reminder 3 for chen/,
    );
    expect(await slash(world, "ben", "reminders", "sales")).toContain("no reminders");
    expect(await slash(world, "ana", "reminders cancel 3", "sales")).toContain("No reminder or watch 3");
    expect(await refusedClick(world, other, /Cancel/, "ben")).toContain("only they or an admin");
    (await world.button(other, /Cancel/))("chen");
    await world.sees(other, "Reminder 3 was cancelled by chen");
    await until("its button to go", () => !chat.button(other, /Cancel/));
    await ask(world, [remind("2025-03-06T09:00Z")], "chen");
    expect(results(world)[0]).toContain("Reminder 4");
    expect(await slash(world, "ana", "reminders cancel 4")).toContain("Reminder 4 is cancelled");

    chat.post(thread, "ben", "@bot stop");
    await world.says("Nothing is running");
    await tell(world, thread, "ben", "fork", /fork/i);
    const asked = model.requests.length;
    await world.crash();
    world.setClock("2025-03-03T16:00Z");
    await world.start(limit);
    await world.sees(thread, /Reminder for ben: ask/);
    expect(world.shown(thread)).not.toContain("Late");
    await world.stop();
    world.setClock("2025-03-07T09:00Z");
    await world.start(limit);
    await world.sees(thread, /Reminder for ben: check the canary.*Late by 72 h/s);
    expect(await slash(world, "ben", "reminders")).toContain("no reminders");
    expect([chat.pinged("ben"), chat.pinged("chen"), model.requests.length]).toEqual([2, 0, asked]);
  },
  { on: ["slack"] },
);

scenario(
  "a watch calls the model at the first change that counts, and its writes ask first",
  async (world) => {
    const { chat, model } = world;
    const state = (name: string, age: number) => JSON.stringify({ name, age, log: "x".repeat(70_000) });
    world.setClock(START);
    const set = gauge(world, "deploy", state("rolling", 1));
    world.tool("restart", 'return "restarted";', {});
    await world.start();
    const thread = await ask(world, [call("deploy"), watch({ ignore: ["age"] })]);
    for (const unchanged of [state("rolling", 2), "down", state("rolling", 3)]) {
      set(unchanged);
      await nextCheck(world);
    }
    await world.crash();
    await world.start();
    expect([model.requests.length, chat.pinged("ben")]).toEqual([2, 0]);

    model.script(
      [],
      [],
      [call("read_result", { call: "T3", offset: 69_000 }), call("restart")],
      [say("It is out [T3].")],
    );
    set(state("rolled out", 4));
    await nextCheck(world);
    await world.sees(thread, /Watch 1: T1 deploy has changed.*a watch started it/s);
    (await world.button(thread, /Approve/))("ana");
    await world.sees(thread, "It is out");
    expect(told(world)).toContain("rolled out");
    expect(model.requests.at(-1)?.results.map(({ error }) => error)).not.toContain(true);
    expect([chat.pinged("ben"), world.runs("restart")]).toEqual([1, 1]);
    expect(await slash(world, "ben", "reminders")).toContain("no reminders");
  },
  { on: ["discord"] },
);

scenario(
  "only a read that needs no approval is watched, and its asker hears why a watch ends",
  async (world) => {
    world.setClock(START);
    const set = gauge(world, "deploy", "rolling");
    world.tool("restart", 'return "restarted";', {});
    await world.start();
    const refused = [watch(), watch({ call: "T9" }), watch({ every_seconds: 9 }), watch({ for_minutes: 1441 })];
    await ask(world, [call("restart"), ...refused]);
    expect(results(world).slice(1).join("\n")).toMatch(/may change something.*no T9.*every_seconds.*at most 24 hours/s);

    async function ends(reason: RegExp, cause: (thread: FakeThread) => Promise<unknown>, input = {}) {
      const thread = await ask(world, [call("deploy"), watch(input)]);
      await cause(thread);
      await passUntil(world, `${reason}`, () => reason.test(world.shown(thread)));
    }
    await ends(/run out of time, and T1 deploy has not changed/, async () => {}, { for_minutes: 1 });
    await ends(/cannot check T1 deploy: deploy is down/, async () => {
      set("down");
      for (let failures = 0; failures < 2; failures++) await nextCheck(world, 4);
    });
    // The call had failed when this one was set, so its success is the change.
    await ends(/has changed.*News/s, async () => {
      await nextCheck(world);
      set("up");
    });
    await ends(/needs approval/, () => slash(world, "ana", "config approvals deploy 1"));
    await slash(world, "ana", "config approvals remove deploy");
    await ends(/ben may no longer use me/, async () => {
      await world.stop();
      await world.start({ THINKTHREAD_ALLOWED_USERS: world.chat.userId("chen") });
    });
    expect(world.chat.pinged("ben")).toBe(5);
  },
  { on: ["slack"] },
);

scenario(
  "any stop ends a thread's watches, also in the middle of a check",
  async (world) => {
    const { chat, model } = world;
    world.setClock(START);
    const waitForAbort = 'await new Promise((resolve) => context.signal.addEventListener("abort", resolve));';
    const set = gauge(world, "deploy", "rolling", `if (isOpen("slow")) ${waitForAbort}`);
    world.tool("wait", waitForAbort);
    await world.start();
    const calls = [call("deploy"), watch()];
    const [direct, pressed, purged] = [
      await ask(world, calls, "ben", "dm"),
      await ask(world, calls),
      await ask(world, calls),
    ];

    await slash(world, "ben", "new", "dm");
    chat.slash("dm", "ben", "/think stop");
    await world.sees(direct, "Watch 1 was stopped by ben");

    model.script([call("wait")]);
    chat.post(pressed, "chen", "@bot and the queue?");
    await until("the tool", () => world.runs("wait"));
    (await world.button(pressed, /Stop/))("chen");
    await world.sees(pressed, "Watch 1 was stopped by chen");

    chat.post(purged, "ana", "@bot purge");
    (await world.button(purged, /Confirm/))("ana");
    await world.says("Erased by ana");

    const checking = await ask(world, calls);
    const asked = model.requests.length;
    world.open("slow");
    set("done");
    pass(world, 2);
    await until("the check", () => world.runs("deploy") === 5);
    chat.post(checking, "chen", "@bot stop");
    await world.sees(checking, "Watch 3 was stopped by chen");
    await world.stop();
    expect(count(world.effects().join("\n"), "end deploy")).toBe(5);
    expect([model.requests.length, chat.pinged("ben")]).toEqual([asked, 0]);
    expect(chat.everything()).not.toMatch(/Nothing is running|has changed/);
  },
  { on: ["discord"] },
);

scenario(
  "in an alert's run a reminder asks first, and is for its approver and never for the alert's sender",
  async (world) => {
    const { chat, model } = world;
    await world.start();
    await slash(world, "ana", "config alerts monitor");
    const now = { at: new Date().toISOString(), text: "look again" };
    model.script([call("remind", now)], [say("Set.")]);
    const thread = chat.post("ops", "monitor", "checkout is slow");
    (await world.button(thread, /Approve/))("ana");
    await world.sees(thread, "Reminder for ana: look again");
    expect(chat.pinged("monitor")).toBe(0);
  },
  { on: ["discord"] },
);

scenario(
  "a change that joins a person's run makes its writes ask first",
  async (world) => {
    const { chat, model } = world;
    world.setClock(START);
    const set = gauge(world, "deploy", "rolling");
    world.tool("logs", 'await gate("logs"); return "quiet";');
    world.tool("restart", 'return "restarted";', {});
    await world.start();
    const thread = await ask(world, [call("deploy"), watch()]);
    model.script(({ text }) => [call(text.includes("has changed") ? "restart" : "logs")]);
    chat.post(thread, "chen", "@bot read the logs");
    await until("the run to work", () => world.runs("logs") === 1);
    set("failed, so restart it");
    await passUntil(world, "the change", () => world.shown(thread).includes("has changed"));
    world.open("logs");
    await world.sees(thread, "also heard from a watch");
    expect(world.runs("restart")).toBe(0);
  },
  { on: ["slack"] },
);
