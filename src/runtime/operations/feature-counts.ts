// Counts what the features do in a thread, mostly by how each event has changed the state.

import type { Reminder } from "../../agent/run.js";
import type { ThreadState } from "../../agent/state.js";
import type { Entry } from "../../domain/events.js";
import { counted, type Occurrence } from "./observations.js";

const factsOf = ({ triggers, disputes, reminders, help }: ThreadState) => ({
  triggers: triggers.length,
  disputes: disputes.length,
  reminders: [...reminders.values()],
  handOff: help?.handOff,
});

/** Gives the function to call after each event has been folded. */
export function featureCounter(state: ThreadState): (entry: Entry) => Occurrence[] {
  let known = factsOf(state);
  return (entry) => {
    const before = known;
    known = factsOf(state);
    if (entry.type === "inherited") return [];
    const alerts = state.triggers.slice(before.triggers).filter(({ kind }) => kind === "alert");
    const disputes = state.disputes.slice(before.disputes).filter(({ isCarried }) => !isCarried);
    const set = known.reminders.filter((reminder) => !before.reminders.includes(reminder));
    const ended = before.reminders.filter((reminder) => !known.reminders.includes(reminder));
    return [
      ...alerts.map(({ heldBecause }) => counted("alerts", { outcome: heldBecause ? "held" : "investigated" })),
      ...disputes.map(({ filedBy }) => counted("disputes", { by: filedBy === undefined ? "person" : "challenger" })),
      ...set.map((reminder) => countReminder(reminder, "set")),
      ...ended.map((reminder) => countReminder(reminder, endingBy(entry))),
      ...(known.handOff && known.handOff !== before.handOff ? [counted("hand_offs")] : []),
      ...(entry.type === "alert_updated" ? [counted("alerts", { outcome: entry.repeat ? "repeat" : "update" })] : []),
      ...(entry.type === "fell_back" ? [counted("fallbacks", { from: entry.from, to: entry.to })] : []),
    ];
  };
}

const countReminder = ({ watch }: Reminder, event: string) => counted(watch ? "watches" : "reminders", { event });

function endingBy(entry: Entry): string {
  if (entry.type === "reminder_ended") return entry.cause;
  return entry.type === "triggered" ? "changed" : "stopped";
}
