// Events as stored lines. An older format is migrated here as it is read, so all other code knows one shape.
import { UserError } from "../util/errors.js";
import { type Entry, FORMAT_VERSION, type ThreadEvent } from "./events.js";
import type { ToolTraits } from "./tool.js";

export const encodeEvent = (event: ThreadEvent, at: number) => JSON.stringify({ v: FORMAT_VERSION, at, ...event });

export function decodeEntry(line: string): Entry {
  const entry = JSON.parse(line);
  if (entry.shared) throw new UserError("The store has lost the prompt that this thread refers to. Restore a backup.");
  return migrate(entry);
}

export function migrate(entry: Entry): Entry {
  if (entry.v > FORMAT_VERSION)
    throw new UserError(`This thread was stored by a newer thinkthread (format ${entry.v}). Upgrade to open it.`);
  return entry.v === 1 ? { ...markedAsFormat1(withOldShortening(withTraits(entry))), v: 2 } : entry;
}

/** Format 1 stored no traits, because a tool's name decided them. This table must never change. */
const FORMAT_1_TRAITS = new Map<unknown, ToolTraits>([
  ["run_js", { echoesInput: true, readsResults: { argument: "code", form: "script" } }],
  ["read_result", { echoesInput: true, readsResults: { argument: "call", form: "label" } }],
  ...[
    "think",
    "chain_of_thought_step",
    "get_chain_summary",
    "clear_chain",
    "export_chain",
    "import_chain",
    "generate_hypotheses",
    "map_assumptions",
    "calibrate_confidence",
  ].map((name) => [name, { unnumbered: true }] as const),
  ...[
    "chart",
    "remember",
    "run_workflow",
    "list_workflows",
    "read_file",
    "write_file",
    "edit_file",
    "share_file",
    "delete_file",
    "list_files",
  ].map((name) => [name, { echoesInput: true }] as const),
]);

function withTraits(entry: Entry): Entry {
  const traitsOf = (name: unknown) => FORMAT_1_TRAITS.get(name) ?? {};
  if (entry.type === "inherited") return { ...entry, entries: entry.entries.map(migrate) };
  if (entry.type === "replied")
    return { ...entry, traits: entry.content.flatMap(({ type, name }) => (type === "tool_use" ? traitsOf(name) : [])) };
  if (entry.type !== "message" || !entry.replay) return entry;
  const calls = entry.replay.calls.map((call) => ({ ...call, traits: traitsOf(call.name) }));
  return { ...entry, replay: { ...entry.replay, calls } };
}

function withOldShortening(entry: Entry): Entry {
  if (entry.type === "healed" && entry.fault === "too_long") return { ...entry, cutsText: true };
  return entry.type === "replied" && entry.stop === "model_context_window_exceeded"
    ? { ...entry, cutsText: true }
    : entry;
}

const markedAsFormat1 = (entry: Entry): Entry =>
  entry.type === "message" || entry.type === "disputed" ? { ...entry, isFormat1: true } : entry;
