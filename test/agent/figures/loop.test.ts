import { expect, test } from "vitest";
import { describeMarks } from "../../../src/agent/citations.js";
import { ThreadLog } from "../../../src/agent/log.js";
import { call, say } from "../../fakes/claude.js";
import { tell } from "../../features/workflows/support.js";
import { count, scenario } from "../../support/world.js";
import { startThread, tool } from "../harness.js";

const METRICS = { signups: 1842, p99_ms: 4213, rate: 0.317 };
const tools = [
  tool("metrics", () => METRICS),
  tool("orders", () => ({ orders: 77_310 })),
  tool("broken", () => Promise.reject(new Error("It is down."))),
  tool("long", () => `${"nothing to see here ".repeat(2000)} refunds: 6120`),
];

const marksOf = ({ state }: ThreadLog) =>
  state.timeline.items.flatMap((item) => (item.kind === "answer" ? describeMarks(item.marks) : []));
const cutOff = (text: string) => ({ blocks: [say(text)], stop: "max_tokens" });

test.each([
  [
    "the whole of a long result",
    [[call("long")], [say("6,120 refunds [T1]. 9,051 orders [T1].")]],
    "9,051 is not in T1",
  ],
  [
    "an answer that took two turns",
    [[call("metrics")], cutOff("We had 5,555 refunds [T1] and 1,8"), [say("42 signups [T1].")]],
    "5,555 is not in T1",
  ],
  [
    "each call that a sentence cites",
    [[call("metrics"), call("orders")], [say("1,842 signups, 77,310 orders and 9,051 refunds [T1, T2].")]],
    "9,051 is not in T1 or T2",
  ],
  ["the call's input", [[call("metrics", { limit: 9051 })], [say("I asked for 9,051 [T1].")]], ""],
  ["no call that failed", [[call("broken")], [say("There were 9,051 [T1].")]], ""],
  ["no sentence without a citation", [[call("metrics")], [say("There were 9,051. 1,842 signed up [T1].")]], ""],
])("the check covers %s", async (_name, script, expected) => {
  const { api, ask, log } = await startThread(tools, { resultBytes: 100_000 });
  api.script(...script);
  await ask();
  expect(marksOf(log)).toEqual([expected]);

  const reopened = new ThreadLog(log.id, log.store, Date.now);
  await reopened.sync();
  expect(marksOf(reopened)).toEqual([expected]);
});

test("a marked figure is marked again, until a person gives it", async () => {
  const { api, ask, log } = await startThread(tools);
  api.script([call("metrics")], [say("Refunds were 9,051 [T1].")]);
  for (const question of ["How many?", "Are you sure?", "Finance says 9051."]) await ask(question);
  expect(marksOf(log)).toEqual(["9,051 is not in T1", "9,051 is not in T1", ""]);
});

test("an answer is kept when its result cannot be read", async () => {
  const { api, ask, log, answers } = await startThread(tools, { resultBytes: 100_000 });
  log.store.getBlob = () => Promise.reject(new Error("The disk is gone."));
  api.script([call("long")], [say("9,051 orders [T1].")]);
  await ask();
  expect([answers(), marksOf(log)]).toEqual([["9,051 orders [T1]."], [""]]);
});

test("a stop during the check ends the run without an answer", async () => {
  const { api, ask, log, answers } = await startThread(tools, { resultBytes: 100_000 });
  log.store.getBlob = () => {
    void log.append("stop", { type: "stopped", by: { id: "ben", name: "ben" } });
    return new Promise(() => {});
  };
  api.script([call("long")], [say("9,051 orders [T1].")]);
  await ask();
  expect([answers(), log.state.run?.status]).toEqual([[], "stopped"]);
});

scenario("a quiet thread shows the marks of an answer that came before its last call", async (world) => {
  world.tool("metrics", `return ${JSON.stringify(METRICS)};`);
  world.model.script(
    [call("metrics")],
    [say("We had 1,842 signups [T1]. Refunds were 9,051 [T1]."), call("remember", { text: "Ask finance." })],
    [say("Saved.")],
  );
  await world.start();
  await tell(world, "ops", "ana", "config verbosity quiet", /quiet/);
  const { shown } = await tell(world, "ops", "ben", "numbers?", /Saved\./);
  expect(shown).toContain("9,051 is not in T1");
  expect(count(shown, "is not in")).toBe(1);
});
