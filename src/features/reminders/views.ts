import type { Reminder, ReminderEnding } from "../../agent/run.js";
import type { ItemOf } from "../../agent/timeline.js";
import type { Content, ViewContext } from "../../chat/view/context.js";
import type { Part } from "../../domain/content.js";
import { formatDuration } from "../../util/text.js";

const LATE_AFTER_MS = 60_000;

export const titleOf = ({ number, watch }: Reminder) => `${watch ? "Watch" : "Reminder"} ${number}`;

/** For whom, and when. */
export const termsOf = ({ asker, when, watch }: Reminder) =>
  `for ${asker.name}, ${watch ? `every ${formatDuration(watch.everyMs)} until` : "on"} ${when}`;

export function reminderContent({ state, button }: ViewContext, { reminder, ending }: ItemOf<"reminder">): Content {
  if (!ending) {
    const text = `${reminder.watch ? "👀" : "⏰"} ${titleOf(reminder)} is set ${termsOf(reminder)}: ${reminder.text}`;
    const isWaiting = state.reminders.has(reminder.number);
    return {
      parts: [{ type: "text", text }],
      buttons: isWaiting ? [button("Cancel", "unremind", reminder.number)] : [],
    };
  }
  const parts: Part[] = [{ type: "text", text: endingText(reminder, ending) }];
  const delay = ending.at - reminder.dueAt;
  if (ending.cause === "due" && delay > LATE_AFTER_MS)
    parts.push({ type: "footer", text: `Late by ${formatDuration(delay)}: this was due on ${reminder.when}.` });
  // What a person ends is only recorded, and pings nobody.
  return { parts, pings: ending.by ? undefined : [reminder.asker.id] };
}

function endingText(reminder: Reminder, { cause, by, problem }: ReminderEnding): string {
  const { text, watch, asker } = reminder;
  const title = titleOf(reminder);
  switch (cause) {
    case "due":
      if (!watch) return `🔔 Reminder for ${asker.name}: ${text}`;
      if (problem) return `⌛ ${title} has run out of time, and its last check of ${text} failed: ${problem}`;
      return `⌛ ${title} has run out of time, and ${text} has not changed.`;
    case "changed":
      return `🔔 ${title}: ${text} has changed.`;
    case "failed":
      return `⚠️ ${title} has ended, because I cannot check ${text}: ${problem}`;
    case "cancelled":
    case "stopped":
      return `⏹ ${title} was ${cause} by ${by?.name}.`;
  }
}
