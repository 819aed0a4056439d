// Whether a watched result has changed in a way that its asker would care about.

import { parseExactly } from "../../util/exact-json.js";
import { isRecord } from "../../util/json.js";
import { DAY_MS, dayOf } from "../../util/time.js";

/** In place of a field's name, this ignores every time, age and duration. */
export const ANY_TIME = "times";

/** A timestamp this close to the moment of reading only says when the result was made. */
const CURRENT_WITHIN_MS = 90_000;

const CLOCK = String.raw`\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[AP]M)?(?: ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d)\b)?`;
const DATE = String.raw`\d{4}-\d\d-\d\d`;
/** Seconds or milliseconds since the epoch. */
const EPOCH = String.raw`[12]\d{9}(?:\d{3}|\.\d{1,9})?`;
const TIMESTAMP = new RegExp(String.raw`(?<![\w.])((?:${DATE}[T ])?${CLOCK}|${EPOCH})(?!\d)`, "g");

const UNIT = "(?:ms|[smhd]|(?:millisecond|sec|second|min|minute|hr|hour|day|week)s?)";
/** Such as "4m12s", "1 hour 5 minutes" or "about a minute ago". */
const DURATION = new RegExp(
  String.raw`(?<![\w.-])(?:(?:\d{1,9}(?:\.\d{1,9})? ?${UNIT}(?![a-z]),? ?){1,4}(?![\w-])|(?:about )?an? ${UNIT}(?= ago)|just now)(?: ?ago)?|${DATE}`,
  "gi",
);

interface WatchedResult {
  text: string;
  /** When the tool gave it. */
  at: number;
}

export function hasChanged(before: WatchedResult, after: WatchedResult, ignore: string[]): boolean {
  if (before.text === after.text) return false;
  // Splitting leaves the timestamps at the odd positions.
  const [old = [], now = []] = [before, after].map(({ text }) => normalised(text, ignore).split(TIMESTAMP));
  const isSame = (piece: string, index: number) =>
    piece === now[index] || (index % 2 === 1 && isCurrent(piece, before.at) && isCurrent(now[index] ?? "", after.at));
  return old.length !== now.length || !old.every(isSame);
}

/** Those of the fields that ignoring would change nothing in this result. */
export const fieldsNotIn = (text: string, fields: string[]) =>
  fields.filter((field) => field !== ANY_TIME && normalised(text, [field]) === normalised(text, []));

/** Without what is ignored, and with one layout for the same data, since columns shift when a value grows. */
function normalised(text: string, ignore: string[]): string {
  // Of a path such as "items[0].age" the last name counts, at any depth.
  const names = ignore.flatMap((field) => [field, field.replace(/^.*\.(?=.)/, "")]).map((name) => name.toLowerCase());
  const data = parsed(text);
  const rest =
    data === undefined ? withoutFields(text, names) : JSON.stringify(data, (_key, value) => tidied(value, names));
  const timeless = ignore.includes(ANY_TIME) ? rest.replace(TIMESTAMP, " ⏱ ").replace(DURATION, " ⏱ ") : rest;
  return timeless.replace(/\s+/g, " ").trim();
}

function parsed(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? parseExactly(text) : undefined;
  } catch {
    return undefined;
  }
}

function tidied(value: unknown, names: string[]): unknown {
  if (typeof value === "string") return withoutFields(value, names);
  if (!isRecord(value)) return value;
  const keys = Object.keys(value).filter((key) => !names.includes(key.toLowerCase()));
  return Object.fromEntries(keys.sort().map((key) => [key, value[key]]));
}

/** A value after "=" ends at a space. One after ":" ends with its line, at a separator, or where the next field begins. */
function withoutFields(text: string, names: string[]): string {
  if (names.length === 0) return text;
  const anyName = names.map((name) => name.replace(/[^\w ]/g, "\\$&")).join("|");
  const value = String.raw`(?:[:=][ \t]{0,80}"[^"\n]*"|=[^\s,;&]*|:[ \t]*(?:(?![;|})]|,? "?[a-z_][\w-]{0,40}"?[:=]|,").)*)`;
  return text.replace(new RegExp(String.raw`(?<![\w-])(${anyName})"? ?${value}`, "gi"), "$1");
}

/** A timestamp that names no zone may be in UTC or in this machine's own. */
function isCurrent(timestamp: string, at: number): boolean {
  const isNear = (time: number) => Math.abs(time - at) <= CURRENT_WITHIN_MS;
  if (!timestamp.includes(":")) return isNear(Number(timestamp)) || isNear(Number(timestamp) * 1000);
  const written = timestamp.replace(",", ".");
  const days = [at - DAY_MS, at, at + DAY_MS].map(dayOf);
  const dated = /^\d{4}-/.test(written) ? [written] : days.map((day) => `${day} ${written}`);
  return dated.flatMap((time) => [time, `${time}Z`]).some((time) => isNear(Date.parse(time)));
}
