import { expect, test } from "vitest";
import { fieldsNotIn, hasChanged } from "../../../src/features/reminders/compare.js";

const FIRST = Date.parse("2025-03-03T23:55:00Z");
const LATER = Date.parse("2025-03-04T00:05:00Z");

test.each([
  ["rolling", "done", [], true],
  ['{"a":1,"b":2}', '{\n  "b": 2,\n  "a": 1\n}', [], false],
  ['{"id":9007199254740993}', '{"id":9007199254740992}', [], true],
  // A timestamp that only says when the result was made.
  ['{"at":"2025-03-03T23:54:59.120Z","s":1}', '{"at":"2025-03-04T00:04:58.007Z","s":1}', [], false],
  ['{"at":"2025-03-03T23:54:59.120Z","s":1}', '{"at":"2025-03-04T00:04:58.007Z","s":2}', [], true],
  ["rolling, as of 2025-03-04 00:55+01:00", "rolling, as of 2025-03-04 01:05+01:00", [], false],
  ["[23:55:00] rolling", "[00:05:00] rolling", [], false],
  ["rolling at 11:55 PM UTC", "rolling at 12:05 AM UTC", [], false],
  [`[${FIRST / 1000}.25,"1"] ${FIRST}`, `[${LATER / 1000}.5,"1"] ${LATER}`, [], false],
  ["since 23:54:50, now 23:55:00", "since 23:54:50, now 00:05:00", [], false],
  // Any other timestamp may be what the asker is waiting for.
  ["last backup 2025-03-03T00:04:00Z", "last backup 2025-03-04T00:04:30Z", [], true],
  ["last backup 2025-03-03T00:04:00Z", "last backup 2025-03-04T00:04:30Z", ["times"], false],
  ["web-5d 1/2 Running   9m58s", "web-5d 1/2 Running 19m", ["times"], false],
  ["web-5d 1/2 Running 9m58s", "web-5d 2/2 Running 19m", ["times"], true],
  ["web-5d Running", "web-7d Running", ["times"], true],
  ["began about a minute ago, took 1.2 s", "began 1 hour, 11 minutes ago, took 900ms", ["times"], false],
  ["3 shards, 2 hosts", "4 shards, 2 hosts", ["times"], true],
  ['{"items":[{"Age":1,"s":"a"}]}', '{"items":[{"Age":2,"s":"a"}]}', ["items[].age"], false],
  ['{"age":1,"stage":"a"}', '{"age":2,"stage":"b"}', ["age"], true],
  ["Request id: a b\nstate: up", "Request id: c d\nstate: up", ["request id"], false],
  ["load: 1,200 rps, state: up", "load: 1,900 rps, state: up", ["load"], false],
  ["load: 1,200 rps, state: up", "load: 1,900 rps, state: down", ["load"], true],
  ['took=3 note="a b" state=up', 'took=9 note="c" state=up', ["took", "note"], false],
  ["took=3 state=up", "took=9 state=down", ["took"], true],
  ['{"n":1,"s":"a"}\n{"n":2,"s":"a"}', '{"n":3,"s":"a"}\n{"n":4,"s":"b"}', ["n"], true],
  ['{"n":1,"s":"a"}\n{"n":2,"s":"a"}', '{"n":3,"s":"a"}\n{"n":4,"s":"a"}', ["n"], false],
  ["- one: up", "- one: down", ["(", "state."], true],
])("%s to %s, ignoring %j: %s", (before, after, ignore, expected) => {
  expect(hasChanged({ text: before, at: FIRST }, { text: after, at: LATER }, ignore)).toBe(expected);
});

test("a field that the result does not have is named", () => {
  expect(fieldsNotIn('{"age":1}', ["age", "times", "uptime"])).toEqual(["uptime"]);
});
