// What the bot tells its operator about its work. Ids and numbers only, never what anyone wrote.

import type { ThreadLog } from "../../agent/log.js";
import type { Run } from "../../agent/run.js";
import type { Entry, Outcome } from "../../domain/events.js";
import { parseThreadId } from "../../domain/identity.js";
import type { Logger } from "../../util/logger.js";

export interface Metrics {
  runEnded(platform: string, run: Run, ms: number): void;
  modelUsed(call: Extract<Entry, { usage: unknown }>): void;
  /** Without `tool` if it never started. Its name may then be one that the model made up, and labels must stay few. */
  callFinished(tool: string | undefined, status: Outcome["status"] | undefined): void;
  throttled(platform: string): void;
}

/** Reports on each event that is folded from here on. */
export function observe(log: ThreadLog, logger: Logger, metrics: Metrics | undefined): void {
  const { id: thread, state } = log;
  let watched = state.activeRun;
  const reported = new Set<Run>();
  log.onEntry = (entry) => {
    if ("usage" in entry) metrics?.modelUsed(entry);
    if (entry.type === "inner_call_finished") {
      const { name, ms, status } = entry.inner;
      metrics?.callFinished(ms === undefined ? undefined : name, status);
    }
    const call = entry.type === "call_finished" ? state.calls[entry.call] : undefined;
    if (call) {
      metrics?.callFinished(call.started && call.name, call.outcome?.status);
      logger.debug({ thread, call: call.label, status: call.outcome?.status, ms: call.outcome?.ms }, "Call finished.");
    }
    // A run that was stopped while it waited for approval had no worker then, so we first learn of it from its skipped call.
    const run = call?.run ?? watched;
    if (run && run.status !== "active" && !(call && reported.has(run))) {
      reported.add(run);
      const { status, turns, usd, halt, startedAt } = run;
      const ms = entry.at - startedAt;
      metrics?.runEnded(parseThreadId(thread).platform, run, ms);
      logger.info(
        {
          thread,
          status: halt && status === "halted" ? halt.cause : status,
          steps: turns,
          ms,
          usd: Number(usd.toFixed(4)),
        },
        "Run ended.",
      );
    }
    watched = state.activeRun;
  };
}
