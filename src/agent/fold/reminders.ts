// Reminders and watches: setting one, and the ways in which it ends.

import type { EntryOf, ReminderRecord } from "../../domain/events.js";
import type { Call, Reminder, ReminderEnding } from "../run.js";
import type { ThreadState } from "../state.js";
import { reminderEnded } from "../wording.js";
import { tellModel } from "./runs.js";

export function setReminder(state: ThreadState, call: Call, record: ReminderRecord): void {
  const { place, stoppedBy, endedAt = 0 } = call.run;
  const reminder = { ...record, call };
  // The stop was logged while the call ran, when there was no watch for it to end.
  if (record.watch && stoppedBy) return endReminder(state, reminder, { cause: "stopped", by: stoppedBy, at: endedAt });
  state.reminders.set(record.number, reminder);
  state.timeline.show(`reminder:${call.index}`, place, { kind: "reminder", reminder });
}

export function onReminderEnded(
  state: ThreadState,
  { number, cause, by, problem, at }: EntryOf<"reminder_ended">,
): void {
  const reminder = state.reminders.get(number);
  if (reminder) endReminder(state, reminder, { cause, by, problem, at });
}

export function endReminder(state: ThreadState, reminder: Reminder, ending: ReminderEnding): void {
  const { index, run } = reminder.call;
  state.reminders.delete(reminder.number);
  // Its Cancel button goes.
  state.timeline.touch(`reminder:${index}`);
  state.timeline.show(`reminded:${index}`, run.place, { kind: "reminder", reminder, ending });
  // A change is told with the new result.
  if (ending.cause !== "changed") tellModel(state, reminderEnded(reminder, ending));
}
