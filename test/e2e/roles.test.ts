import { expect } from "vitest";
import { refusedClick, slash, storedText } from "../commands/support.js";
import { call, say } from "../fakes/claude.js";
import { ONCALL_ROLE } from "../fakes/discord/world.js";
import { ONCALL_GROUP } from "../fakes/slack/workspace.js";
import { until } from "../support/until.js";
import { count, scenario, type World } from "../support/world.js";

const FILE = "thinkthread.yaml";
const HOUR = 3_600_000;
const ENV = { THINKTHREAD_QUESTIONS_PER_MINUTE: 1000 };
/** Only chen is in it. */
const oncall = ({ chat }: World) => (chat.platform === "slack" ? ONCALL_GROUP : ONCALL_ROLE);

scenario("a role owns a channel: it approves and purges there, and widens nothing", async (world) => {
  const { chat, model } = world;
  world.tool("restart", 'return "restarted";', { needsApproval: true });
  world.tool("salary", 'return "x";');
  world.write(FILE, `channels:\n  ${chat.channelId("ops")}:\n    owners: [${oncall(world)}]\n`);
  model.script([call("restart")], [say("Restarted.")]);
  await world.start(ENV);

  const thread = chat.post("ops", "ben", "@bot restart it");
  expect(await refusedClick(world, thread, /Always/, "chen")).toContain("Only an admin");
  (await world.button(thread, /Approve/))("chen");
  await world.sees(thread, "Restarted.");
  for (const line of ["refresh", "hook add prod github"])
    expect(await slash(world, "chen", line)).toContain("beyond this channel");
  expect(await slash(world, "chen", "config effort low", "sales")).toContain("Only an admin");
  expect(await slash(world, "chen", "usage")).not.toContain("All channels");
  expect(await slash(world, "ana", "usage")).toContain("#ops: $");
  expect(await slash(world, "ana", "config sites *.a.example, *.B.example https://c.example/")).toContain(
    "now: .a.example, .b.example, c.example",
  );

  await slash(world, "ana", "config tools deny salary");
  expect(await slash(world, "chen", "config instructions Be brief")).toContain("is now");
  await slash(world, "chen", "purge channel");
  expect(await refusedClick(world, undefined, /Confirm/, "chen")).toContain("Erased by chen");
  const settings = await slash(world, "chen", "config");
  for (const line of ["tools: not salary", "instructions: none", "sites: none"]) expect(settings).toContain(line);

  await slash(world, "ana", "config budget 0");
  expect(await refusedClick(world, chat.post("ops", "chen", "@bot again"), /Continue/, "chen")).toContain("a budget");
});

scenario("restrict holds for buttons, and for a tool once a member has steered", async (world) => {
  const { chat, model } = world;
  world.tool("slow", 'await gate("slow"); return "done";');
  world.write(FILE, "defaults:\n  restrict: [remember, forget]\n");
  model.script([call("slow")], [call("remember", { text: "FACT" })], [say("Finished.")]);
  await world.start({ ...ENV, THINKTHREAD_ADMINS: "" });

  const steered = chat.post("ops", "ana", "@bot look");
  await until("the call", () => world.runs("slow") === 1);
  chat.post(steered, "ben", "@bot and keep it");
  await world.sees(steered, "ben");
  world.open("slow");
  await world.sees(steered, "Finished.");
  expect(model.requests.at(-1)?.text).toContain("ben is neither");
  expect(await slash(world, "ben", "notes")).toContain("no notes");

  const own = chat.post("ops", "ana", "@bot look");
  expect(await refusedClick(world, own, /Undo/, "ben")).toContain("can use forget in this channel");
  expect(await slash(world, "ben", "notes")).toContain("FACT");
  expect(await slash(world, "ana", "config restrict stop")).toContain("cannot be restricted");
});

scenario("someone in a blocked role starts nothing, stops nothing, and is not heard", async (world) => {
  const { chat, model } = world;
  world.tool("slow", 'await gate("slow"); return "done";');
  world.write(FILE, `dms: off\nblocked: [${oncall(world)}]\n`);
  model.script([call("slow"), call("read_chat")], [say("Finished.")]);
  await world.start(ENV);

  const ignored = [chat.post("ops", "chen", "@bot SPAM"), chat.post("dm", "chen", "SPAM")];
  const thread = chat.post("ops", "ben", "CONTEXT");
  chat.post(thread, "chen", "SPAM");
  chat.post(thread, "ben", "@bot look");
  await until("the call", () => world.runs("slow") === 1);
  chat.post(thread, "chen", "@bot stop");
  expect(await slash(world, "chen", "ask SPAM")).toContain("not allowed");
  world.open("slow");
  await world.sees(thread, "Finished.");
  expect(count(model.requests.at(-1)?.text ?? "", "CONTEXT")).toBe(2);
  expect(model.requests.at(-1)?.text).not.toContain("SPAM");
  expect(ignored.flatMap(chat.replies)).toEqual([]);

  chat.post("dm", "ana", "hello");
  await world.says("Direct messages are off");
  expect(model.requests).toHaveLength(2);
});

scenario(
  "admins see every channel's schedules, and a blocked person's schedule, watch and reminder end quietly",
  async (world) => {
    const { chat, model } = world;
    const ben = chat.userId("ben");
    const start = Date.parse("2025-10-24T12:00Z");
    world.tool("users", 'return "100";');
    world.write(FILE, `defaults:\n  owners: [${ben}]\n`);
    const watch = call("watch", { call: "T1", every_seconds: 600, for_minutes: 600 });
    const remind = call("remind", { at: "2025-10-24T12:30Z", text: "NUDGE" });
    model.script([call("users")], [watch, remind], [say("Done.")]);
    world.setClock(start);
    await world.start(ENV);
    const thread = chat.post("sales", "ben", "@bot how many?");
    await world.sees(thread, "Done.");
    for (const name of ["bens", "anas"]) {
      chat.post(thread, "ben", `@bot save ${name}`);
      await world.sees(thread, new RegExp(`Saved.*${name}`));
    }
    await slash(world, "ben", "schedule bens daily 13:00 UTC", "sales");
    await slash(world, "ana", "schedule anas daily 13:01 UTC", "sales");
    expect(await slash(world, "ben", "schedules")).toContain("no schedules");
    expect(await slash(world, "ana", "schedules")).toContain("#sales: bens daily 13:00 UTC, set by ben");
    expect(chat.asides.at(-1)?.isPrivate).toBe(true);
    const inPublic = chat.post("ops", "ana", "@bot schedules");
    await world.sees(inPublic, "privately");
    expect(world.shown(inPublic)).not.toContain("bens");

    world.write(FILE, `blocked: [${ben}]\n`);
    await slash(world, "ana", "refresh");
    world.setClock(start + HOUR + 61_000);
    await world.says("anas, scheduled for");
    await until("both to end", () => count(world.shown(thread), "cancelled by the policy file") === 2);
    expect(chat.everything()).not.toContain("bens, scheduled for");
    expect(chat.pinged("ben")).toBe(0);
  },
  { on: ["discord"] },
);

scenario("a DM is its person's own, starts afresh when idle, and has its own retention", async (world) => {
  const { chat, model } = world;
  world.tool("restart", 'return "restarted";', { needsApproval: true });
  world.write(FILE, "dms:\n  retention: 1\n");
  const start = Date.now() - 100 * HOUR;
  const ask = async (where, text: string, hours: number) => {
    const before = count(chat.everything(), "Finished.");
    world.setClock(start + hours * HOUR);
    const thread = chat.post(where, "ben", text);
    await until("the answer", () => count(chat.everything(), "Finished.") > before);
    return thread;
  };
  const heard = () => model.requests.at(-1)?.text;
  model.script([call("restart")], [say("Finished.")]);
  world.setClock(start);
  await world.start(ENV);

  expect(await slash(world, "ben", "config timezone Asia/Tokyo", "dm")).toContain("is now");
  expect(await slash(world, "ben", "config allowed add restart", "dm")).toContain("Only an admin can widen");
  const first = await ask("dm", "FIRST", 0);
  expect(heard()).toMatch(/allowed: restart.* under .*dms/);
  await ask("dm", "SECOND", 3.9);
  expect(heard()).toContain("FIRST");
  if (chat.platform === "slack") {
    await ask(first, "REPLY", 8);
    expect(heard()).toContain("FIRST");
  }
  await ask("dm", "THIRD", 13);
  await ask("dm", "FOURTH", 14);
  expect(heard()).toContain("THIRD");
  expect(heard()).not.toContain("FIRST");
  expect(count(chat.everything(), "Fresh conversation")).toBe(1);

  model.script([say("Finished.")]);
  await ask("ops", "@bot KEPT", 14);
  await world.stop();
  world.setClock(start + 50 * HOUR);
  await world.start(ENV);
  await until("the DM to be erased", () => !storedText(world).includes("THIRD"));
  expect(storedText(world)).toContain("KEPT");
});
