import { expect } from "vitest";
import { slash } from "../commands/support.js";
import { say } from "../fakes/claude.js";
import { count } from "../support/world.js";
import { onRedis } from "./cluster.js";

onRedis("two processes make one investigation of a storm, and tell of its end once", async (world, { env }) => {
  const { chat, model } = world;
  model.script([say("Looked.")]);
  await Promise.all([world.start(env), world.start(env)]);
  await slash(world, "ana", "config alerts monitor");
  const storm = Array.from({ length: 30 }, (_, n) => chat.post("ops", "monitor", `[FIRING:${n}] lag is ${n} s`));
  chat.post("ops", "monitor", "[RESOLVED] lag is 0 s");
  for (const text of ["Looked.", "29 more times", "✅ Resolved"]) await world.says(text);
  expect(storm.filter((thread) => world.shown(thread))).toHaveLength(1);
  expect([model.requests.length, count(chat.everything(), "✅ Resolved")]).toEqual([1, 1]);
});
