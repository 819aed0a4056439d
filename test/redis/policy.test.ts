import { expect } from "vitest";
import { slash } from "../commands/support.js";
import { until } from "../support/until.js";
import { onRedis } from "./cluster.js";

onRedis(
  "a worker reloads the policy on refresh, --watch on a save, and a mistake leaves the last good one",
  async (world, cluster) => {
    world.write("thinkthread.yaml", "defaults: { verbosity: quiet }");
    const [bot, worker] = await Promise.all([world.spawnBot(cluster.env, ["start", "--watch"]), cluster.worker()]);

    world.write("thinkthread.yaml", "defaults: { verbosity: compact, budget: 3 }");
    await until("the reload", () => bot.printed.includes("Policy: 2 defaults"));
    expect(worker.printed).not.toContain("Policy: 2 defaults");
    await slash(world, "ana", "refresh");
    await until("the worker's reload", () => worker.printed.includes("Policy: 2 defaults"));

    world.write("thinkthread.yaml", "defaults: { verbosity: loud }");
    await until("the refusal", () => bot.printed.includes("the last good file stays in force"));
    expect(await slash(world, "ana", "config verbosity")).toContain("compact");
    await expect(cluster.worker()).rejects.toThrow("thinkthread.yaml line 1: verbosity must be one of");
  },
  { on: ["slack"] },
);
