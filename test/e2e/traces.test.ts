import { expect, test } from "vitest";
import { Secrets } from "../../src/secrets/mask.js";
import { call, say } from "../fakes/claude.js";
import { serve } from "../fakes/http.js";
import { until } from "../support/until.js";
import { scenario } from "../support/world.js";

const flat = (attributes) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]] as const));

scenario("a run is one trace across an approval and a restart, and holds nothing that was written", async (world) => {
  const { chat, model } = world;
  const received: { path: string; key: unknown; body: string }[] = [];
  const collector = await serve(({ request, response, url, body }) => {
    received.push({ path: url.pathname, key: request.headers["x-key"], body: String(body) });
    response.end("{}");
  });
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/otlp/`,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    OTEL_EXPORTER_OTLP_HEADERS: "x-key=open%20sesame",
    OTEL_SERVICE_NAME: "bot",
  };
  world.tool("lookup", 'throw new Error("private-failure");');
  world.tool("restart", 'return "private-result";', { needsApproval: true });
  model.script([call("lookup", { key: "private-key" }), call("private-name")], [call("restart")], {
    blocks: [say("private-answer")],
    usage: { cache_read_input_tokens: 700 },
  });
  world.setClock(Date.now() - 100_000);
  await world.start(env);
  const thread = chat.post("ops", "ben", "@bot private-question");
  const approve = await world.button(thread, /Approve/);
  await world.stop();
  world.setClock(Date.now() - 10_000);
  await world.start(env);
  approve("ana");
  await world.sees(thread, "private-answer");
  await world.stop();
  collector.close();

  for (const request of received) expect(request).toMatchObject({ path: "/otlp/v1/traces", key: "open sesame" });
  expect(JSON.stringify(received)).not.toContain("private");
  const batches = received.flatMap(({ body }) => JSON.parse(body).resourceSpans);
  expect(flat(batches[0].resource.attributes)["service.name"]).toBe("bot");
  const spans = batches.flatMap(({ scopeSpans }) => scopeSpans[0].spans);
  const named = (name: string) => spans.filter((span) => span.name.startsWith(name));
  const [root] = named("invoke_agent");
  expect(spans.map(({ name }) => name.replace(/^chat claude.*/, "chat")).sort()).toEqual([
    ...["chat", "chat", "chat"],
    ...["execute_tool (not run)", "execute_tool lookup", "execute_tool restart", "invoke_agent thinkthread"],
  ]);
  expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(spans.length);
  for (const span of spans.filter((each) => each !== root)) {
    expect(span).toMatchObject({ traceId: root.traceId, parentSpanId: root.spanId });
    expect(Number(span.startTimeUnixNano)).toBeGreaterThanOrEqual(Number(root.startTimeUnixNano));
    expect(Number(span.endTimeUnixNano)).toBeLessThanOrEqual(Number(root.endTimeUnixNano));
  }
  const totals = flat(root.attributes);
  const sum = (key: string) => named("chat").reduce((total, span) => total + Number(flat(span.attributes)[key]), 0);
  for (const key of ["gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens", "thinkthread.cost_usd"])
    expect([Number(totals[key]) > 0, Number(totals[key])]).toEqual([true, expect.closeTo(sum(key), 9)]);
  expect(totals["gen_ai.usage.cache_read.input_tokens"]).toBe(700);
  const wait = totals["thinkthread.approval.wait_seconds"];
  expect(wait).toBeGreaterThan(90);
  expect(flat(named("execute_tool restart")[0].attributes)).toMatchObject({
    "thinkthread.approval.outcome": "approved",
    "thinkthread.approval.wait_seconds": wait,
  });
  expect(named("execute_tool lookup")[0].status).toEqual({ code: 2 });
});

scenario(
  "a collector that never answers holds up neither an answer nor a shutdown, and gRPC is named as the problem",
  async (world) => {
    let requests = 0;
    const collector = await serve(() => requests++);
    world.model.script([say("Done.")]);
    await world.start({ OTEL_EXPORTER_OTLP_ENDPOINT: collector.url });
    await world.sees(world.chat.post("ops", "ben", "@bot go"), "Done.");
    await world.stop();
    await until("the spans to arrive", () => requests === 1);
    // The exporter warns when it gives up, so the shutdown came first.
    expect(world.output).not.toContain("Spans are dropped");
    collector.close();

    await world.start({ OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" });
    expect(world.output).toContain("No traces are sent. Set OTEL_EXPORTER_OTLP_PROTOCOL");
  },
  { on: ["slack"] },
);

test("the collector's headers are secrets", () => {
  const { mask } = new Secrets({
    OTEL_EXPORTER_OTLP_HEADERS: "x-team=walrus-1234, Authorization=Basic%20dXNlcjpwYXNz==",
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: "dd=other%2Fvalue",
  });
  expect(mask("walrus-1234 dXNlcjpwYXNz== other/value x-team")).toBe("[masked] [masked] [masked] x-team");
});
