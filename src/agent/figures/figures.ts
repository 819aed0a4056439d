// Reads the figures in a sentence. Whatever may be something other than a reported amount is left out.

import { MONEY, NO_UNIT, type Unit, unitAt } from "./units.js";

/** The numbers that a figure could have been rounded from. */
export type Interval = [low: number, high: number];

export interface Figure {
  /** As the answer writes it, such as "$4.2M". */
  text: string;
  /** What its digits say. There are two when "1,842" could also have a decimal comma. */
  values: number[];
  /** Each thing that it could mean. */
  readings: { kind: Unit["kind"]; seconds?: number; ranges: Interval[] }[];
}

/** A number where it stands in a sentence. */
interface Mention {
  digits: string;
  text: string;
  units: Unit[];
  before: string;
  after: string;
  start: number;
  end: number;
}

const NUMBER =
  /([$€£¥₹]\s?)?(\d{1,3}(?:[ \u00a0\u2009\u202f'’]\d{3}(?!\d))+(?:[.,]\d+)?|(?:\d+|(?<![\w.])(?=\.\d))(?:[.,]\d+)*(?:e[+-]?\d+)?)/gi;
/** How many characters on each side of a number can change its meaning. */
const NEAR = 40;

const MONTH =
  "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
const DAYS = "\\d{1,2}(?:(?:\\s?[–-]\\s?| to | and )\\d{1,2})?";
const DATE_OR_TIME = new RegExp(
  [
    `\\b(?:${MONTH})\\.? ${DAYS}(?![\\d%]|[.,]\\d)`,
    `(?<![\\d.,])${DAYS} (?:of )?(?:${MONTH})\\b`,
    "\\b\\d{4}-\\d\\d(?:-\\d\\d)?\\b",
    "\\b\\d{1,2}-\\d{1,2}-\\d{2,4}\\b",
    `(?<![\\d.,:])${DAYS}(?:[.:]?\\d\\d){0,2}\\s?(?:[ap]\\.?m\\b|o['’]clock|(?:utc|gmt|uhr|[ecmp][sd]?t|ces?t)\\b)`,
  ].join("|"),
  "gi",
);

/** The digits are part of something longer, as in db-2, #41, 14:05, 3/4 and 2^10. */
const JOINED_BEFORE = /(?:[\p{L}\d_#@§^\\]|[\p{L}_][-.:=/]|\d[:/]|\p{L}\d+-)$/u;
const JOINED_AFTER = /^(?:[\p{L}\d_^°⁰-⁹²³]|[:/]\d|-\p{L}|\.\p{L}{2}|\s?[x×]\s?10)/u;
const NAMES_A_NUMBER =
  /\b(?:https?|status|code|error|errno|exit|signal|port|pid|id|no\.|number|version|release|build|revision|commit|pr|issue|ticket|incident|order|invoice|line|row|page|step|section|item|phase|tier|level|week|day|hour|shard|partition|node|replica|worker|job|run|year)s?:? (?:\d+(?:, | and | or |[–-]))*$/i;
/** As in "Postgres 16". */
const PROPER_NAME = /\p{Lu}[\p{L}.]* $/u;
const OPENS_A_SENTENCE =
  /\b(?:about|around|roughly|nearly|almost|only|just|all|the|of|another|exactly|some|over|with|and|but|that|those|these) $/i;
const STATUS_CODE = /^(?:20[0-6]|30[1-8]|4[0-2]\d|431|499|50[0-4]|52\d)$/;
const NEAR_A_STATUS_CODE = {
  before: /\b(?:an?|return\w*|respond\w* with|fail\w* with|throw\w*|threw|\ds? (?:and|or)) $/i,
  after: /^(?:s\b| (?:[Ee]rror|response|status|rate|code|(?:and|or) [45]\d\d|\p{Lu}))/u,
};
/** The figure sets the scope or a limit, and is not itself a finding. */
const SCOPE =
  /(?:\b(?:last|past|next|previous|prior|first|top|bottom|every|per|within|under|below|(?:less|fewer) than|at most|(?:no|not|never) (?:\w+ )?(?:more than|above|over|exceed\w*))|[<≤]=?) ?(?:the )?$/i;
const GOAL = /^ (?:\w+ )?(?:slo|sla|target|goal|confidence|ci|percentile)\b/i;
/** The difference of two rates that were themselves worked out, which almost any result could give. */
const PERCENTAGE_POINTS = /(?:pp|points?|pts?)$/i;
const ENDS_A_CLAUSE = /^\s*(?:[.,;!)]|$)/;

const ROUGHLY =
  /(?:\b(?:about|around|roughly|approx\w*|nearly|almost|close to|near|some|circa|ca|order of|etwa|rund|environ|unos)|[~≈]) ?$/i;
const AT_LEAST =
  /(?:\b(?:over|above|(?:more|greater|higher|longer) than|at least|exceed\w*|past|upwards of)|[>≥]=?) ?$/i;

/** `heading` is that of the table's column, when the text is a cell. */
export function figuresIn(sentence: string, heading = ""): Figure[] {
  const mentions = mentionsIn(sentence.replace(DATE_OR_TIME, "…"));
  const headingUnits = heading.split(/[\s(),/]+/).flatMap((word) => unitAt(word).units);
  const figures: Figure[] = [];
  for (let at = 0; at < mentions.length; at++) {
    const [previous, mention, next] = [mentions[at - 1], mentions[at] as Mention, mentions[at + 1]];
    const gap = gapBetween(mention, next);
    // In "from 1.2 to 4.2 s", the unit is written once.
    const shared = next && mention.units.length === 0 && gap.length <= 12 ? next.units : [];
    // So it is in "it may use 1.5 cores, but asks for 0.25".
    const implied = previous && ENDS_A_CLAUSE.test(mention.after) ? previous.units : [];
    const units = [...(mention.units.length > 0 ? mention.units : [NO_UNIT, ...implied]), ...shared, ...headingUnits];
    const parts = durationParts(mentions, at);
    const isSpan = /^\s?[–-]\s?$/.test(gap) || (gap === " and " && /between $/i.test(mention.before));
    at += isSpan ? 1 : parts.length - 1;
    if (!isAmount(mention, heading)) continue;
    if (next && isSpan) figures.push(spanOf(mention, next, gap, [...units, ...next.units]));
    else figures.push(parts.length > 1 ? durationOf(parts) : figureOf(mention, units));
  }
  return figures.filter(({ values }) => values.length > 0);
}

function mentionsIn(text: string): Mention[] {
  return [...text.matchAll(NUMBER)].flatMap(({ 0: whole, 1: currency, 2: digits = "", index: start }) => {
    if (!digits) return [];
    const { written, units } = unitAt(text.slice(start + whole.length, start + whole.length + NEAR));
    const end = start + whole.length + written.length;
    const inMoney = (units.length > 0 ? units : [NO_UNIT]).map(({ factors }) => ({
      ...MONEY,
      factors: factors.flatMap((factor) => MONEY.factors.map((cents) => factor * cents)),
    }));
    const [before, after] = [text.slice(Math.max(0, start - NEAR), start), text.slice(end, end + NEAR)];
    return { digits, text: text.slice(start, end), units: currency ? inMoney : units, before, after, start, end };
  });
}

const gapBetween = ({ after, end }: Mention, next?: Mention) => (next ? after.slice(0, next.start - end) : "");

function isAmount({ digits, text, units, before, after }: Mention, heading: string): boolean {
  if (JOINED_BEFORE.test(before) || JOINED_AFTER.test(after) || /^0\d/.test(digits)) return false;
  if (SCOPE.test(before) || GOAL.test(after)) return false;
  if (PERCENTAGE_POINTS.test(text)) return false;
  const { before: beforeCode, after: afterCode } = NEAR_A_STATUS_CODE;
  if (STATUS_CODE.test(digits) && (text === `${digits}s` || afterCode.test(after))) return false;
  if (units.length > 0 || !/^\d+(?:\.\d+)?$/.test(digits)) return true;
  if (/^(?:19|20)\d\d$/.test(digits) || (STATUS_CODE.test(digits) && beforeCode.test(before))) return false;
  if (NAMES_A_NUMBER.test(before) || /^(?:#|id|port|code|status|version|rank|pr)$/i.test(heading)) return false;
  return !PROPER_NAME.test(before) || OPENS_A_SENTENCE.test(before);
}

/** Each way to read the digits, with the value of the last one. "1.2.3" has none. */
function readDigits(digits: string): { value: number; step: number }[] {
  const [mantissa = "", exponent = "0"] = digits.replace(/[\s'’]/g, "").split(/e/i);
  const english = /^(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?$/.test(mantissa) && mantissa.replaceAll(",", "");
  const european =
    /^(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?$/.test(mantissa) && mantissa.replaceAll(".", "").replace(",", ".");
  return [...new Set([english, european])].flatMap((plain) => {
    if (!plain) return [];
    const decimals = plain.split(".")[1]?.length ?? 0;
    return { value: Number(`${plain}e${exponent}`), step: 10 ** (Number(exponent) - decimals) };
  });
}

/** Covers rounding to the nearest and rounding down. "1,800" may have been rounded to the hundred. */
function rangeOf(value: number, step: number, isRough: boolean): Interval {
  let place = step;
  while (step >= 1 && value > 0 && value % (place * 10) === 0) place *= 10;
  const slack = isRough
    ? Math.max(step, value * 0.05, Math.min(place, value * 0.25))
    : Math.max(step / 2, Math.min(place / 2, value * 0.1));
  return [(value - slack) * (1 - 1e-12), Math.max(value + slack, value + step * 0.999) * (1 + 1e-12)];
}

const readingsOf = (ranges: Interval[], units: Unit[]): Figure["readings"] =>
  units.map(({ kind, seconds, factors }) => ({
    kind,
    seconds,
    ranges: ranges.flatMap(([low, high]) => factors.map((factor): Interval => [low * factor, high * factor])),
  }));

function figureOf({ digits, text, before, after }: Mention, units: Unit[]): Figure {
  const isFloor = AT_LEAST.test(before) || /^(?:\+| or more)/.test(after);
  const isRough = ROUGHLY.test(before) || /^ or so/.test(after);
  const read = readDigits(digits);
  // The second reading is the unlikely one, so "about" and "over" do not widen it.
  const ranges = read.map(({ value, step }, index): Interval => {
    const [low, high] = rangeOf(value, step, isRough && index === 0);
    return [low, isFloor && index === 0 ? Number.POSITIVE_INFINITY : high];
  });
  return { text, values: read.map(({ value }) => value), readings: readingsOf(ranges, units) };
}

/** "4–5 s" holds if any number lies in it. */
function spanOf(from: Mention, to: Mention, gap: string, units: Unit[]): Figure {
  const ends = [from, to].flatMap(({ digits }) => readDigits(digits).slice(0, 1));
  const bounds = ends.flatMap(({ value, step }) => rangeOf(value, step, false));
  const readings = readingsOf([[Math.min(...bounds), Math.max(...bounds)]], units);
  return { text: from.text + gap + to.text, values: ends.map(({ value }) => value), readings };
}

const timeUnitOf = (mention?: Mention) => mention?.units.find(({ seconds }) => seconds);

/** The mention at this index, and those that go on with it, as in "2 h 5 min". */
function durationParts(mentions: Mention[], at: number): Mention[] {
  const [part, next] = [mentions[at] as Mention, mentions[at + 1]];
  const goesOn =
    next &&
    (timeUnitOf(part)?.seconds ?? 0) > (timeUnitOf(next)?.seconds ?? Number.POSITIVE_INFINITY) &&
    /^(?:,? | and )?$/.test(gapBetween(part, next));
  return goesOn ? [part, ...durationParts(mentions, at + 1)] : [part];
}

function durationOf(parts: Mention[]): Figure {
  const unit = timeUnitOf(parts.at(-1)) ?? NO_UNIT;
  const amounts = parts.map((part) => readDigits(part.digits)[0]?.value ?? 0);
  const seconds = parts.reduce((sum, part, at) => sum + (amounts[at] ?? 0) * (timeUnitOf(part)?.seconds ?? 0), 0);
  const total = seconds / (unit.seconds ?? 1);
  const text = parts.map((part, at) => part.text + gapBetween(part, parts[at + 1]));
  return { text: text.join(""), values: [total], readings: readingsOf([rangeOf(total, 1, false)], [unit]) };
}
