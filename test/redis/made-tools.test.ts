import { madeToolScenario } from "../e2e/made-tools-scenario.js";
import { onRedis } from "./cluster.js";

onRedis("a made tool is shared through Redis", (world, { start }) => madeToolScenario(world, start), {
  on: ["discord"],
});
