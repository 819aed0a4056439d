// Reads when a schedule should run, from cron or from plain English. It is loaded on first use.

import { Cron } from "croner";
import { messageOf, UserError } from "../../util/errors.js";
import { oneLine } from "../../util/text.js";
import { whyNotAbbreviation } from "../../util/time.js";

interface When {
  cron: string;
  timezone: string;
}

const CRON_MACROS = new Map([
  ["@hourly", "0 * * * *"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@weekly", "0 0 * * 0"],
  ["@monthly", "0 0 1 * *"],
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"],
]);

const MAX_LENGTH = 300;
const WRAPPING = /^[\s"'`“”‘’]+|[\s"'`“”‘’.]+$/g;
const CRON_START = /^[\d*][\d*,/-]* [\d*][\d*,/-]*(?: |$)/;
// "mon/wed" is a list of days, not a region and a city.
const ZONE =
  / (?:in )?\(?((?:utc|gmt)(?: ?[+-][\d:]+)?|(?!mon|tue|wed|thu|fri|sat|sun|week)[a-z]{2,}\/[a-z][^()]*)\)?$/i;
const ABBREVIATION = / \(?([ecmp][sd]?t|[cew]es?t|a[cekw]?[sd]t|[bghijks]st|nz[sd]t|hkt|sgt|msk|brt|sast)\)?$/i;

/** Reads cron or a plain form, each with an optional zone at its end. Refuses whatever would need a guess. */
export function parseWhen(text: string, defaultTimezone: string | undefined): When {
  if (text.length > MAX_LENGTH) throw unclearTime(`That time is longer than ${MAX_LENGTH} characters.`);
  const tidy = text.replace(/\s+/g, " ").replace(WRAPPING, "");
  const [, abbreviation] = ABBREVIATION.exec(tidy) ?? [];
  const refusal = abbreviation && whyNotAbbreviation(abbreviation);
  if (refusal) throw unclearTime(refusal);
  const zone = ZONE.exec(tidy)?.[1] ?? defaultTimezone;
  const timezone = zoneNamed(zone ?? "UTC");

  const body = tidy.replace(ZONE, "");
  const fields = body.replace(/^cron\b:?/i, "").replace(WRAPPING, "");
  const isCron = /^(?:cron\b|@)/i.test(body) || CRON_START.test(fields);
  const when = isCron ? checkedCron(fields, timezone) : { cron: cronFromWords(body), timezone };
  // A schedule that fires in every hour of every day needs no zone.
  if (zone !== undefined || when.cron.endsWith(" * * * *")) return when;
  throw new UserError(
    `Which time zone is that in? Put it after the time, as in ${quoted(`${body} Europe/Berlin`)}, or set this channel's with "config timezone Europe/Berlin".`,
  );
}

/**
 * The next slots strictly after `after`. If a clock change skips a time of day, it fires when the gap ends. If a clock
 * change repeats it, it fires only the first time. Intervals simply follow the clock.
 */
export function nextTimes({ cron, timezone }: When, after: number, count: number): number[] {
  // By default croner treats a list such as "2,14" as an interval, and would skip or repeat its times.
  const slots = new Cron(cron, { timezone, mode: "5-part", fixedTimeRule: "no-wildcard" });
  return slots.nextRuns(count, new Date(after)).map((slot) => slot.getTime());
}

function zoneNamed(written: string): string {
  if (/^(?:utc|gmt)$/i.test(written)) return "UTC";
  const timeZone = written.replaceAll(" ", "_");
  try {
    const known = new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
    // Intl may return an old name, such as Asia/Calcutta for Asia/Kolkata, so we use its answer only to fix the case.
    return known.toLowerCase() === timeZone.toLowerCase() ? known : timeZone;
  } catch {
    throw unclearTime(
      `${quoted(written)} is not a time zone I know. Use a name such as Europe/Berlin or America/New_York.`,
    );
  }
}

function checkedCron(written: string, timezone: string): When {
  const cron = CRON_MACROS.get(written.toLowerCase()) ?? written;
  const fields = cron.split(" ");
  if (fields.length === 1 && cron.startsWith("@"))
    throw unclearTime(`${quoted(cron)} is not one of ${[...CRON_MACROS.keys()].join(", ")}.`);
  if (fields.length !== 5)
    throw unclearTime(
      `Cron has five fields (minute, hour, day, month, weekday), and ${quoted(cron)} has ${cron ? fields.length : 0}.`,
    );
  // croner would read a pattern with a colon as a single date.
  if (cron.includes(":")) throw unclearTime(`${quoted(cron)} is not valid cron: it has a colon.`);
  let slots: number[];
  try {
    slots = nextTimes({ cron, timezone }, 0, 1);
  } catch (error) {
    throw unclearTime(
      `${quoted(cron)} is not valid cron (${oneLine(messageOf(error).replace("CronPattern: ", ""), 160)}).`,
    );
  }
  if (slots.length === 0) throw unclearTime(`${quoted(cron)} names a date that never comes.`);
  return { cron, timezone };
}

const CRON_DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const DAY_NAME = "(?:sun|mon|tue|tues|wed|wednes|thu|thur|thurs|fri|sat|satur)(?:day)?s?";
const DAYS = new RegExp(`\\b(${DAY_NAME})(?:(?: ?- ?| (?:to|through|thru) )(${DAY_NAME}))?\\b`, "g");
const DAY_GROUPS = /\b(?:(weekend)|weekday|workday|(?:working|business) day)s?\b/g;
const INTERVAL = /\b(?:hourly|(?:every|each) (?:(\d+) ?)?(minute|min|m|hour|hr|h)s?)\b/g;
const CLOCK = /\b(?:noon|midday|midnight|(\d{1,2})(?:[:.](\d\d))?(?: ?([ap])\.?m)?)\b/g;
const ONE_OFF =
  /\b(?:today|tomorrow|tonight|now|next|this|once(?! (?:an?|per|every)\b)|in (?:\d+|an?) \w+|\d{4}-\d\d-\d\d)\b/;
const ALTERNATING = /\b(?:every (?:other \w+|\d+ (?:day|week|month)s)|bi-?(?:weekly|monthly)|fortnight(?:ly)?)\b/;
const FILLER = /\b(?:every|each|on|at|and|the|of|o'clock)\b|[,&/.]/g;

/** Blanks out each phrase as it is understood, so that leftover words can be reported. Positions do not shift. */
class UnreadWords {
  constructor(public rest: string) {}

  take(pattern: RegExp): RegExpExecArray[] {
    const found = [...this.rest.matchAll(pattern)];
    this.rest = this.rest.replace(pattern, (written) => ",".repeat(written.length));
    return found;
  }

  took(pattern: RegExp): boolean {
    return this.take(pattern).length > 0;
  }
}

/** The five-field cron for a plain form such as "weekdays 8am". */
function cronFromWords(text: string): string {
  const words = new UnreadWords(text.toLowerCase().replace(/[–—]/g, "-"));
  const [oneOff] = ONE_OFF.exec(words.rest) ?? [];
  if (oneOff) throw unclearTime(`${quoted(oneOff)} happens once, and a schedule repeats.`);
  const [alternating] = ALTERNATING.exec(words.rest) ?? [];
  if (alternating)
    throw unclearTime(`${quoted(alternating)} does not say which ones. Name weekdays or days of the month.`);

  const intervals = words.take(INTERVAL);
  const days = takeDays(words);
  const times = words.take(CLOCK);
  const leftover = words.rest.replace(FILLER, " ").trim();
  if (leftover) throw unclearTime(`I did not understand ${quoted(leftover)} in that time.`);

  const dayFields = fieldsOfDays(days);
  const [interval] = intervals;
  if (interval) {
    if (intervals.length + times.length > 1) throw unclearTime("Give one interval or times of day, not both.");
    return `${fieldsOfInterval(interval)} ${dayFields ?? "* * *"}`;
  }
  if (times.length === 0) throw unclearTime("That has no time of day.");
  const timeFields = fieldsOfTimes(times);
  if (pairsDaysWithTimes(days.named, times))
    throw unclearTime(
      "One schedule has the same times on all of its days. Save the run under a second name for the others.",
    );
  if (!dayFields) throw unclearTime("That does not say on which days.");
  if (dayFields !== "* * *" && times.some(([written]) => written === "midnight"))
    throw unclearTime('"midnight" could be the start or the end of that day. Write 00:00 or 23:59.');
  return `${timeFields} ${dayFields}`;
}

function takeDays(words: UnreadWords) {
  const lastDay = words.take(/\blast day\b/g);
  const ordinals = words.take(/\b(?:first(?: day)?|(\d+)(?:st|nd|rd|th)(?: day)?)\b/g);
  const groups = words.take(DAY_GROUPS);
  const weekdays = words.take(DAYS);
  return {
    named: [...lastDay, ...ordinals, ...groups, ...weekdays],
    daily: words.took(/\b(?:daily|everyday|(?:every|each|once a) day)\b/g),
    weekly: words.took(/\b(?:weekly|(?:every|each|once a) week)\b/g),
    monthly: words.took(/\b(?:monthly|(?:every|each|once a|of the) month)\b/g),
    ofWeek: sorted([
      ...groups.flatMap(([, weekend]) => (weekend ? [6, 0] : [1, 2, 3, 4, 5])),
      ...weekdays.flatMap(([, from = "", to = from]) => daysFromTo(from, to)),
    ]),
    ofMonth: [...sorted(ordinals.map(([, day = "1"]) => Number(day))), ...(lastDay.length > 0 ? ["L"] : [])],
  };
}

/** Detects "mon 9am and fri 5pm". Cron cannot express that, and would fire at both times on both days. */
function pairsDaysWithTimes(days: RegExpExecArray[], times: RegExpExecArray[]): boolean {
  const inOrder = [...days, ...times].sort((one, other) => one.index - other.index);
  const shape = inOrder.map((match) => (days.includes(match) ? "d" : "t")).join("");
  return /dt+d+t|td+t+d/.test(shape) && new Set(times.map(minuteOfDay)).size > 1;
}

/** A range may wrap, as "fri-mon" does. */
function daysFromTo(from: string, to: string): number[] {
  const first = CRON_DAYS.indexOf(from.slice(0, 3));
  const length = ((CRON_DAYS.indexOf(to.slice(0, 3)) - first + 7) % 7) + 1;
  return Array.from({ length }, (_, step) => (first + step) % 7);
}

function fieldsOfDays({ daily, weekly, monthly, ofWeek, ofMonth }: ReturnType<typeof takeDays>): string | undefined {
  const byWeek = weekly || ofWeek.length > 0;
  const byMonth = monthly || ofMonth.length > 0;
  if ([daily, byWeek, byMonth].filter(Boolean).length > 1)
    throw unclearTime("That mixes daily, weekly and monthly times. Choose one, or use cron.");
  if (byWeek) {
    if (ofWeek.length === 0) throw unclearTime("That does not say on which day of the week.");
    return `* * ${ofWeek.join().replace(/^1,2,3,4,5$/, "1-5")}`;
  }
  if (!byMonth) return daily ? "* * *" : undefined;
  if (ofMonth.length === 0) throw unclearTime("That does not say on which day of the month.");
  if (!monthly) throw unclearTime('Add "monthly" if you mean that day of each month.');
  const missing = ofMonth.find((day) => typeof day === "number" && (day < 1 || day > 28));
  if (missing !== undefined)
    throw unclearTime(`Not every month has a day ${missing}. Choose the 1st to the 28th, or "the last day".`);
  return `${ofMonth.join()} * *`;
}

function fieldsOfInterval([written, count = "1", unit = "hour"]: RegExpExecArray): string {
  const minutes = Number(count) * (unit.startsWith("h") ? 60 : 1);
  const step = (size: number) => (size === 1 ? "*" : `*/${size}`);
  if (minutes === 24 * 60) throw unclearTime(`${quoted(written)} has no time of day.`);
  if (minutes < 60 && 60 % minutes === 0) return `${step(minutes)} *`;
  if (minutes % 60 === 0 && 24 % (minutes / 60) === 0) return `0 ${step(minutes / 60)}`;
  throw unclearTime(`${quoted(written)} does not divide an hour into equal minutes or a day into equal hours.`);
}

function fieldsOfTimes(written: RegExpExecArray[]): string {
  const times = sorted(written.map(minuteOfDay));
  const minutes = sorted(times.map((time) => time % 60));
  const hours = sorted(times.map((time) => Math.floor(time / 60)));
  // Cron fires at every combination of its minutes and hours, so 9:00 and 17:30 would also fire at 9:30 and 17:00.
  if (minutes.length * hours.length !== times.length)
    throw unclearTime("The times of one schedule must share their minutes, as 9:30 and 17:30 do.");
  return `${minutes.join()} ${hours.join()}`;
}

function minuteOfDay([written, hours, minutes, half]: RegExpExecArray): number {
  if (hours === undefined) return written === "midnight" ? 0 : 12 * 60;
  const hour = Number(hours);
  const minute = Number(minutes ?? 0);
  if (minute > 59 || (half ? hour < 1 || hour > 12 : hour > 23))
    throw unclearTime(`${quoted(written)} is not a time of day.`);
  if (half) return ((hour % 12) + (half === "p" ? 12 : 0)) * 60 + minute;
  // People write "5:30" for the afternoon, but "9:00" and "05:30" for the morning.
  if (minutes !== undefined && !/^[1-6]$/.test(hours)) return hour * 60 + minute;
  const time = minutes === undefined ? hour : `${hour}:${minutes}`;
  if (hour >= 1 && hour <= 12)
    throw unclearTime(`${quoted(written)} could be either half of the day. Write ${time}am or ${time}pm.`);
  throw unclearTime(`${quoted(written)} could be a day or an hour. Write the hour as ${hour}:00.`);
}

function sorted(numbers: number[]): number[] {
  return [...new Set(numbers)].sort((a, b) => a - b);
}

const EXAMPLES =
  '"every friday 9:00 Europe/Berlin", "weekdays 8am", "every 15 minutes", "monthly on the 1st at 9:00" or the cron "0 9 * * 1-5"';

/** The error for a time that cannot be understood. It gives the reason, and then examples that work. */
function unclearTime(reason: string): UserError {
  return new UserError(`${reason} For example: ${EXAMPLES}.`);
}

function quoted(words: string): string {
  return `"${oneLine(words, 60)}"`;
}
