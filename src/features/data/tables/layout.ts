// Tells a sheet's data from what people put around it: a title, a header, totals and notes.
import { isBlank, isValue } from "./columns.js";
import type { Cell } from "./table.js";

/** The header is looked for in this many rows. */
export const TOP_ROWS = 40;
const TOTAL_WORDS =
  "(grand |sub-?)?totals?|sum|(gesamt|zwischen)?summe|gesamt|totaa?le?|итого|всего|合計|合计|总计|小計";
const TOTAL_LABEL = new RegExp(`^(${TOTAL_WORDS})(?!\\p{L})|\\stotal$`, "iu");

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

export function hasTotalLabel(row: Cell[]): boolean {
  const label = row.find((cell) => !isBlank(cell));
  return typeof label === "string" && TOTAL_LABEL.test(label);
}

/** Those of the `suspects`, by index, that add up all the rows above them, or the rows since the last total. */
export function findTotals(rows: Iterable<Cell[]>, suspects: Map<number, Cell[]>): number[] {
  const totals: number[] = [];
  const overall: number[] = [];
  let section: number[] = [];
  let index = 0;
  for (const row of rows) {
    const isSum = (cell: Cell, column: number) =>
      typeof cell === "number" && cell !== 0 && [overall, section].some((sums) => isNear(cell, sums[column]));
    // Without a label, one number that happens to match is too little to drop a row for.
    const addsUp = (raw: Cell[]) =>
      hasTotalLabel(raw) ? row.some(isSum) : index > 2 && row.every((cell, at) => cell === null || isSum(cell, at));
    const suspect = suspects.get(index);
    if (suspect && addsUp(suspect)) {
      totals.push(index);
      section = [];
    } else {
      row.forEach((cell, column) => {
        if (typeof cell !== "number") return;
        overall[column] = (overall[column] ?? 0) + cell;
        section[column] = (section[column] ?? 0) + cell;
      });
    }
    index++;
  }
  return totals;
}

/** A sheet adds up exact values and then shows rounded ones, so a total with decimals may be a little off. */
function isNear(total: number, sum = Number.NaN): boolean {
  return Math.abs(total - sum) <= (Number.isInteger(sum) ? 0 : 0.02 + Math.abs(sum) * 1e-6);
}
