import { expect } from "vitest";
import { call, say } from "../fakes/claude.js";
import { scenario } from "../support/world.js";

scenario("a one-line question takes under 16,000 bytes, and rare tools load on demand", async (world) => {
  const { chat, model } = world;
  const offered = (at: number) => model.requests.at(at)?.tools.map(({ name }) => name) ?? [];
  const ask = async (answer: string, where: Parameters<typeof chat.post>[0] = "ops") => {
    const thread = chat.post(where, "ben", "@bot what port is https?");
    await world.sees(thread, answer);
    return thread;
  };
  model.script(
    [call("find_tools", { query: "find_place, get_forecast" }), call("list_workflows")],
    [say("It is 443.")],
  );
  await world.start();
  await ask("It is 443.");

  const [first, second] = model.requests;
  expect(Buffer.byteLength(JSON.stringify(first?.body))).toBeLessThanOrEqual(16_000);
  expect(JSON.stringify(first?.body.system)).toMatch(/# More tools.*export_chain.*get_forecast.*map_assumptions/);
  expect(offered(0)).toEqual(expect.arrayContaining(["web_fetch", "sql", "chart", "recall", "watch"]));
  expect(offered(1).filter((name) => !offered(0).includes(name))).toEqual(["find_place", "get_forecast"]);
  expect(offered(1)).not.toContain("list_workflows");
  expect(second?.results[1]?.text).toMatch(/no saved/i);

  model.script([say("Still 443.")]);
  await world.sees(chat.post("ops", "ana", "@bot config tools on edit_file"), /tools/);
  const thread = await ask("Still 443.");
  expect(offered(-1)).toContain("edit_file");

  model.script([say("No other.")], [say("No other.")]);
  await world.sees(chat.post("ops", "ana", "@bot config tools all"), /tools/);
  await ask("No other.");
  expect(offered(-1)).not.toContain("edit_file");
  await ask("No other.", thread);
  expect(offered(-1)).toContain("edit_file");
});
