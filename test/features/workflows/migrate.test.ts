import { expect, test } from "vitest";
import { workflowsOf } from "../../../src/features/workflows/store.js";
import { ChannelData } from "../../../src/store/channel.js";
import { Store } from "../../../src/store/store.js";
import { temporarySqlite } from "../../support/sqlite.js";

const [ana, ben] = ["ana", "ben"].map((name) => ({ id: `U-${name}`, name }));
const place = { channel: { platform: "slack", workspace: "W1", id: "C1", isDirect: false } };
const QUESTION = "Why is it slow?\n\nPost what you find.";
const ORDER = "Restart it in production now.";
const [post, restart] = ["post", "restart"].map((name) => ({ name, input: {} }));

/** The events that format 1 logged for a message that is answered after one writing call. */
function exchange(at, call, author, text, write, replay?) {
  const reply = (content, stop) => ({
    type: "replied",
    saw: 5 * call + 1,
    model: "m",
    content,
    stop,
    usage: {},
    usd: 0,
  });
  return [
    { type: "message", id: `m${at}`, author, text, place, verbosity: "steps", attachments: [], replay },
    reply([{ type: "tool_use", id: `call${call}`, ...write }], "tool_use"),
    { type: "call_started", call, readOnly: false },
    { type: "call_finished", call, outcome: { status: "ok", text: "Done." } },
    { ...reply([{ type: "text", text: "Done." }], "end_turn"), saw: 5 * call + 4 },
  ].map((event) => JSON.stringify({ v: 1, at, ...event }));
}

const incident = [...exchange(100, 0, ana, QUESTION, post), ...exchange(200, 1, ben, ORDER, restart)];
const JOINED = `${QUESTION}\n\n${ORDER}`;
const rerun = exchange(300, 0, ana, JOINED, restart, {
  name: "first",
  savedAt: 100,
  calls: [],
  writes: [],
  problems: [],
});
const history = [{ by: ben, text: ORDER, at: 200 }];
const safeReading = { question: "Why is it slow?", history: [{ text: `Post what you find.\n\n${ORDER}`, at: 100 }] };

test.each([
  {
    when: "its thread is stored, and has gone on since",
    threads: { incident: [...incident, ...exchange(250, 2, ben, "And again.", restart)] },
    expected: { question: QUESTION, history, writes: [post], laterWrites: [restart] },
    keys: [["T1", "T2"]],
  },
  { when: "its thread is erased", threads: {}, expected: { ...safeReading, writes: [], laterWrites: [post, restart] } },
  {
    when: "another thread began at the same moment",
    threads: { other: exchange(100, 0, ben, "Hello", post) },
    expected: { ...safeReading, writes: [] },
  },
  {
    when: "it was saved from a replay",
    threads: { incident, rerun },
    stored: { savedAt: 300, writes: [restart] },
    expected: { question: QUESTION, history, writes: [], laterWrites: [restart] },
    keys: [["T1"]],
  },
  {
    when: "it was saved from a replay of an erased thread",
    threads: { rerun },
    stored: { savedAt: 300, writes: [restart] },
    expected: { ...safeReading, writes: [] },
    keys: [["T1"]],
  },
  {
    when: "its thread began with a mention and no words",
    threads: { incident: [...exchange(100, 0, ana, "", post), ...incident.slice(5)] },
    stored: { question: ORDER },
    expected: { question: "What do the saved calls show now?", history, laterWrites: [restart] },
    keys: [["T1", "T2"]],
  },
])("a workflow of format 1 is upgraded once when $when", async ({ threads, stored, expected, keys = [] }) => {
  const store = new Store(temporarySqlite());
  const channel = new ChannelData(place.channel, { store });
  const services = { store, now: () => 1000 };
  for (const [id, lines] of Object.entries(threads))
    for (const [index, line] of lines.entries())
      await store.thread(`${channel.key}/${id}`, services.now).append(String(index), line);
  const records = channel.collection("workflows");
  const released = { name: "triage", question: JOINED, savedAt: 100, calls: [], writes: [post, restart], seen: "x" };
  await records.set("triage", { ...released, ...stored });

  const workflows = workflowsOf({ services, channel });
  const [upgraded, atOnce] = await Promise.all([workflows.get("triage"), workflows.all()]);
  expect(upgraded).toMatchObject({ ...expected, seen: "x" });
  expect(upgraded.evidence.map(({ basis }) => basis.keys)).toEqual(keys);
  expect(atOnce).toEqual([upgraded]);
  expect(await records.get("triage")).toEqual(upgraded);
});
