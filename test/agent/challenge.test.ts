// What a stop does to a challenge, in each order in which two processes can log the events.
import { expect, test } from "vitest";
import { next } from "../../src/agent/next.js";
import { stateOf } from "../../src/features/export/archive.js";
import { ANA, finished, message, replied } from "../support/events.js";

const { place } = message("m", "");
const use = (name: string) => [{ type: "tool_use", id: name, name, input: {} }];
const answered = [
  message("m", "Why?"),
  replied(1, use("metrics"), "tool_use"),
  finished(0, "5/5"),
  replied(3, [{ type: "text", text: "It is full." }], "end_turn"),
];

test.each([
  ["its Stop button, after an objection", answered, true, false],
  ["a stop that was said before an objection", answered, false, false],
  ["a stop that is logged before an objection", answered, false, true],
  ["a stop that was said before an objection joined a run", answered.slice(0, 3), false, false],
])("%s leaves nothing running", (_name, before, isButton, isFirst) => {
  const challenge = before.length + 1;
  const challenged = [
    { type: "challenge_asked", by: ANA, place, verbosity: "steps" },
    { type: "challenge_began", challenge, model: "claude", tools: [] },
    { ...replied(0, use("file_dispute"), "tool_use"), type: "challenge_replied", challenge, traits: [] },
  ];
  const objection = { type: "disputed", target: "T1", by: ANA, reason: "[T1]", place, filedBy: 1, at: 30 };
  const stop = { id: "s", heardAt: isButton ? 40 : 20, run: isButton ? challenge : undefined };
  const last = [objection, { type: "stopped", by: ANA, stop, at: 40 }];
  const events = [...before, ...challenged, ...(isFirst ? last.toReversed() : last)];
  const state = stateOf({ entries: events.map((event) => ({ v: 2, at: 10, ...event })) });
  expect([state.challenges[0]?.run.status, state.disputes.length]).toEqual(["stopped", isFirst ? 0 : 1]);
  expect(next(state, 50)).toEqual({ do: "rest" });
});
