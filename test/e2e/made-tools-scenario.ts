import { expect } from "vitest";
import { refusedClick, slash } from "../commands/support.js";
import type { Someone } from "../fakes/chat.js";
import { call, say } from "../fakes/claude.js";
import type { World } from "../support/world.js";

const code = `// zero\u200Bwidth\rconst all = await Promise.all(input.regions.map((key) => tools.units({ key })));
return "TOTAL " + all.reduce((sum, text) => sum + JSON.parse(text).units, 0);`;
const input_schema = { type: "object", properties: { regions: { type: "array" } }, required: ["regions"] };

export const make = (fields = {}) =>
  call("make_tool", { name: "total", description: "Sums.", input_schema, code, ...fields });

export const results = ({ model }: World) => model.requests.at(-1)?.results.map(({ text }) => text) ?? [];

/** Has the model make these calls in a new thread. */
export async function makeCalls(world: World, calls: ReturnType<typeof call>[], channel = "ops") {
  world.model.script(calls, [say("Finished.")]);
  const thread = world.chat.post(channel, "ben", "@bot go");
  await world.sees(thread, "Finished.");
  return thread;
}

/** Makes a tool that takes any input. ana approves it, unless it is in the asker's own DM. */
export async function makeTool(world: World, where: string, user: Someone, fields: { name: string; code: string }) {
  const end = `Made ${world.model.requests.length}.`;
  world.model.script([make({ input_schema: { type: "object" }, ...fields })], [say(end)]);
  const thread = world.chat.post(where, user, "@bot make a tool");
  (await world.button(thread, /Approve/))(where === "dm" ? user : "ana");
  await world.says(end);
}

export async function madeToolScenario(world: World, start: () => Promise<unknown>) {
  const { chat, model } = world;
  const use = call("total", { regions: ["eu", "us"] });
  world.tool("units", 'return { units: input.key === "eu" ? 40 : 2 };');
  await start();
  await slash(world, "ana", "config approvers asker");
  expect(await slash(world, "ana", "config allowed add make_tool")).toContain("cannot be always allowed");

  model.script([make()], [use], [say("Finished.")]);
  const thread = chat.post("ops", "ben", "@bot make that a tool");
  expect(await refusedClick(world, thread, /Approve/, "ben")).toContain("Only an admin");
  expect(world.shown(thread)).toContain("// zero\\u200bwidth\\u000d\nconst all");
  expect(chat.button(thread, /Always/)).toBeUndefined();
  chat.button(thread, /Approve/)?.("ana");
  await world.sees(thread, "Finished.");
  expect(model.requests.at(-1)?.tools.map(({ name }) => name)).toContain("total");
  expect(results(world).at(-1)).toContain("TOTAL 42");

  await world.stop();
  await start();
  expect(await slash(world, "ben", "tools total")).toMatch(/regions\.map[\s\S]*Approved by ana/);
  const long = `${"// more\n".repeat(300)}return "\u202Eend"`;
  model.script([make({ code: long }), use], [say("Finished.")]);
  const change = chat.post("ops", "ben", "@bot change it");
  const deny = await world.button(change, /Deny/);
  await world.says("T1-arguments.txt");
  deny("ben");
  await world.sees(change, "Finished.");
  expect(chat.files(change)[0]?.bytes.toString()).toContain(long.replace("\u202E", "\\u202e"));
  expect(results(world)[1]).toContain("TOTAL 42");

  await makeCalls(world, [use], "sales");
  expect(results(world)[0]).toContain("no tool named total");
  await slash(world, "ana", "config tools deny total");
  await makeCalls(world, [use]);
  expect(results(world)[0]).toContain("switched off");
  expect(await slash(world, "ben", "tools remove total")).toContain("Only an admin");
  expect(await slash(world, "ana", "tools remove units")).toContain("I made no tool");
  expect(await slash(world, "ana", "tools remove total")).toContain("Removed total");
  expect(await slash(world, "ben", "tools total")).toContain("No tool");
}
