import { expect } from "vitest";
import { call, say } from "../fakes/claude.js";
import { until } from "../support/until.js";
import type { World } from "../support/world.js";

/** The bot is running throughout. `env` tells the command line where its store is. */
export async function auditScenario(world: World, start: () => Promise<unknown>, env = {}) {
  const { chat, model } = world;
  world.tool("look", 'return "fine";');
  world.tool("restart", 'return "done";', { needsApproval: true });
  model.script([call("look", {})], [call("restart", { key: "POOL7" })], [say("Restarted.")]);
  await start();
  const thread = chat.post("ops", "ben", "@bot restart it");
  (await world.button(thread, /Approve/))("ana");
  await world.sees(thread, "Restarted.");

  const { printed } = await world.cli(["audit", "--since", "2020-01-01"], { env });
  const lines = printed.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { tool: "look", writes: false, decision: null },
    { tool: "restart", arguments: { key: "POOL7" }, asked_by: { name: "ben" }, approved_by: [{ name: "ana" }] },
  ]);
  expect(await world.cli(["audit", "--since", "2999-01-01 09:00"], { env })).toEqual({ code: 0, printed: "" });
  for (const since of ["12", "2026-02-30", "01/02/2026"])
    expect((await world.cli(["audit", "--since", since], { env })).printed).toContain("--since must be a date");

  chat.slash("ops", "ben", "/think audit");
  await world.says("Only an admin can use audit");
  chat.slash("sales", "ana", "/think audit 7");
  await world.says("had 0 calls");
  chat.slash("ops", "ana", "/think audit");
  const file = await until("the file", () =>
    chat.asides.flatMap(({ files }) => files).find(({ name }) => name.startsWith("audit-")),
  );
  expect(String(file.bytes)).toMatch(/^\uFEFFtime,.*\r\n.*,T2,person,ben .*POOL7.*,true,approved,"?ana .*,ok\r\n$/);
}
