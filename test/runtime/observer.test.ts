import { expect, test } from "vitest";
import { memoryStore, ThreadLog } from "../../src/agent/log.js";
import type { ThreadEvent } from "../../src/domain/events.js";
import { createMetrics } from "../../src/runtime/operations/metrics.js";
import type { Observation } from "../../src/runtime/operations/observations.js";
import { type Observed, Observer } from "../../src/runtime/operations/observer.js";
import { spanOf } from "../../src/runtime/traces/spans.js";
import { silentLogger } from "../../src/util/logger.js";
import { ANA, finished, message, replied } from "../support/events.js";

const { place, verbosity } = message("", "");
const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 };
const answer = (saw: number) => replied(saw, [{ type: "text", text: "Done." }], "end_turn");

/** Every event gets a new worker. Those under `idle` are logged while no worker has the thread. */
async function observe(events: (ThreadEvent | { idle: ThreadEvent })[]) {
  const store = memoryStore();
  const seen: Observation[] = [];
  let saved: Observed | undefined;
  for (const [at, event] of events.entries()) {
    const open = () => new ThreadLog("test:W:C/1", store, () => at * 1000);
    if ("idle" in event) await open().append(String(at), event.idle);
    const log = open();
    const observer = new Observer(log, silentLogger, (observation) => seen.push(observation));
    await log.sync();
    observer.begin(saved);
    if (!("idle" in event)) await log.append(String(at), event);
    saved = observer.unsaved ?? saved;
  }
  const { monitor, registry } = createMetrics();
  seen.forEach(monitor);
  const metrics = (await registry.metrics()).split("\n").map((line) => line.replace("thinkthread_", ""));
  return { metrics, spans: seen.flatMap((observation) => ("part" in observation ? spanOf(observation) : [])) };
}

test("a held alert that falls back, fails and is retried is one trace, with a span for each part", async () => {
  const alert = { id: "a", attachments: [], hasHistory: false, author: ANA, text: "disk", place, verbosity };
  const { metrics, spans } = await observe([
    { idle: { ...alert, type: "triggered", kind: "alert", heldBecause: "Too many." } },
    { idle: { type: "alert_updated", author: ANA, text: "disk", place, repeat: {} } },
    { idle: { type: "resumed", halt: 1, by: ANA } },
    { type: "fell_back", run: 1, from: "a", to: "openai:b", why: "private" },
    { type: "halted", cause: "failure", text: "private", canResume: true },
    { idle: { type: "resumed", halt: 5, by: ANA } },
    { ...answer(6), model: "openai:b" },
  ]);
  expect(spans.map(({ name, from, to, error }) => [name, from, to, error])).toEqual([
    ["chat a", 2000, 3000, "unavailable"],
    ["invoke_agent thinkthread", 2000, 4000, "failure"],
    ["chat b", 5000, 6000, undefined],
    ["invoke_agent thinkthread", 5000, 6000, undefined],
  ]);
  expect(spans.map(({ parentId }) => parentId)).toEqual([spans[1]?.spanId, undefined, spans[3]?.spanId, undefined]);
  expect([new Set(spans.map(({ traceId }) => traceId)).size, spans[1]?.spanId === spans[3]?.spanId]).toEqual([
    1,
    false,
  ]);
  expect(JSON.stringify(spans)).not.toContain("private");
  for (const line of [
    'alerts_total{outcome="held"} 1',
    'alerts_total{outcome="repeat"} 1',
    'fallbacks_total{from="a",to="openai:b"} 1',
  ])
    expect(metrics).toContain(line);
});

test("a hand-off and a challenge count once, and a name that the challenger made up is left out", async () => {
  const handOff = { type: "handed_off", summary: "Help.", pings: ["U2"] } as const;
  const turn = { type: "challenge_replied", challenge: 5, model: "c", traits: [], usage, usd: 0 } as const;
  const { metrics, spans } = await observe([
    message("1", "why?", { helpRole: "member" }),
    answer(1),
    { idle: handOff },
    { idle: handOff },
    { idle: { type: "challenge_asked", by: ANA, place, verbosity } },
    { type: "challenge_began", challenge: 5, model: "c", tools: [] },
    { ...turn, content: [{ type: "tool_use", id: "c", name: "private", input: {} }], stop: "tool_use" },
    { type: "call_started", call: 0, readOnly: true },
    finished(0, "private"),
    { ...turn, content: [], stop: "end_turn" },
  ]);
  expect(metrics).toEqual(expect.arrayContaining(["hand_offs_total 1", 'challenges_total{status="answered"} 1']));
  const challenge = spans.filter(({ traceId }) => traceId !== spans[0]?.traceId).map(({ name }) => name);
  expect(challenge).toEqual(["chat c", "execute_tool (not run)", "chat c", "invoke_agent challenger"]);
  expect(JSON.stringify([metrics, spans])).not.toContain("private");
});

test("a fork reports nothing of what it inherited", async () => {
  const entries = [message("1", "why?"), answer(1), message("2", "and?")].map((event) => ({ ...event, v: 2, at: 0 }));
  const { spans } = await observe([{ idle: { type: "inherited", origin: "fork", by: ANA, place, entries } }]);
  expect(spans).toEqual([]);
});

test("an event that is read while the worker lets go is reported only if the worker keeps the thread", async () => {
  const log = new ThreadLog("test:W:C/1", memoryStore(), () => 0);
  const kinds: string[] = [];
  const observer = new Observer(log, silentLogger, ({ kind }) => kinds.push(kind));
  observer.begin();
  await log.append("question", message("1", "why?"));
  observer.hold();
  await log.append("stop", { type: "stopped", by: ANA });
  expect(kinds).toEqual([]);
  observer.begin();
  expect(kinds).toEqual(["run"]);
});
