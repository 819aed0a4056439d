// Papa Parse reads these files, because csv-parse takes a minute over a million rows that are not as wide as the first.
import { createRequire } from "node:module";
import { UserError } from "../../../util/errors.js";
import { SheetBuilder } from "./build.js";
import { TOP_ROWS } from "./layout.js";
import type { Table } from "./table.js";

const require = createRequire(import.meta.url);
const papa = (): typeof import("papaparse") => require("papaparse");

/** In order of preference: a comma is likelier than a tab to be part of a value. */
const SEPARATORS = ["\t", ";", ",", "|"];
const SAMPLE_CHARS = 2 ** 18;

/** Text that a spreadsheet would run as a formula, or that looks like such text once it is escaped. */
export const FORMULA = /^'*\s*[=+\-@＝＋－＠]/;

/** Text that was pasted from a chat may still be in its code fence. */
export const unfenced = (text: string) => text.replace(/^\uFEFF?```\w*(?=[\r\n])|^\uFEFF|\n```\s*$/g, "");

export function readCsv(source: string, usualSeparator = ","): Table | undefined {
  const whole = unfenced(source).replace(/\r\n?/g, "\n");
  // Excel may name the separator in a first line of its own.
  const [preamble = "", declared] = /^"?sep=(.)"?(?=\n)/i.exec(whole) ?? [];
  const text = whole.slice(preamble.length);
  const delimiter = declared ?? separatorOf(text) ?? usualSeparator;
  const builder = new SheetBuilder(!delimiter.startsWith(";"));
  papa().parse<string[]>(text, {
    delimiter,
    newline: "\n",
    // Fast mode holds every line in memory at once.
    fastMode: false,
    step({ data, errors: [error] }) {
      if (error) {
        const line = text.slice(0, error.index).split("\n").length;
        throw new UserError(`It has a stray quote in the value that starts on line ${line}. Mend or drop that line.`);
      }
      builder.add(data.map(unescaped));
    },
  });
  return builder.finish();
}

/** Exporters write ="007" to make Excel keep the zeros, and '=x to keep it from running a formula. */
function unescaped(cell: string): string {
  if (cell[0] === "=") return cell.replace(/^="(.*)"$/, "$1");
  return cell[0] === "'" && FORMULA.test(cell) ? cell.slice(1) : cell.trim();
}

/** A spreadsheet that separates with semicolons saves a single column with none, and leaves its commas unquoted. */
function separatorOf(text: string): string | undefined {
  const found = findSeparator(text)?.separator;
  const [header = "", ...lines] = text.slice(0, SAMPLE_CHARS).trim().split("\n", TOP_ROWS);
  if (found !== "," || header.includes(",")) return found;
  const isNumbers = lines.every((line) => /^-?[\d.]*(,\d+)?$/.test(line));
  const isMostlyWhole = lines.filter((line) => /^[^,]+$/.test(line)).length > lines.filter(Boolean).length * 0.6;
  return isNumbers || isMostlyWhole ? ";" : found;
}

/**
 * The separator that splits most of the first rows into one number of values, and whether it splits all of them so.
 * Papa Parse's own guess is misled by a title, and by decimal commas.
 */
export function findSeparator(text: string): { separator: string; isEven: boolean } | undefined {
  const sample = text.slice(0, SAMPLE_CHARS);
  // A quote counts only right after the separator, so a space before it must be part of the separator.
  const spaced = SEPARATORS.map((separator) => `${separator} `).filter((start) => sample.includes(`${start}"`));
  const scores = [...spaced, ...SEPARATORS].flatMap((separator) => {
    const options = { delimiter: separator, preview: TOP_ROWS, skipEmptyLines: true };
    const widths = papa()
      .parse<string[]>(sample, options)
      .data.map((row) => row.length);
    const split = widths.filter((width) => width > 1);
    const agreeing = Math.max(0, ...split.map((width) => split.filter((other) => other === width).length));
    return agreeing ? [{ separator, isEven: agreeing === widths.length, score: split.length + agreeing }] : [];
  });
  return scores.sort((one, other) => other.score - one.score)[0];
}
