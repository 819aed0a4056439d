// Makes a chart's x and series out of a table.
import type { resultTable } from "thinkthread";
import type { ChartInput } from "./data.js";

export const MAX_POINTS = 2000;
export const MAX_SERIES = 8;

type ResultTable = Awaited<ReturnType<typeof resultTable>>;

/** The first column is x, and each other column of numbers is a series. */
export function withTable(given: Omit<ChartInput, "series">, { columns, rows, remarks }: ResultTable) {
  if (rows.length === 0) throw new Error("That table has no rows, so there is nothing to draw.");
  if (rows.length > MAX_POINTS)
    throw new Error(`That table has ${rows.length} rows, and a chart takes ${MAX_POINTS}. Group them with sql first.`);
  const [xName, ...others] = columns;
  const candidates = others.map((name, index) => ({ name, values: rows.map((row) => row[index + 1] ?? null) }));
  const series = candidates.filter((column): column is { name: string; values: (number | null)[] } =>
    column.values.every((value) => value === null || typeof value === "number"),
  );
  if (series.length === 0 || series.length > MAX_SERIES)
    throw new Error(
      `A chart takes x and then 1 to ${MAX_SERIES} columns of numbers, and that table has ${series.length} among: ${columns.join(", ")}. Select them with sql first.`,
    );
  const leftOut = others.filter((name) => !series.some((column) => column.name === name));
  const hasBlankX = rows.some(([x]) => x === null);
  // One blank would turn an axis of numbers or dates into a list of names.
  if (hasBlankX && given.type !== "bar" && given.type !== "pie")
    throw new Error(`Some rows have no ${xName}, so they have no place on the axis. Leave them out with sql first.`);
  const input: ChartInput = {
    x_label: xName,
    y_label: series.length === 1 ? series[0]?.name : undefined,
    ...given,
    x: rows.map(([x]) => (typeof x === "number" ? x : String(x ?? "(none)"))),
    series,
  };
  const omitted = leftOut.length > 0 ? [`Left out, since they are not all numbers: ${leftOut.join(", ")}.`] : [];
  return { input, remarks: [...omitted, ...remarks] };
}
