// What a measurement gives, and how it is printed.
import { availableParallelism, cpus } from "node:os";
import type { Pair, Setting } from "./contender.js";

export interface Figure {
  row: number;
  measure: string;
  unit: "ms" | "MB" | "%" | "s" | "";
  floor?: number;
  product: number;
  /** A figure with no target is there to explain the others. */
  target?: { text: string; isMet: boolean };
}

export interface Measurement {
  name: string;
  rows: number[];
  /** It mostly waits on rate limits and no target rests on its timing, so both platforms run at once. */
  isPaced?: boolean;
  run(setting: Setting): Promise<Figure[]>;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((one, other) => one - other);
  const [low, high] = [Math.floor, Math.ceil].map((round) => sorted[round((sorted.length - 1) / 2)]);
  if (low === undefined || high === undefined || values.some(Number.isNaN)) throw new Error("A sample is missing.");
  return (low + high) / 2;
}

export const both = <Value, Result>(pair: Pair<Value>, map: (value: Value) => Result): Pair<Result> => ({
  floor: map(pair.floor),
  product: map(pair.product),
});

export const atMostTimes = (ratio: number, pair: Pair<number>) => ({
  ...pair,
  target: { text: `at most ${ratio.toFixed(2)}x`, isMet: pair.product <= ratio * pair.floor },
});

export const under = (limit: number, pair: Pick<Figure, "floor" | "product">) => ({
  ...pair,
  target: { text: `under ${limit}`, isMet: pair.product < limit },
});

export const exactly = (wanted: number, pair: Pick<Figure, "floor" | "product">) => ({
  ...pair,
  target: { text: wanted.toLocaleString("en"), isMet: pair.product === wanted },
});

function amount(value: number | undefined, unit: Figure["unit"]): string {
  if (value === undefined) return "";
  return `${value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 2 : 0 })} ${unit}`.trim();
}

export function table(figures: (Figure & { platform: string })[]): string {
  const lines = figures.map(({ row, platform, measure, unit, floor, product, target }) => [
    row,
    platform,
    measure,
    amount(floor, unit),
    amount(product, unit),
    floor && unit !== "" && unit !== "%" ? `${(product / floor).toFixed(3)}x` : "",
    target ? `${target.text}${target.text.endsWith("x") ? "" : ` ${unit}`}`.trim() : "",
    target ? (target.isMet ? "met" : "**missed**") : "",
  ]);
  const head = ["Row", "Platform", "Measure", "Floor", "Product", "Ratio", "Target", "Result"];
  return [head, head.map(() => "---"), ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export const machine = () =>
  `Node ${process.version} on ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model.trim()}`;
