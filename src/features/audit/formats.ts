// Writes audit records as lines. No text in a record can start a line of its own.

import type { Person } from "../../domain/identity.js";
import { head } from "../../util/text.js";
import { csvCell } from "../data/csv-text.js";
import type { AuditRecord } from "./records.js";

/** A spreadsheet's cell holds 32,767 characters, and Excel spills the rest into a new row. */
const CELL_LENGTH = 32_000;
/** Line breaks, what a terminal would obey, and what changes the direction of text. */
const CONTROLS = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const toJsonLine = (value: unknown) =>
  JSON.stringify(value).replace(CONTROLS, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

const people = (list: Person[]) => list.map(({ id, name }) => `${name} (${id})`).join(", ");

const COLUMNS: { [Name in keyof AuditRecord]: (record: AuditRecord) => string | null } = {
  time: ({ time }) => time,
  channel: ({ channel }) => channel,
  thread: ({ thread }) => thread,
  call: ({ call }) => call,
  origin: ({ origin }) => origin,
  asked_by: ({ asked_by }) => people([asked_by]),
  steered_by: ({ steered_by }) => people(steered_by),
  tool: ({ tool }) => tool,
  arguments: (record) => toJsonLine(record.arguments),
  writes: ({ writes }) => String(writes ?? ""),
  decision: ({ decision }) => decision,
  approved_by: ({ approved_by }) => people(approved_by),
  decided_by: ({ decided_by }) => decided_by && people([decided_by]),
  reason: ({ reason }) => reason,
  outcome: ({ outcome }) => outcome,
};

function cell(text: string): string {
  const cut = text.length > CELL_LENGTH ? "… (cut; the jsonl format has it whole)" : "";
  return csvCell(head(text, CELL_LENGTH).replace(CONTROLS, " ") + cut);
}

const row = (cells: (string | null)[]) => `${cells.map((text) => cell(text ?? "")).join(",")}\r\n`;

export const AUDIT_FORMATS = {
  jsonl: { header: "", line: (record: AuditRecord) => `${toJsonLine(record)}\n` },
  csv: {
    // Without the mark at its start, Excel does not read the file as UTF-8.
    header: `\uFEFF${row(Object.keys(COLUMNS))}`,
    line: (record: AuditRecord) => row(Object.values(COLUMNS).map((column) => column(record))),
  },
};
