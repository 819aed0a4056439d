// Finds rows of totals, which would double every sum.
import { isBlank } from "./columns.js";
import type { Cell } from "./table.js";

const WORDS = "(grand |sub-?)?totals?|sum|(gesamt|zwischen)?summe|gesamt|totaa?le?|итого|всего|合計|合计|总计|小計";
const LABEL = new RegExp(`^(${WORDS})(?!\\p{L})|\\stotal$`, "iu");
const BARE_LABEL = new RegExp(`^(${WORDS}):?$`, "iu");

const labelOf = (row: Cell[]) => String(row.find((cell) => !isBlank(cell)));

export const hasTotalLabel = (row: Cell[]) => LABEL.test(labelOf(row));

/**
 * The indexes of those `suspects` that add up the rows above them, or the rows since the last total. A total in the
 * first row adds up those below it.
 */
export function findTotals(rows: Iterable<Cell[]>, suspects: Map<number, Cell[]>): number[] {
  const totals: number[] = [];
  const overall: number[] = [];
  let section: number[] = [];
  let first: Cell[] = [];
  let index = 0;
  for (const row of rows) {
    const suspect = suspects.get(index);
    if (index === 0) first = row;
    // Without a label, a row that repeats the only one above it is no total.
    if (
      suspect &&
      (index > 1 || hasTotalLabel(suspect)) &&
      [overall, section].some((sums) => addsUp(row, suspect, sums))
    ) {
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
  const top = suspects.get(0);
  const below = overall.map((sum, column) => sum - Number(first[column]));
  return top && addsUp(first, top, below) ? [0, ...totals] : totals;
}

function addsUp(row: Cell[], raw: Cell[], sums: number[]): boolean {
  // A sheet adds exact values and shows rounded ones. Only a row that is plainly a total may be that far off.
  const tolerance = BARE_LABEL.test(labelOf(raw)) ? 0.01 : 1e-9;
  const isSum = (cell: Cell, column: number) =>
    typeof cell === "number" && Math.abs(cell - (sums[column] ?? Number.NaN)) < Math.abs(cell) * tolerance;
  return hasTotalLabel(raw) ? row.some(isSum) : row.some(isSum) && row.every((cell, at) => !cell || isSum(cell, at));
}
