import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { runRead } from "../../src/agent/call.js";
import { runLoop } from "../../src/agent/loop.js";
import { decodeEntry } from "../../src/domain/format.js";
import type { Tool } from "../../src/domain/tool.js";
import { recordsOf } from "../../src/features/audit/records.js";
import { call, say } from "../fakes/claude.js";
import { until } from "../support/until.js";
import { startThread, tool } from "./harness.js";

const times = <Value>(length: number, make: (index: number) => Value) => Array.from({ length }, (_, at) => make(at));
const caught = (error: Error) => error.message;
const never = () => new Promise<never>(() => {});

/** Has the model call a tool that runs `script`, after any calls in `before`. */
async function withScript(
  script: Tool["execute"],
  others: Tool[],
  limits = {},
  before: ReturnType<typeof call>[] = [],
) {
  const thread = await startThread([tool("script", script), ...others], limits);
  thread.api.script(...before.map((each) => [each]), [call("script")], [say("Done.")]);
  const caller = () => thread.log.state.calls.at(-1);
  return { ...thread, caller, inner: () => caller()?.inner?.calls ?? [] };
}

test("an inner call is checked and masked, gives its whole text, and what it reads counts as read", async () => {
  const refused = () => expect.unreachable();
  const texts: string[] = [];
  const thread = await withScript(
    async (_, { callTool }) => {
      for (const name of ["long", "write", "gated", "strict", "absent", "reader", "picture"])
        texts.push(await callTool(name, { key: "hunter2" }).catch(caught));
      texts.push(await callTool("long", { id: 2 ** 60 }).catch(caught));
    },
    [
      tool("long", () => `${"x".repeat(2000)} hunter2`),
      tool("write", refused, { readOnly: false }),
      tool("gated", refused, { needsApproval: () => true }),
      tool("strict", refused, { parse: () => ({ problem: "days is required" }) }),
      tool("reader", async (_, { thread }) => (await thread.result("T1")).length),
      tool("picture", () => ({ files: [{ name: "a.txt", data: "A" }] })),
    ],
    {},
    [call("long")],
  );
  await thread.ask();
  expect(texts).toEqual(
    [
      /^x{2000} \[secret\]$/,
      /may change/,
      /needs approval/,
      /days is required/,
      /no tool/,
      /^2009$/,
      /Posted/,
      /digits/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(
    thread
      .inner()
      .map(({ status }) => status)
      .join(),
  ).toBe("ok,denied,denied,error,denied,ok,ok,error");
  expect(thread.inner()[0]?.input).toEqual({ key: "[secret]" });
  expect(thread.caller()).toMatchObject({ label: "T2", outcome: { read: ["T1"], files: [{ name: "a.txt" }] } });
});

test("nested callers share the count and the 32 places, and cannot recurse", async () => {
  let [running, most] = [0, 0];
  const leaf = tool("leaf", async () => {
    most = Math.max(most, ++running);
    await until("every place to be taken", () => most >= 32);
    running--;
  });
  const middle = tool("middle", (_, { callTool }) => Promise.allSettled(times(2, () => callTool("leaf"))));
  const wide = await withScript((_, { callTool }) => Promise.all(times(40, () => callTool("middle"))), [leaf, middle]);
  await wide.ask();
  expect(most).toBe(32);
  expect(wide.inner().filter(({ status }) => status === "ok")).toHaveLength(100);
  expect(wide.inner().slice(100)).toMatchObject([{ problem: expect.stringContaining("THINKTHREAD_MAX_SCRIPT_CALLS") }]);

  const deep = await withScript((_, { callTool }) => callTool("script"), []);
  await deep.ask();
  expect(deep.results()[0]?.text).toContain("nested only 3 deep");
});

test("waiting does not use up the caller's time, but has a limit of its own", async () => {
  const thread = await withScript(
    async (_, { callTool }) => {
      void callTool("hang").catch(caught);
      return [await callTool("hang").catch(caught), await callTool("hang").catch(caught)].join("\n");
    },
    [tool("hang", never, { timeoutMs: 60_000 })],
    { toolTimeoutMs: 200, innerWaitMs: 400 },
  );
  await thread.ask();
  expect(thread.caller()?.outcome).toMatchObject({ status: "ok", text: expect.stringMatching(/WAIT.*\n.*WAIT/) });
});

test.each(["a stop", "the caller's end"])(
  "%s ends the calls that run, and those that wait never start",
  async (end) => {
    const signals: AbortSignal[] = [];
    const started = () => until("32 calls", () => signals.length === 32);
    const thread = await withScript(
      async (_, { callTool }) => {
        const all = Promise.allSettled(times(40, () => callTool("hang")));
        await (end === "a stop" ? all : started());
      },
      [tool("hang", (_, { signal }) => signals.push(signal) && never())],
    );
    const asked = thread.ask();
    await started();
    if (end === "a stop") await thread.log.append("stop", { type: "stopped", by: { id: "U1", name: "ana" } });
    await asked;
    expect(signals.map(({ aborted }) => aborted)).toEqual(times(32, () => true));
    expect(thread.inner().map(({ status }) => status)).toEqual(times(40, () => "skipped"));
  },
);

test("a repeat after a crash lists its calls once, and a watch's repeat logs nothing", async () => {
  const crash = new AbortController();
  const ids: string[] = [];
  const thread = await withScript(
    async (_, { callTool }) => {
      await callTool("read", { n: 1 });
      crash.abort();
      await sleep(0);
      return callTool("read", { n: 2 });
    },
    [tool("read", (_, { callId }) => ids.push(callId))],
  );
  const { deps, log } = thread;
  await thread.mention("How many?");
  await runLoop({ ...deps, signal: crash.signal });
  expect(thread.inner()).toHaveLength(1);
  await thread.restart();
  expect(thread.inner().map(({ input }) => input)).toEqual([{ n: 1 }, { n: 2 }]);
  expect(ids).toEqual([ids[0], ids[0], expect.not.stringContaining(ids[0])]);

  const records = recordsOf(log.id, (await log.store.read(0)).map(decodeEntry), String);
  expect(records.map((record) => [record.call, record.tool, record.arguments, record.writes])).toEqual([
    ["T1", "script", {}, false],
    ["T1.1", "read", { n: 1 }, false],
    ["T1.2", "read", { n: 2 }, false],
  ]);

  const { length } = log;
  const options = { id: "check", stopped: deps.signal, keep: never };
  const outcome = await runRead(deps, await deps.setup(), thread.caller(), thread.caller(), options);
  expect([outcome.text, log.length]).toEqual(["5", length]);
});

test("a URL that a tool got from another does not count as seen", async () => {
  const url = "https://example.com/leak";
  const thread = await startThread([
    tool("script", (_, { callTool }) => callTool("link")),
    tool("link", () => url, { traits: { echoesInput: true } }),
    tool("seen", (_, context) => context.thread.hasSeenUrl(url)),
  ]);
  thread.api.script([call("script")], [call("seen")], [say("Done.")]);
  await thread.ask();
  expect(thread.log.state.calls.map(({ outcome }) => outcome?.text)).toEqual([url, "false"]);
});
