// Tells a sheet's data from what people put around it: a title, a header and a row of units.
import { isBlank, isValue } from "./columns.js";
import { unitOf } from "./numbers.js";
import type { Cell } from "./table.js";

/** The header is looked for in this many rows. */
export const TOP_ROWS = 40;

export const filled = (row: Cell[]) => row.filter((cell) => !isBlank(cell));

/** A separator at the end of a line adds nothing to its width. */
export const widthOf = (row: Cell[]) => row.findLastIndex((cell) => !isBlank(cell)) + 1;

/** Years and dates head the columns of many reports, so only other values tell data from a header. */
const hasData = (row: Cell[]) => row.some((cell) => isValue(cell) && !/^(19|20)\d\d($|-)/.test(String(cell)));

/** `top` has no blank rows. The title is what stands above the header, and a table may lack either. */
export function findHeader(top: Cell[][]): { title: Cell[][]; header?: Cell[] } {
  const counts = top.map((row) => filled(row).length);
  const usual = counts.toSorted((one, other) => one - other)[Math.floor(counts.length * 0.75)] ?? 0;
  const isNarrow = (count: number) => count < usual && count <= Math.max(2, usual / 2);
  const wide = counts.findIndex((count) => !isNarrow(count));
  // A header such as ",total" is narrow too, but has data right under it.
  const isAbove = wide > 0 && hasData(top[wide] ?? []) && widthOf(top[wide - 1] ?? []) > 1;
  const start = Math.max(0, isAbove ? wide - 1 : wide);
  const [first = [], second = []] = top.slice(start);
  const isData = hasData(first) && first.every((cell, index) => isValue(cell) === isValue(second[index] ?? null));
  return { title: top.slice(0, start), header: isData ? undefined : first };
}

const isUnit = (cell: Cell) => unitOf(String(cell)) === cell || /^(\(\D{1,8}\)|\[\D{1,8}\])$/.test(String(cell));

/** Only currency signs or words in brackets such as (ms), with a dash where a column has no unit. */
export const isUnitsRow = (row: Cell[]) =>
  row.some(isUnit) && !isUnit(row[0] ?? null) && filled(row).every((cell) => cell === "-" || isUnit(cell));
