// Turns observations into Prometheus metrics.

import { Counter, collectDefaultMetrics, Histogram, Registry } from "prom-client";
import { parseThreadId } from "../../domain/identity.js";
import type { CallEnded, Count, ModelUsed, Monitor, RunEnded } from "./observations.js";

const RUN_SECONDS = [0.1, 0.5, 1, 2, 5, 10, 20, 60, 120, 300, 900];
const APPROVAL_SECONDS = [10, 30, 60, 300, 900, 3600, 14_400, 86_400];

export function createMetrics(): { monitor: Monitor; registry: Registry } {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const registers = [registry];
  const counter = (name: string, help: string, ...labelNames: string[]) =>
    new Counter({ name: `thinkthread_${name}_total`, help, labelNames, registers });
  const histogram = (name: string, help: string, buckets: number[], ...labelNames: string[]) =>
    new Histogram({ name: `thinkthread_${name}_seconds`, help, buckets, labelNames, registers });

  const runs = counter("runs", "Runs that ended, by how.", "platform", "status");
  const latency = histogram("run", "From a question to the end of its run.", RUN_SECONDS, "platform");
  const challenges = counter("challenges", "Challenges that ended, by how.", "status");
  const tokens = counter("tokens", "Tokens: input, output, cache_read or cache_write.", "model", "kind");
  const cost = counter("cost_usd", "Dollars, for models with a known price.", "model");
  const calls = counter("tool_calls", "Tool calls, by outcome.", "tool", "status");
  const errors = counter("tool_errors", "Tool calls that failed or have an unknown outcome.", "tool");
  const approvals = counter("approvals", "Requests for approval that ended, by how.", "outcome");
  const waits = histogram("approval_wait", "From a request for approval to its end.", APPROVAL_SECONDS);
  const counts: Record<Count, Counter> = {
    alerts: counter("alerts", "Alerts, by what the bot did with them.", "outcome"),
    webhook_deliveries: counter("webhook_deliveries", "Requests to hooks, by the HTTP status of the answer.", "status"),
    reminders: counter("reminders", "Reminders that were set or ended.", "event"),
    watches: counter("watches", "Watches that were set or ended.", "event"),
    approval_requests: counter("approval_requests", "Calls that asked for approval."),
    disputes: counter("disputes", "Disputes, by a person or the challenger.", "by"),
    fallbacks: counter("fallbacks", "Runs that a fallback model took over.", "from", "to"),
    hand_offs: counter("hand_offs", "Threads that were handed to a help channel's helpers."),
    throttles: counter("throttles", "Replies and edits that a platform answered with 429.", "platform"),
  };

  function onRun({ part, status, total }: RunEnded): void {
    if (part.isChallenge) return challenges.inc({ status: status === "halted" ? "failure" : status });
    const { platform } = parseThreadId(part.thread);
    runs.inc({ platform, status });
    latency.observe({ platform }, total.ms / 1000);
  }

  function onModel({ model, usage: { input, output, cacheRead, cacheWrite }, usd }: ModelUsed): void {
    const kinds = { input, output, cache_read: cacheRead, cache_write: cacheWrite };
    for (const [kind, count] of Object.entries(kinds)) tokens.inc({ model, kind }, count);
    cost.inc({ model }, usd);
  }

  function onCall({ tool = "(not run)", status }: CallEnded): void {
    calls.inc({ tool, status });
    if (status === "error" || status === "unknown") errors.inc({ tool });
  }

  const monitor: Monitor = (observation) => {
    switch (observation.kind) {
      case "run":
        return onRun(observation);
      case "model":
        return onModel(observation);
      case "call":
        return onCall(observation);
      case "approval":
        approvals.inc({ outcome: observation.outcome });
        return waits.observe(observation.ms / 1000);
      case "count":
        return counts[observation.count].inc(observation.labels ?? {});
    }
  };
  return { monitor, registry };
}
