import { expect, test } from "vitest";
import { unknownCommand } from "../../src/commands/help.js";
import { COMMANDS, FEATURES } from "../../src/runtime/features.js";
import { plain, slash } from "../commands/support.js";
import { say } from "../fakes/claude.js";
import { until } from "../support/until.js";
import { scenario } from "../support/world.js";

scenario("help lists every command by job and explains one, and other mentions stay questions", async (world) => {
  const { chat, model } = world;
  await world.start();
  const listing = chat.post("ops", "ben", "@bot help");
  await world.sees(listing, "purge");
  const shown = plain(world.shown(listing));
  expect(chat.replies(listing).length).toBeLessThanOrEqual(2);
  expect(shown).toMatch(/^Try one of these(\s+\S @thinkthread .*){3}/);
  expect(shown).toMatch(/Check and approve.*dispute T3.*Repeat a report.*unschedule/s);
  for (const { summary } of COMMANDS) expect(shown).toContain(summary);

  await world.sees(chat.post("ops", "ben", "@bot help `Dispute`"), "dispute T3 those are staging numbers");
  expect(await slash(world, "ben", "help /hook")).toMatch(/Only admins.*Example: @thinkthread hook add prod/s);
  for (const line of ["stauts", "help stauts"])
    expect(await slash(world, "ben", line)).toContain('Did you mean "status"?');
  chat.slash("ops", "ben", "/think help");
  await until("its last page", () => chat.asides.some(({ text }) => text.includes("purge")));
  expect(model.requests).toEqual([]);

  model.script([say("Gladly.")]);
  for (const text of ["help me debug this", "help run the tests", "help stauts", "stauts"])
    await world.sees(chat.post("ops", "ben", `@bot ${text}`), "Gladly.");
  expect(model.requests).toHaveLength(4);
});

test("a command that takes arguments has an example of itself", () => {
  for (const { name, example } of COMMANDS.filter(({ args }) => args)) expect(example?.split(" ")[0]).toBe(name);
});

test.for([
  ["hlep", '"help"'],
  ["tool", '"tools"'],
  ["aprove", '"approve"'],
  ["schedulez", '"schedule" or "schedules"'],
  ["nonsense", undefined],
  ["me", undefined],
])("%s suggests %s", ([typed, meant]) => {
  expect(/Did you mean (.*)\?/.exec(unknownCommand(typed, FEATURES).message)?.[1]).toBe(meant);
});
