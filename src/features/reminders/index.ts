// Work for later: a reminder notifies its asker at a time, and a watch does so when a result changes.

import type { ThreadLog } from "../../agent/log.js";
import type { Reminder } from "../../agent/run.js";
import { isBlocked } from "../../bot/access.js";
import type { ButtonPress, Command, CommandRequest, Feature, ThreadTimer } from "../../bot/feature.js";
import { linkTo } from "../../bot/platform.js";
import { appendEvent } from "../../bot/threads.js";
import type { Response } from "../../chat/adapter.js";
import { escapeMarkdown } from "../../chat/markdown/escape.js";
import { personOf, say, sayMarkdown } from "../../commands/command.js";
import { UserError } from "../../util/errors.js";
import { oneLine } from "../../util/text.js";
import { ENDED_BY_POLICY, endingKey, eraseNumbers, remindersIn } from "./store.js";
import { remind, watch } from "./tools.js";
import { reminderContent, termsOf, titleOf } from "./views.js";
import { checkWatches } from "./watches.js";

const CANCEL = /^(?:cancel|delete|remove) (?:reminder |watch )?#?(\d{1,9})$/i;

const command: Command = {
  name: "reminders",
  args: "[cancel <n>]",
  summary: "Lists this channel's reminders and watches, or cancels one",
  topic: "ask",
  example: "reminders cancel 2",
  buttons: ["unremind"],
  matches: (args) => /^(?:list|cancel)?$/i.test(args) || CANCEL.test(args),
  suggest: async ({ services, channel }) =>
    (await remindersIn(services, channel)).map(({ reminder }) => `cancel ${reminder.number}`),
  async run(args, request) {
    if (/^(?:list)?$/i.test(args)) return list(request);
    const [, number] = args.match(CANCEL) ?? [];
    if (!number) throw new UserError('Give its number, as in "reminders cancel 2". "reminders" lists them.');
    const all = await remindersIn(request.services, request.channel);
    const found = all.find(({ reminder }) => reminder.number === Number(number));
    if (!found)
      throw new UserError(`No reminder or watch ${number} is waiting in this channel. "reminders" lists them.`);
    await cancel(request, found.log, found.reminder);
    // Its own thread says so already.
    return request.message && request.thread === found.log.id
      ? undefined
      : say(`${titleOf(found.reminder)} is cancelled.`);
  },
};

async function list({ services, channel }: CommandRequest): Promise<Response> {
  const lines = (await remindersIn(services, channel)).map(async ({ reminder }) => {
    const link = await linkTo(services, reminder.call.run.place);
    const about = escapeMarkdown(`${termsOf(reminder)}: ${oneLine(reminder.text, 200)}`);
    return `- **${titleOf(reminder)}** ${about}${link ? ` ([thread](${link}))` : ""}`;
  });
  if (lines.length > 0) return sayMarkdown(...(await Promise.all(lines)));
  return say('This channel has no reminders or watches. Ask me for one, as in "remind me at 5pm to check the canary".');
}

async function pressCancel({ log, subject, request }: ButtonPress): Promise<undefined> {
  const reminder = log.state.reminders.get(Number(subject));
  if (!reminder) throw new UserError("That has already ended.");
  await cancel(request, log, reminder);
}

async function cancel(request: CommandRequest, log: ThreadLog, reminder: Reminder): Promise<void> {
  const { number, asker } = reminder;
  if (!request.isAdmin && request.author.id !== asker.id)
    throw new UserError(`${titleOf(reminder)} is ${asker.name}'s, so only they or an admin can cancel it.`);
  const event = { type: "reminder_ended", number, cause: "cancelled", by: personOf(request) } as const;
  if (!(await appendEvent(request.services, log.id, endingKey(reminder), event)))
    throw new UserError(`${titleOf(reminder)} has already ended.`);
}

/** Apart from the watches' timer, so that a slow check makes no reminder late. */
const fireReminders: ThreadTimer = async ({ services, channel, log }) => {
  const waiting = () => [...log.state.reminders.values()].filter((reminder) => !reminder.watch);
  for (const reminder of waiting().filter(({ dueAt }) => dueAt <= log.now())) {
    // If the lookup fails, the reminder is still given, as it starts no run and would otherwise be lost.
    const ending = (await isBlocked(services, channel.channel, reminder.asker))
      ? ENDED_BY_POLICY
      : { cause: "due" as const };
    await log.append(endingKey(reminder), { type: "reminder_ended", number: reminder.number, ...ending });
  }
  return Math.min(...waiting().map(({ dueAt }) => dueAt));
};

export const reminders: Feature = {
  commands: [command],
  buttons: { unremind: pressCancel },
  tools: [remind, watch],
  views: { reminder: reminderContent },
  threadTimers: [fireReminders, checkWatches],
  erase: eraseNumbers,
};
