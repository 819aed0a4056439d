import { expect } from "vitest";
import { say } from "../fakes/claude.js";
import { until } from "../support/until.js";
import { count } from "../support/world.js";
import { onRedis } from "./cluster.js";

onRedis("two processes start an idle DM afresh once", async (world, { env }) => {
  const { chat, model } = world;
  model.script([say("Answered.")]);
  world.setClock(Date.now() - 5 * 3_600_000);
  await Promise.all([world.start(env), world.start(env)]);
  await world.sees(chat.post("dm", "ben", "YESTERDAY"), "Answered.");
  world.setClock(Date.now());
  for (const text of ["ONE", "TWO"]) chat.post("dm", "ben", text);
  const both = await until("both", () => model.requests.find(({ text }) => /ONE/.test(text) && /TWO/.test(text)));
  await world.says("Fresh conversation");
  expect(both.text).not.toContain("YESTERDAY");
  expect(count(chat.everything(), "Fresh conversation")).toBe(1);
});
