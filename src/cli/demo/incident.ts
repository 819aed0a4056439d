// What the demo makes up: the runbook, the alert, the tools' data and the model's turns.

import type { Scripts, Turn } from "./model.js";
import type { CannedTool } from "./tools.js";

export const TIMES = {
  earlier: Date.parse("2026-11-12T14:20Z"),
  fired: Date.parse("2026-12-01T02:05Z"),
  resolved: Date.parse("2026-12-01T02:31Z"),
};

export const RUNBOOK = `---
name: checkout-latency
description: Use when checkout is slow.
---
Check the database pool, then the latest deploy.
`;

/** The body of Alertmanager's webhook. */
export function alertGroup(status: "firing" | "resolved") {
  const commonLabels = { alertname: "P99HIGH", service: "checkout" };
  const annotations = { summary: "p99 is 4.2 s" };
  const alerts = ["web-1", "web-2", "web-3"].map((instance) => ({
    status,
    labels: { ...commonLabels, instance },
    annotations,
    startsAt: new Date(TIMES.fired).toISOString(),
    endsAt: status === "resolved" ? new Date(TIMES.resolved).toISOString() : "0001-01-01T00:00:00Z",
    fingerprint: instance,
  }));
  const groupLabels = { alertname: commonLabels.alertname };
  return { version: "4", groupKey: "p99", status, groupLabels, commonLabels, commonAnnotations: annotations, alerts };
}

const IN_PRODUCTION = 'pool_in_use{env="prod"}';

export const TOOLS: CannedTool[] = [
  {
    name: "query_metrics",
    description: "The latest value of a metric.",
    takes: "query",
    results: { pool_in_use: "stg-1: 20 of 20 in use", [IN_PRODUCTION]: "web-1, web-2, web-3: 5 of 5 in use" },
    ms: 900,
  },
  {
    name: "list_deploys",
    description: "A service's deploys in the last hour.",
    takes: "service",
    results: { checkout: "01:58 v42, pool size 50 -> 5" },
    ms: 600,
  },
  {
    name: "restart_pool",
    description: "Rebuilds a service's pool, dropping its open connections.",
    takes: "service",
    results: { checkout: "restarted" },
    ms: 700,
    writes: true,
  },
  {
    name: "roll_back",
    description: "Deploys an earlier release.",
    takes: "to",
    results: { v41: "v41 is live, pool size 50" },
    ms: 1200,
    writes: true,
  },
];

const call = (name: string, input: object) => ({ name, input });

const step = (thought: string, confidence: number, evidence: string[]) =>
  call("chain_of_thought_step", {
    step_number: 1,
    total_steps: 1,
    next_step_needed: false,
    reasoning_stage: "Analysis",
    confidence,
    thought,
    evidence,
  });

/** Quotes the real result of `recall`, so that the demo cannot show dissent that the bot did not find. */
function recalled(results: string): string {
  const [, who, reason] = /Dissent: (\w+) disputed .*?: \\"(.*?)\\"/.exec(results) ?? [];
  return who ? `On 12 Nov the pool was full. ${who} disputed it: "${reason}"` : "Nobody disputed it last time.";
}

const earlier: Turn[] = [
  { calls: [call("query_metrics", { query: "pool_in_use" })] },
  { answer: () => "The checkout pool was full [T1], which raised the p99." },
  { answer: () => "Then I cannot say that the pool raised checkout's p99." },
];

const incident: Turn[] = [
  {
    thinking: () => "There is a runbook for this, and it may have happened before.",
    calls: [call("load_skill", { name: "checkout-latency" }), call("recall", { query: "checkout p99" })],
  },
  { thinking: recalled, calls: [call("query_metrics", { query: "pool_in_use" })] },
  { calls: [step("The pool is exhausted", 0.7, ["[T3]"])] },
  { calls: [call("restart_pool", { service: "checkout" })] },
  {
    thinking: () => "The same mistake as last time. Check production, and what changed.",
    calls: [call("query_metrics", { query: IN_PRODUCTION }), call("list_deploys", { service: "checkout" })],
  },
  { calls: [step("The 01:58 deploy cut the pool to 5", 0.9, ["[T5]", "[T6]"])] },
  { calls: [call("roll_back", { to: "v41" })] },
  {
    answer: (wasRefused) =>
      `**The 01:58 deploy cut the pool to 5** [T6]. ${
        wasRefused
          ? "The rollback was denied, so nothing has changed. I still advise it [S1]."
          : "I rolled it back [T7]."
      }`,
  },
];

const challenger: Turn[] = [
  { calls: [call("file_dispute", { target: "S1", reason: "[T3] is from the staging host." })] },
  { answer: () => "I checked which host each figure comes from." },
];

export const SCRIPTS: Scripts = { earlier, incident, challenger };
