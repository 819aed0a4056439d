// Runs the built product beside the floor, and prints a Markdown table. Progress goes to standard error.

import { loadavg } from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import { messageOf } from "../src/util/errors.js";
import { OUT, PLATFORMS, type Setting } from "./contender.js";
import { type Figure, type Measurement, machine, table } from "./figures.js";
import { burst } from "./rows/burst.js";
import { caching } from "./rows/caching.js";
import { crowd } from "./rows/crowd.js";
import { docsRows } from "./rows/docs.js";
import { endurance } from "./rows/endurance.js";
import { largeInputs } from "./rows/large-inputs.js";
import { longRun } from "./rows/long-run.js";
import { oneThread, oneThreadOnRedis } from "./rows/one-thread.js";
import { recallRows } from "./rows/recall.js";
import { sqlRows } from "./rows/sql.js";
import { startUp } from "./rows/start-up.js";
import { twentyThreads, twentyThreadsOnRedis } from "./rows/twenty-threads.js";
import { webhooks } from "./rows/webhooks.js";
import { workers } from "./rows/workers.js";

const MEASUREMENTS = [
  oneThread,
  twentyThreads,
  longRun,
  caching,
  crowd,
  endurance,
  startUp,
  burst,
  largeInputs,
  sqlRows,
  webhooks,
  recallRows,
  docsRows,
  oneThreadOnRedis,
  twentyThreadsOnRedis,
  workers,
];
const ROWS = [...new Set(MEASUREMENTS.flatMap(({ rows }) => rows.map(String)))].sort((one, other) => +one - +other);

const program = new Command("npm run bench --")
  .argument("[row...]", `the rows to measure, of ${ROWS.join(", ")} (default: all)`)
  .addOption(new Option("--platform <name>", "one platform only").choices(PLATFORMS))
  .option("--quick", "fewer rounds and smaller loads: a check of the benchmark, not figures to quote")
  .option("--rounds <n>", "how many times rows 1 to 3, 6, 14 and 15 are measured (default: 5)", Number)
  .option("--profile", "writes the product's CPU profiles to bench/out/profiles, and slows it")
  .parse();
const {
  platform: only,
  quick = false,
  profile,
  rounds = quick ? 1 : 5,
} = program.opts<{
  platform?: Setting["platform"];
  quick?: boolean;
  profile?: boolean;
  rounds?: number;
}>();
const rows = program.args.length > 0 ? program.args : ROWS;
const unknown = rows.find((row) => !ROWS.includes(row));
if (unknown !== undefined) program.error(`There is no row "${unknown}". There are: ${ROWS.join(", ")}.`);
const isWanted = (row: number) => rows.includes(String(row));

const figures: (Figure & { platform: string })[] = [];
const failures: string[] = [];
const secondsSince = (start: number) => Math.round((performance.now() - start) / 1000);
const load = () => loadavg()[0]?.toFixed(2);

/** One that fails costs the others nothing. */
async function take({ name, run }: Measurement, platform: Setting["platform"]) {
  const start = performance.now();
  const profileDir = profile ? join(OUT, "profiles", `${name}-${platform}`) : undefined;
  try {
    for (const figure of await run({ platform, isQuick: quick, rounds, profileDir }))
      figures.push({ ...figure, platform });
    console.error(`${name} on ${platform}: ${secondsSince(start)} s`);
  } catch (error) {
    failures.push(`${name} on ${platform}`);
    console.error(`${name} on ${platform} failed: ${messageOf(error)}`);
  }
}

// Exiting, unlike dying of the signal, runs the handlers that end the bots and remove their folders.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
process.setMaxListeners(0);

const loadBefore = load();
const platforms = only ? [only] : PLATFORMS;
for (const measurement of MEASUREMENTS.filter((each) => each.rows.some(isWanted))) {
  if (measurement.isPaced) await Promise.all(platforms.map((platform) => take(measurement, platform)));
  else for (const platform of platforms) await take(measurement, platform);
}

const shown = figures
  .filter(({ row }) => isWanted(row))
  .sort((one, other) => one.row - other.row || other.platform.localeCompare(one.platform));
const notes = [
  `${machine()}. Load average ${loadBefore} before and ${load()} after. It took ${secondsSince(0)} s.`,
  quick && "A quick run, with fewer rounds, smaller loads and no wait for Slack's edit budget.",
  profile && "The product ran under the profiler.",
  failures.length > 0 && `Failed: ${failures.join(", ")}.`,
];
process.stdout.write(`${table(shown)}\n\n${notes.filter(Boolean).join(" ")}\n`, () =>
  process.exit(failures.length > 0 ? 1 : 0),
);
