// A reminder lives in its thread's log. The channel only hands out the numbers, and counts them against its limit.

import type { ThreadLog } from "../../agent/log.js";
import type { Reminder } from "../../agent/run.js";
import type { CallScope } from "../../bot/feature.js";
import type { Services } from "../../bot/services.js";
import { busyThreads, openLog } from "../../bot/threads.js";
import type { ChannelData } from "../../store/channel.js";

interface Taken {
  number: number;
  thread: string;
  /** The index of the call that took it. */
  call: number;
}

interface ReminderNumbers {
  last: number;
  /** Those that have ended are dropped only when the limit is reached. */
  taken: Taken[];
}

const KIND = "reminders";
const NUMBERS = "numbers";

/** Every ending of a reminder is logged under this key, so only the first counts. */
export const endingKey = ({ call }: Reminder) => `reminded:${call.index}`;

/** The channel's reminders and watches, soonest first. A thread that has one is always due at some time. */
export async function remindersIn(services: Services, channel: ChannelData) {
  const logs = await busyLogs(services, channel);
  return logs
    .flatMap((log) => [...log.state.reminders.values()].map((reminder) => ({ log, reminder })))
    .sort((one, other) => one.reminder.dueAt - other.reminder.dueAt);
}

/** Throws when the channel is at its limit. */
export async function takeNumber({ services, channel, log, call }: CallScope): Promise<number> {
  const { maxReminders } = services.config;
  const numbers = channel.collection<ReminderNumbers>(KIND);
  const { taken: before = [] } = (await numbers.get(NUMBERS)) ?? {};
  const ended = before.length >= maxReminders ? await endedAmong(services, channel, before) : [];
  const { last } = await numbers.update(NUMBERS, ({ last, taken } = { last: 0, taken: [] }) => {
    const open = taken.filter(({ number }) => !ended.includes(number));
    if (open.length >= maxReminders) {
      throw new Error(
        `Not set: this channel is at its limit of ${maxReminders} reminders and watches (THINKTHREAD_MAX_REMINDERS). ` +
          'People can list them with "reminders", and make room with "reminders cancel <n>".',
      );
    }
    return { last: last + 1, taken: [...open, { number: last + 1, thread: log.id, call: call.index }] };
  });
  return last;
}

async function endedAmong(services: Services, channel: ChannelData, taken: Taken[]): Promise<number[]> {
  const logs = await busyLogs(services, channel);
  const isOpen = ({ number, thread, call }: Taken) =>
    logs.some(({ id, state }) => id === thread && (state.reminders.has(number) || state.openCall(call)));
  return taken.filter((each) => !isOpen(each)).map(({ number }) => number);
}

const busyLogs = async (services: Services, channel: ChannelData): Promise<ThreadLog[]> =>
  Promise.all((await busyThreads(services, channel)).map((thread) => openLog(services, thread)));

export const eraseNumbers = (channel: ChannelData) => channel.drop(KIND);

/** Ends what a blocked person has set, and pings nobody. */
export const ENDED_BY_POLICY = { cause: "cancelled", by: { id: "", name: "the policy file" } } as const;
