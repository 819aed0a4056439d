// Decides which figures are not in the results that they cite. It is pure, so it can run in a thread.

import type { FigureMark } from "../../domain/events.js";
import type { Figure, Interval } from "./figures.js";
import { type Numbers, numbersIn, sum } from "./numbers.js";
import type { Sentence } from "./sentences.js";

export interface FigureSources {
  /** By label, a call's whole result. */
  results: Map<string, string | Uint8Array>;
  /** Text whose figures need no result, such as what people wrote. */
  given: string[];
}

/** A sentence with the calls whose results it is checked against, and more text whose figures it may repeat. */
export type CitedSentence = Sentence & { calls: string[]; given: string[] };

/** Among more numbers than this, some pair gives almost any figure, so the sentence must say that it worked one out. */
const FEW_NUMBERS = 12;
/** Two steps of arithmetic are tried in a result with up to this many numbers. */
const SHORT_RESULT = 30;
/** "2 things stand out" counts nothing in the result. */
const SMALL_COUNT = 3;
/** A figure whose rounding is a smaller part of it than this seldom matches by chance. */
const PRECISE = 0.001;
const MAX_MARKS = 20;

export function findMarks(sentences: CitedSentence[], evidence: FigureSources): FigureMark[] {
  const decode = (result: string | Uint8Array) =>
    typeof result === "string" ? result : new TextDecoder().decode(result);
  const results = new Map([...evidence.results].map(([label, result]) => [label, numbersIn(decode(result))]));
  const writtenIn = (texts: string[]) => texts.flatMap((text) => numbersIn(text).written);
  const given = sorted(writtenIn(evidence.given));

  const checked = sentences.flatMap((sentence) => {
    if (sentence.calls.length === 0) return [];
    const source = sourceOf(
      sentence.calls.flatMap((label) => results.get(label) ?? []),
      writtenIn(sentence.given),
      given,
    );
    return sentence.figures.map((figure) => ({
      sentence,
      figure,
      isFound: isIn(figure, source, sentence.isWorkedOut),
    }));
  });

  // A figure may repeat one that another sentence has shown, or be worked out from those around it.
  const shown = checked.flatMap(({ figure, isFound }) => (isFound ? figure : []));
  const marks = checked.flatMap(({ sentence, figure, isFound }) => {
    if (isFound || shown.some(({ text }) => text === figure.text)) return [];
    const beside = sentence.figures.filter((other) => other !== figure && shown.includes(other));
    const operands = (sentence.isWorkedOut ? shown : beside).flatMap(({ values }) => values.slice(0, 1));
    const total = sum(beside.flatMap(({ values }) => values.slice(0, 1)));
    if (isDerived(figure, sorted([...operands, total]), sentence.isWorkedOut) || holds(sorted([total]), figure))
      return [];
    return { figure: figure.text, calls: sentence.calls };
  });
  return [...new Map(marks.map((mark) => [JSON.stringify(mark), mark])).values()].slice(0, MAX_MARKS);
}

interface CitedNumbers extends Omit<Numbers, "written" | "totals"> {
  given: Float64Array;
  written: Float64Array;
  /** Those numbers, their totals, and what the calls were given. */
  all: Float64Array;
  /** Those, with the counts of rows and the figures that were given, if they are few. */
  operands: Float64Array;
  /** For a figure that took two steps: the numbers of a short result, with the sum and difference of each pair. */
  afterOneStep(): Float64Array;
}

function sourceOf(results: Numbers[], inputs: number[], given: Float64Array): CitedNumbers {
  const all = results.flatMap(({ written, totals }) => written.concat(totals)).concat(inputs);
  // A table's first line may be its heading.
  const counts = results.flatMap(({ rows }) => (rows > 1 ? [rows, rows - 1] : []));
  const written = sorted(results.flatMap((result) => result.written));
  const fewGiven = given.length <= FEW_NUMBERS ? [...given] : [];
  const count = sum(results.map((result) => result.count));
  const first = count <= SHORT_RESULT ? [...written, ...fewGiven] : [];
  return {
    given,
    afterOneStep: () =>
      sorted(first.flatMap((one) => [one, ...first.flatMap((other) => [one + other, Math.abs(one - other)])])),
    all: sorted(all),
    operands: sorted(all.concat(counts, fewGiven)),
    written,
    count,
    rows: sum(results.map(({ rows }) => rows)),
    items: sum(results.map(({ items }) => items)),
    hasTimes: results.some(({ hasTimes }) => hasTimes),
    hasShares: results.some(({ hasShares }) => hasShares),
  };
}

function isIn(figure: Figure, source: CitedNumbers, isWorkedOut: boolean): boolean {
  if (holds(source.all, figure) || holds(source.given, figure) || isCounted(figure, source)) return true;
  const isRelative = figure.readings.some(({ kind }) => kind === "percent" || kind === "ratio");
  // A percentage must have been worked out if the result states none.
  const mayTakeTwoSteps = isRelative ? !source.hasShares : isWorkedOut;
  if (mayTakeTwoSteps && isDerived(figure, source.afterOneStep(), isWorkedOut)) return true;
  if (isWorkedOut || isRelative) return isDerived(figure, source.operands, isWorkedOut);
  return (
    source.count <= (isPrecise(figure.readings[0]?.ranges[0]) ? SHORT_RESULT : FEW_NUMBERS) &&
    isDerived(figure, source.written, false)
  );
}

/** Whether it could come from counting rows, or from the time between two moments. */
function isCounted({ values: [value = 0], readings }: Figure, { rows, items, hasTimes }: CitedNumbers): boolean {
  if (value === 0) return true;
  return readings.some(({ kind, seconds = 0, ranges }) => {
    if (kind === "duration") return hasTimes && (seconds >= 60 || (seconds === 1 && Number.isInteger(value)));
    if (kind === "plain" || kind === "ratio") {
      const isCount = (least: number) => least <= Math.max(items, SMALL_COUNT);
      return Number.isInteger(value) && isCount(ranges[0]?.[0] ?? value);
    }
    const isShareOf = (count: number) =>
      count > 1 && ranges.some(([low, high]) => low < 1 && high < value && Math.ceil(low * count) <= high * count);
    return kind === "percent" && (value === 100 || isShareOf(rows) || isShareOf(rows - 1));
  });
}

/** Whether one step of arithmetic on two of the numbers gives the figure. */
function isDerived({ values: [value = 0], readings }: Figure, numbers: Float64Array, isWorkedOut: boolean): boolean {
  /** `partner` gives the second number that, with a first, would make a result. */
  const hasPair = ([low, high]: Interval, partner: (first: number, result: number) => number) =>
    numbers.some((first) => {
      const [one, other] = [partner(first, low), partner(first, high)];
      return first > 0 && hasBetween(numbers, [Math.min(one, other), Math.max(one, other)], first);
    });
  const isDifference = (range: Interval) => hasPair(range, (first, result) => first + result);
  const isSum = (range: Interval) => hasPair(range, (first, result) => result - first);
  const isQuotient = (range: Interval) => hasPair(range, (first, result) => first * result);
  const isProduct = (range: Interval) => hasPair(range, (first, result) => result / first);
  const isShare = ([low, high]: Interval) =>
    isQuotient([low, high]) ||
    isQuotient([1 + low, 1 + high]) ||
    (high < 1 && (isQuotient([1 - high, 1 - low]) || isQuotient([low / (1 - low), high / (1 - high)])));
  const isRestOf = (whole: number, [low, high]: Interval) => hasBetween(numbers, [whole - high, whole - low]);
  const isPerPeriod = ([low, high]: Interval) =>
    [7, 12, 24, 30, 60, 3600, 86_400].some(
      (periods) =>
        hasBetween(numbers, [low * periods, high * periods]) || hasBetween(numbers, [low / periods, high / periods]),
    );

  // A number may also have been added to itself.
  if (numbers.includes(value / 2) && readings[0]?.kind !== "percent") return true;
  return readings.some(({ kind, ranges }) =>
    ranges.some((range) => {
      const fraction: Interval = [range[0] / 100, range[1] / 100];
      if (kind === "ratio") return isQuotient(range);
      if (kind === "percent") {
        if (isRestOf(1, range) || isRestOf(100, range)) return true;
        // A ratio of 1.38 is 38% over.
        if (range === ranges[0] && hasBetween(numbers, [1 + fraction[0], 1 + fraction[1]])) return true;
        return (isWorkedOut && (isDifference(range) || isSum(range))) || (range === ranges[0] && isShare(fraction));
      }
      if (isDifference(range) || isSum(range)) return true;
      const [low, high] = range;
      const isUnconverted = range === ranges[0];
      if (!isWorkedOut && !(isUnconverted && isPrecise(range))) return isPartOf(range, numbers);
      const isPercentOfOther = isUnconverted && isProduct([low * 100, high * 100]);
      return isQuotient(range) || isProduct(range) || isPercentOfOther || isPerPeriod(range);
    }),
  );
}

const isPrecise = ([low, high]: Interval = [0, 0]) => high - low < low * PRECISE;

/** As in 584 of 1,842 at a rate of 0.317. */
const isPartOf = ([low, high]: Interval, numbers: Float64Array) =>
  numbers.some((rate) => rate > 0 && rate < 1 && hasBetween(numbers, [Math.max(1, low / rate), high / rate]));

const sorted = (numbers: number[]) => Float64Array.from(new Set(numbers.filter(Number.isFinite))).sort();

const holds = (numbers: Float64Array, { readings }: Figure) =>
  readings.some(({ ranges }) => ranges.some((range) => hasBetween(numbers, range)));

/** A binary search of sorted numbers. */
function hasBetween(numbers: Float64Array, [low, high]: Interval, except?: number): boolean {
  let [from, to] = [0, numbers.length];
  while (from < to) {
    const middle = (from + to) >>> 1;
    if ((numbers[middle] as number) < low) from = middle + 1;
    else to = middle;
  }
  const found = numbers[numbers[from] === except ? from + 1 : from];
  return found !== undefined && found <= high;
}
