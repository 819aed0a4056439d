// The units that an answer may write after a number, and how a result may hold the same amount.

export interface Unit {
  kind: "plain" | "amount" | "percent" | "ratio" | "duration";
  /** A result seldom says what unit it uses, so the figure is looked for multiplied by each of these. */
  factors: number[];
  /** For a duration, how long one of the unit is. */
  seconds?: number;
}

export const NO_UNIT: Unit = { kind: "plain", factors: [1] };
/** Billing systems count in cents. */
export const MONEY: Unit = { kind: "amount", factors: [1, 100] };

const SECONDS_IN = { ns: 1e-9, µs: 1e-6, ms: 1e-3, s: 1, min: 60, hour: 3600, day: 86_400 };

const duration = (seconds: number): Unit => ({
  kind: "duration",
  factors: [1, ...Object.values(SECONDS_IN).map((other) => seconds / other)],
  seconds,
});

/** People write MB for both 1000² and 1024² bytes. */
function size(power: number, perByte = 1): Unit {
  const inOtherUnits = (base: number) => [0, 1, 2, 3, 4].map((other) => base ** (power - other));
  const mixed = [0, 1, 2, 3, 4].flatMap((other) => [1000 ** power / 1024 ** other, 1024 ** power / 1000 ** other]);
  const factors = [...inOtherUnits(1000), ...inOtherUnits(1024), ...mixed];
  return { kind: "amount", factors: [...new Set(factors.flatMap((factor) => [factor, factor / perByte]))] };
}

/** A report may itself be in thousands or millions. */
const scale = (power: number): Unit => ({
  kind: "amount",
  factors: Array.from({ length: power + 1 }, (_, other) => 1000 ** other),
});

const PREFIXES = ["kilo", "mega", "giga", "tera", "peta"];

/** A spelling may have several meanings: "5m" is five million, five minutes, or five thousandths of a core. */
const SPELLINGS: [string, Unit][] = [
  ["%|per ?cent|pct|pp|(?:percentage )?points?|pts?|prozent|por ciento", { kind: "percent", factors: [1, 0.01] }],
  ["bps?|basis points?", { kind: "percent", factors: [1, 0.01, 0.0001] }],
  ["x|×|-?fold|times(?![.,;]|$| (?:in|since|today|over|during)\\b)", { kind: "ratio", factors: [1] }],
  ["k|thousand|tsd|mil", scale(1)],
  ["m|mm|mn|mio|mil|mill(?:ions?|ionen|ones)", scale(2)],
  ["b|bn|billion|mrd|milliard(?:s|en)?", scale(3)],
  ["t|tn|trillion", scale(4)],
  ["lakhs?", { kind: "amount", factors: [1, 1e5] }],
  ["crores?", { kind: "amount", factors: [1, 1e7] }],
  ["m|millicores?|cents?|¢", { kind: "amount", factors: [1, 0.01, 0.001] }],
  ["v?cpus?|cores?", { kind: "amount", factors: [1, 1000, 1e9] }],
  ["[$€£¥]|usd|eur|gbp|chf|dollars?|euros?", MONEY],
  ["ns|nanoseconds?", duration(SECONDS_IN.ns)],
  ["[µμu]s|microseconds?", duration(SECONDS_IN.µs)],
  ["ms|msecs?|milliseconds?", duration(SECONDS_IN.ms)],
  ["s|secs?|seconds?|sekunden|secondes|segundos", duration(SECONDS_IN.s)],
  ["m|mins?|minut(?:e|es|en|os)", duration(SECONDS_IN.min)],
  ["h|hrs?|hours?|stunden|heures|horas", duration(SECONDS_IN.hour)],
  ["d|days?|tagen?|jours|días", duration(SECONDS_IN.day)],
  ["weeks?", duration(7 * SECONDS_IN.day)],
  ["months?", duration(30.4 * SECONDS_IN.day)],
  ["years?", duration(365 * SECONDS_IN.day)],
  ["b|bytes?", size(0)],
  ...PREFIXES.flatMap((prefix, index): [string, Unit][] => [
    // French writes Go for GB, but its To would be read in every "from 2 to 5".
    [`(?!to)${prefix[0]}(?:i?b|i|o)|${prefix}bytes?${index === 2 ? "|g|gigs?" : ""}`, size(index + 1)],
    [`${prefix[0]}(?:bps|bits?)`, size(index + 1, 8)],
  ]),
];

const UNITS = SPELLINGS.map(([spelling, unit]) => ({
  pattern: new RegExp(`^\\s?(?:${spelling})(?![\\p{L}\\d])`, "iu"),
  unit,
}));

/** The unit at the start of a text, as it is written and in each of its meanings. */
export function unitAt(text: string): { written: string; units: Unit[] } {
  const found = UNITS.flatMap(({ pattern, unit }) => pattern.exec(text)?.map((written) => ({ written, unit })) ?? []);
  return { written: found[0]?.written ?? "", units: found.map(({ unit }) => unit) };
}
