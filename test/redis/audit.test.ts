import { auditScenario } from "../e2e/audit-scenario.js";
import { onRedis } from "./cluster.js";

onRedis("the audit lists a running bot's calls", (world, { start, env }) => auditScenario(world, start, env), {
  on: ["discord"],
});
