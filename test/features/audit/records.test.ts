import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { AUDIT_FORMATS } from "../../../src/features/audit/formats.js";
import { recordsOf } from "../../../src/features/audit/records.js";
import { Secrets } from "../../../src/secrets/mask.js";
import { finished, replied } from "../../support/events.js";
import { outage, PLACE, Thread, unmasked } from "../export/threads.js";

const recordsIn = ({ entries }: Thread, mask = unmasked) => recordsOf("test:W:C/1", entries, mask);

test("each call says who asked, what was approved, who decided and how it ended", () => {
  const rows = recordsIn(outage())
    .filter(({ call }) => call)
    .map(({ call, origin, steered_by, writes, decision, approved_by, decided_by, reason, outcome }) =>
      [call, origin, steered_by.map(({ name }) => name), writes, decision]
        .concat([approved_by.map(({ name }) => name), decided_by?.name ?? null, reason, outcome])
        .join("|"),
    );
  expect(rows).toEqual([
    "T2|alert||false|||||ok",
    "T3|alert||false|||||ok",
    "T4|alert|chen||withdrawn|ana|chen|disputed T2|skipped",
    "T5|alert|chen|false|||||ok",
    "T6|alert|chen|false|||||ok",
    "T7|alert|chen,bo||denied||bo|Scaling hides the cause|denied",
    "T8|alert|chen,bo|true|approved|ana,bo|bo||ok",
  ]);
  expect(recordsIn(outage()).at(-1)).toMatchObject({ tool: "rollback", arguments: { to: "v41", region: "eu" } });
});

test.each(["fork", "import"] as const)("a %s lists only the calls that were made in it", (origin) => {
  const past = outage().ask("Again");
  const unfinished = past.request("wipe", {});
  const thread = new Thread()
    .add({ type: "inherited", origin, by: { id: "U9", name: "eve" }, place: PLACE, entries: past.entries })
    .add(finished(unfinished, "Wiped."))
    .ask("Look", "eve");
  thread.add(replied(999, [{ type: "tool_use", id: "look", name: "look", input: {} }], "tool_use"));
  expect(recordsIn(thread)).toMatchObject([{ tool: "look", asked_by: { name: "eve" }, steered_by: [] }]);
});

test("text stays on its line, stays text in a spreadsheet, and holds no secret", () => {
  const secret = 'Zq9"hunter2\\Zq9';
  const thread = new Thread()
    .ask("Go", '=HYPERLINK("x")\r\nforged\u2028\u001b[2J')
    .call("@tool", { note: `a\n${secret}` }, {})
    .call("big", { text: "x".repeat(40_000) }, {});
  const records = recordsIn(thread, new Secrets({ DB_PASSWORD: secret }).mask);
  const { csv, jsonl } = AUDIT_FORMATS;
  for (const line of [...records.map(csv.line), ...records.map(jsonl.line)])
    expect(line.trimEnd()).not.toMatch(/[\p{Cc}\u2028]|Zq9/u);
  expect(records.map(jsonl.line).map((line) => JSON.parse(line))).toEqual(records);
  expect(parse(csv.header + records.map(csv.line).join(""), { bom: true, columns: true })).toMatchObject([
    { asked_by: `'=HYPERLINK("x")  forged  [2J (U1)`, tool: "'@tool" },
    { arguments: expect.stringMatching(/^.{32000}… \(cut/) },
  ]);
});
