// The incident's tools. They go through the real runner, and answer from canned data.
import type { Tool } from "../../domain/tool.js";
import { defineTool } from "../../toolbox/define-tool.js";
import { toTool } from "../../toolbox/to-tool.js";
import type { TypingSpeed } from "./model.js";

interface DemoTool {
  name: string;
  description: string;
  /** Its one argument. */
  takes: string;
  /** By the value of that argument. */
  results: Record<string, string>;
  ms: number;
  writes?: boolean;
  isHeld?: boolean;
}

const CANNED: DemoTool[] = [
  {
    name: "query_metrics",
    description: "A service's latency.",
    takes: "service",
    results: { checkout: "p99 4.2 s since 02:05, up from 0.3 s" },
    ms: 900,
    isHeld: true,
  },
  {
    name: "list_deploys",
    description: "The deploys since a time of day.",
    takes: "since",
    results: { "01:00": "1 deploy, 01:58, pool size 50 -> 5" },
    ms: 600,
  },
  {
    name: "inspect_pool",
    description: "The state of a host's database connection pool.",
    takes: "host",
    results: {
      "checkout-1": "size 5, built 01:58, all in use",
      "checkout-2": "size 50, built 02:10, 48 waiting for a lock",
    },
    ms: 700,
  },
  {
    name: "list_locks",
    description: "The locks that are held in a database.",
    takes: "database",
    results: { orders: "table orders, held by job backfill-tax since 02:05" },
    ms: 1100,
  },
  {
    name: "restart_pool",
    description: "Rebuilds a host's pool, dropping its open connections.",
    takes: "host",
    results: { "checkout-1": "restarted, size 50" },
    ms: 700,
    writes: true,
  },
  {
    name: "pause_job",
    description: "Pauses a background job, which releases its locks.",
    takes: "job",
    results: { "backfill-tax": "paused, lock released" },
    ms: 700,
    writes: true,
  },
];

/** The metrics query does not finish before `hold` has. */
export const demoTools = (pace: TypingSpeed, hold: (signal: AbortSignal) => Promise<void>): Tool[] =>
  CANNED.map(({ name, description, takes, results, ms, writes = false, isHeld }) =>
    toTool(
      defineTool<Record<string, string>>({
        name,
        description,
        input_schema: { type: "object", properties: { [takes]: { enum: Object.keys(results) } }, required: [takes] },
        readOnly: !writes,
        needsApproval: writes,
        async execute(input, { signal }) {
          if (isHeld) await hold(signal);
          await pace(ms, signal);
          return results[String(input[takes])];
        },
      }),
      "local",
    ),
  );
