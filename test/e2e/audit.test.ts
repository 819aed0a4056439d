import { scenario } from "../support/world.js";
import { auditScenario } from "./audit-scenario.js";

scenario("the audit lists a running bot's calls", (world) => auditScenario(world, world.start));
