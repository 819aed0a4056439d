import { expect, test } from "vitest";
import { earlyAnswer } from "../../src/agent/fold/early-answer.js";
import { replayStatus } from "../../src/agent/fold/replay.js";

const PLAN = "Drain one node, and wait for its queue to empty. ".repeat(5).trim();
const READ = { started: { readOnly: true }, traits: {} };
const NOTE = { started: { readOnly: false }, traits: { echoesInput: true } };

test.each([
  [PLAN, READ, "Done.", true],
  [PLAN, NOTE, "More. ".repeat(60), true],
  ["The port is 5432. I'll note that.", NOTE, "Saved.", true],
  ["Sure! Let me save that.", NOTE, "Saved.", false],
  ["That looks odd. Let me check.", READ, "It is 5432.", false],
  [PLAN, READ, "A fuller answer. ".repeat(20), false],
  [PLAN, NOTE, `Again: ${PLAN}`, false],
])("text beside a last call joins the answer only if it is one (%#)", (text, call, ending, isKept) => {
  expect(earlyAnswer({ callTurns: [{ text, calls: [call] }] }, ending)).toBe(isKept ? text : undefined);
});

const metric = (key, status, isSaved = false) => ({ name: "metric", input: { key }, outcome: { status }, isSaved });
const script = (label, isSaved = false) => ({
  ...{ name: "run_js", input: { code: `result("${label}")` }, outcome: { status: "ok" }, isSaved },
  traits: { readsResults: { argument: "code", form: "script" } },
});

test.each([
  ["complete", [metric("a", "error", true), metric("a", "ok")]],
  ["failed", [metric("a", "error", true), metric("a", "error")]],
  ["failed", [metric("a", "error", true), metric("b", "ok")]],
  ["partial", [metric("a", "error", true), script("T1", true), metric("a", "ok"), script("T1")]],
  ["complete", [metric("a", "error", true), script("T1", true), metric("a", "ok"), script("T3")]],
])("a workflow with second tries is %s (%#)", (status, made) => {
  const calls = made.map((call, index) => ({ traits: {}, ...call, index, label: `T${index + 1}` }));
  expect(replayStatus({ calls }).status).toBe(status);
});
