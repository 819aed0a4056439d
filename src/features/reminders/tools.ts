// The tools that set a reminder and a watch. Each is set by its call's result, so a crash cannot set one twice.

import { checkRead } from "../../agent/call.js";
import { wholeResult } from "../../agent/context.js";
import type { Call } from "../../agent/run.js";
import { Recorded } from "../../agent/run-tool.js";
import { knownTimezone } from "../../bot/channels.js";
import type { CallScope, FeatureTool } from "../../bot/feature.js";
import { callLabelled } from "../../commands/command.js";
import type { Person } from "../../domain/identity.js";
import { asLabel } from "../../domain/labels.js";
import { oneLine } from "../../util/text.js";
import { DAY_MS, HOUR_MS, localTime } from "../../util/time.js";
import { ANY_TIME, fieldsNotIn } from "./compare.js";
import { takeNumber } from "./store.js";

/** The model is told the time to the minute, and takes a while to reply. A time this far past is taken to mean now. */
const PAST_MS = 2 * 60_000;

const FOR = { type: "string", description: "Who asked, by id, if several people are in this run." };

export const remind: FeatureTool<{ at: string; text: string; for?: string }> = {
  name: "remind",
  command: "reminders",
  description:
    'Notifies the asker in this thread at a time, as for "remind me" or "remember to ... at 5pm". It only posts the text.',
  input_schema: {
    type: "object",
    properties: {
      at: { type: "string", description: "ISO time. With no offset, it is in the time zone that you were told." },
      text: { type: "string", pattern: "\\S", maxLength: 2000 },
      for: FOR,
    },
    required: ["at", "text"],
  },
  traits: { echoesInput: true },
  async execute(input, _context, scope) {
    const { services, channel, call } = scope;
    const asker = askerOf(call, input.for);
    const zone = (await knownTimezone(services, channel, call.run.asker)) ?? "UTC";
    const now = services.now();
    const dueAt = await parseTime(input.at, zone);
    const when = localTime(dueAt, zone);
    if (dueAt < now - PAST_MS) throw new Error(`Not set: ${when} has passed. It is now ${localTime(now, zone)}.`);
    const { maxReminderDays } = services.config;
    if (dueAt > now + maxReminderDays * DAY_MS)
      throw new Error(
        `Not set: a reminder may be at most ${maxReminderDays} days ahead (THINKTHREAD_MAX_REMINDER_DAYS).`,
      );
    const number = await takeNumber(scope);
    return new Recorded(`Reminder ${number} is set for ${when}. ${howToCancel(number)}`, {
      type: "reminder",
      number,
      asker,
      text: services.secrets.mask(input.text.trim()),
      dueAt: Math.max(dueAt, now),
      when,
    });
  },
};

async function parseTime(text: string, zone: string): Promise<number> {
  const { DateTime } = await import("luxon");
  const iso = text.trim().replace(/^(.{10}) /, "$1T");
  const time = DateTime.fromISO(iso, { zone });
  // Luxon also takes a date alone or a time alone, and either would be a guess.
  if (time.isValid && /^\d{4}-\d\d-\d\dT\d\d/i.test(iso)) return time.toMillis();
  throw new Error(`Not set: "${oneLine(text, 60)}" is not a date with a time. Write it as in 2030-01-31T17:00.`);
}

interface WatchInput {
  call: string;
  every_seconds: number;
  for_minutes: number;
  ignore?: string[];
  for?: string;
}

export const watch: FeatureTool<WatchInput> = {
  name: "watch",
  command: "reminders",
  description:
    'Repeats an earlier read-only call until its result changes, as for "tell me when the deploy ends". Answer now: ' +
    "you are called again at the first change, and the asker is notified then or when time runs out.",
  input_schema: {
    type: "object",
    properties: {
      call: { type: "string", description: 'Such as "T1".' },
      every_seconds: { type: "number", minimum: 10 },
      for_minutes: { type: "number", exclusiveMinimum: 0 },
      ignore: {
        type: "array",
        items: { type: "string", minLength: 1, maxLength: 100 },
        maxItems: 50,
        description: `Names of fields that change anyway. "${ANY_TIME}" ignores every time, age and duration.`,
      },
      for: FOR,
    },
    required: ["call", "every_seconds", "for_minutes"],
  },
  traits: { echoesInput: true },
  async execute(input, { signal }, scope) {
    const { services, channel, log, call } = scope;
    const { config, secrets } = services;
    const lastsMs = Math.round(input.for_minutes * 60_000);
    if (lastsMs > config.maxWatchHours * HOUR_MS)
      throw new Error(`Not set: a watch may last at most ${config.maxWatchHours} hours (THINKTHREAD_MAX_WATCH_HOURS).`);
    const asker = askerOf(call, input.for);
    const label = asLabel(input.call);
    const { name, outcome } = await watchable(scope, label, signal);
    const ignore = (input.ignore ?? []).map((field) => secrets.mask(field));
    const missing = outcome.status === "ok" ? fieldsNotIn(await wholeResult(log, outcome), ignore) : [];
    const dueAt = services.now() + lastsMs;
    const when = localTime(dueAt, (await knownTimezone(services, channel, call.run.asker)) ?? "UTC");
    const number = await takeNumber(scope);
    const lines = [
      `Watch ${number} is set until ${when}. ${howToCancel(number)}`,
      outcome.status === "error" && `${label} failed, so the change will be its first success.`,
      outcome.read?.length &&
        `${label} reads ${outcome.read.join(", ")}, which will not be repeated and cannot change.`,
      missing.length > 0 &&
        `${label} has no "name: value" field called ${missing.join(" or ")}, so that hides no change.`,
    ];
    return new Recorded(lines.filter(Boolean).join("\n"), {
      type: "reminder",
      number,
      asker,
      text: `${label} ${name}`,
      dueAt,
      when,
      watch: {
        call: label,
        everyMs: Math.min(Math.round(input.every_seconds * 1000), lastsMs),
        ignore,
      },
    });
  },
};

/** Throws unless the call has a result to compare with, and could be repeated now. */
async function watchable({ services, channel, log, setup, call }: CallScope, label: string, stopped: AbortSignal) {
  const watched = callLabelled(log.state, label);
  const { name, started, outcome } = watched;
  if (!started || (outcome?.status !== "ok" && outcome?.status !== "error"))
    throw new Error(`Not set: ${label} has no result to compare with. Make the call first, and then watch it.`);
  const deps = services.loopDeps(channel, log, stopped);
  const checked = await checkRead(deps, setup, call, watched, { id: "check", stopped });
  if ("status" in checked) throw new Error(`Not set, because ${label} cannot be repeated: ${checked.text}`);
  return { name, outcome };
}

/** Whoever spoke last, unless the model says who asked. An alert's sender is no person, so its run falls to the approver. */
function askerOf({ run, approval }: Call, given?: string): Person {
  const authors = run.asks.flatMap(({ author, trigger }) => (trigger === "alert" ? [] : author));
  const people = authors.length > 0 ? authors : (approval?.signers ?? []);
  const asker = people.findLast(({ id, name }) => !given || given === id || given === name);
  if (asker) return asker;
  const ids = [...new Set(people.map(({ id, name }) => `${id} (${name})`))].join(", ");
  throw new Error(`Not set: only someone who asked in this run can be notified, which is: ${ids || "nobody"}.`);
}

const howToCancel = (number: number) => `A person can end it with "reminders cancel ${number}".`;
