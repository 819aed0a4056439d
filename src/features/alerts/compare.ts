// Tells whether two messages are about one alert. Counts, measurements, times and the ids in links are ignored, and
// digits in a name are not.

import { plainLines, STATUS_WORD } from "./status.js";

const NUMBER = "(?:\\d{1,3}(?:,\\d{3})+|\\d+)(?:[.,]\\d+)?(?:e[-+]?\\d+)?";
const UNIT =
  "%|[nuµμm]?s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?|[kmgtp]i?b?|b|bytes?|[kmg]?bps|[rq]p[sm]|reqs?|i?ops|x|°[cf]?";
const AMOUNT = `${NUMBER}(?: ?(?:${UNIT})(?!\\p{L}))?`;
/** In scripts without spaces, a number touches the words around it and is still a number. */
const IN_NAME = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\d_]";
/** "4.2 s", "1h30m", "3/5" or "-7", but no part of db1, db-2, 10.0.0.1 or 5xx. */
const MEASUREMENT = new RegExp(
  `(?<!${IN_NAME}[-./]?)-?${AMOUNT}(?:(?:(?<=[hmd]) ?|[-/])${AMOUNT}){0,3}(?:/(?:${UNIT}))?(?![-.]?${IN_NAME})`,
  "gu",
);
/** A bare number after one of these says which one is meant: "shard 3", "HTTP 503", "10.0.0.1:9100". */
const NAMES_A_NUMBER =
  /(?:\b(?:shard|partition|node|host|server|broker|replica|worker|instance|rack|zone|cluster|cell|port|vlan|gpu|http|status|code|(?:tenant|customer|account)(?:.?id)?)(?: ?[=:#]? ?"?)|\.[\w-]+:|::[\da-f:]*|(?:[\da-f]{1,4}:){3})$/;

const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\\.?";
const DAY = "\\d\\d?(?:st|nd|rd|th)?";
const TIME = new RegExp(
  `(?<!\\w|\\d[.:-]|::)(?:${[
    "\\d{4}[-/.]\\d\\d[-/.]\\d\\d(?:t\\d\\d:[\\d:.]+(?:z|[-+]\\d\\d:?\\d\\d)?)?",
    "\\d\\d?[/.]\\d\\d?[/.]\\d{4}",
    "\\d\\d?:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?(?: ?[ap]m|z)?",
    `${MONTH} ${DAY}|${DAY} ${MONTH}`,
    "(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|today|yesterday|just now|# ago",
    "(?:an?|\\d+) (?:second|minute|hour|day)s? ago",
  ].join("|")})(?![\\w-])`,
  "g",
);
const ID_OF_ONE_EVENT = /\b((?:trace|span|request|event|correlation|alert|incident)[ _-]?id\W{1,4})[\w-]{6,}/g;

const ID_IN_LINK = [
  /^\d+$/,
  /^(?=.*\d)[\da-f-]{7,}$/i,
  /^[A-Z\d]{7,}$/,
  // Capitals or digits in the middle of a long word.
  /^(?=.{9})(?:.*[a-z][A-Z]){2}|^(?=[^-]{9,}$)(?:.*\d[a-z]){2}/,
];

/** A link keeps its names, such as var-host=db1, as it may be all that tells two alerts apart. */
const withoutIds = (link: string) =>
  link
    .replace(/%[\da-f]{2}/gi, (code) => String.fromCharCode(Number.parseInt(code.slice(1), 16)))
    .replace(/(?<=[/=#])[\w-]{1,200}(?![\w-]|\.\d)/g, (piece) =>
      ID_IN_LINK.some((id) => id.test(piece)) ? "#" : piece,
    );

/** The same for each repeat of an alert. */
export function normalise(text: string): string {
  return text
    .replace(/https?:\/\/\S+/g, withoutIds)
    .toLowerCase()
    .replace(/[^\S\n]+/g, " ")
    .replace(/(?<![\p{L}\d])_|_(?![\p{L}\d])/gu, "")
    .replace(ID_OF_ONE_EVENT, "$1#")
    .replace(TIME, "#")
    .replace(MEASUREMENT, (amount, at: number, whole: string) =>
      /^\d+$/.test(amount) && NAMES_A_NUMBER.test(whole.slice(Math.max(0, at - 30), at)) ? amount : "#",
    )
    .replace(/#(?:,? #)+/g, "#")
    .replace(/# (\p{L}+?)(?:s|\(s\))?(?: (?:is|are|has|have))?(?![\p{L}\d])/gu, "# $1")
    .trim();
}

/** What a message is about, without whether it is firing. An alert and its end have much the same subject. */
export function subjectOf(text: string): string {
  return plainLines(normalise(text).replace(STATUS_WORD, ""))
    .filter((line) => wordsIn(line).size > 0)
    .join("\n");
}

const FILLER = /^(?:is|was|has|been|now|by|at|in|after|the|this|alerts?|incident|issue|problem|status|state)$/;

const wordsIn = (text: string) =>
  new Set(text.match(/[\p{L}\d]+(?:[-_.:][\p{L}\d]+)*/gu)?.filter((word) => !FILLER.test(word)));

const isWithin = (some: Set<string>, all: Set<string>) => [...some].every((word) => all.has(word));
const isNested = (one: Set<string>, other: Set<string>) => isWithin(one, other) || isWithin(other, one);

function partsOf(subject: string) {
  const words = wordsIn(subject);
  const fields = new Map<string, string[]>();
  for (const [, name = "", value = ""] of subject.matchAll(/^([\w .-]{1,30}?) ?[:=] ?(.+)$/gm))
    fields.set(name, [...(fields.get(name) ?? []), [...wordsIn(value)].join(" ")]);
  const names = new Set([...words].filter((word) => /\d/.test(word)));
  return { words, fields, names, title: [...wordsIn(subject.split("\n", 1)[0] ?? "")].join(" ") };
}

/** These describe the alert in prose, which a sender may word anew for its end. */
const PROSE_FIELD = /^(?:summary|description|message|details?|reason|value|info|severity)$/;

/** From 0, if a resolution cannot be about this alert, to 1. Both are given by their subjects. */
export function likeness(alertSubject: string, resolutionSubject: string): number {
  const [alert, end] = [partsOf(alertSubject), partsOf(resolutionSubject)];
  const disagrees = [...alert.fields].some(
    ([name, values]) =>
      !PROSE_FIELD.test(name) && end.fields.get(name)?.some((value) => values.includes(value)) === false,
  );
  const hasSameTitle = alert.title === end.title && isNested(alert.names, end.names) && !disagrees;
  if (!hasSameTitle && !isNested(alert.words, end.words)) return 0;
  const shared = [...alert.words].filter((word) => end.words.has(word)).length;
  return shared && shared / (alert.words.size + end.words.size - shared);
}
