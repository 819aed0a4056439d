import { createRequire } from "node:module";
import { UserError } from "../../../util/errors.js";
import { SheetBuilder } from "./build.js";
import { TOP_ROWS } from "./layout.js";
import type { Table } from "./table.js";

const require = createRequire(import.meta.url);
const library = (): typeof import("csv-parse/sync") => require("csv-parse/sync");

/** In order of preference: a comma is the likeliest to be part of a value. */
const SEPARATORS = ["\t", ";", ",", "|"];
const SAMPLE_CHARS = 2 ** 18;
const DIALECT = { record_delimiter: ["\r\n", "\n", "\r"], relax_column_count: true, relax_quotes: true, trim: true };

export function readCsv(source: string, usualSeparator = ","): Table | undefined {
  // Excel may name the separator in a first line of its own.
  const declared = /^\uFEFF?"?sep=(.)"?[\r\n]/i.exec(source);
  const text = source.slice(declared ? declared[0].length - 1 : 0).replace(/^\uFEFF|^```\w*$|\n```\s*$/g, "");
  const delimiter = declared?.[1] ?? findSeparator(text)?.separator ?? usualSeparator;
  const builder = new SheetBuilder(delimiter !== ";");
  let lines = 0;
  try {
    library().parse(text, {
      ...DIALECT,
      delimiter,
      on_record(row, info) {
        // Exporters write ="007" to make Excel keep the zeros.
        builder.add(row.map((cell) => (cell[0] === "=" ? cell.replace(/^="(.*)"$/, "$1") : cell.trim())));
        lines = info.lines;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof library().CsvError)) throw error;
    throw new UserError(`It has a stray quote on line ${lines + 1}. Double the quote or remove it.`);
  }
  return builder.finish();
}

/**
 * The separator that splits most of the first rows into one number of values, and the share of rows that it splits so.
 * The detection in csv-parse throws on text outside ASCII, and Papa Parse's is misled by a title.
 */
export function findSeparator(text: string): { separator: string; share: number } | undefined {
  const sample = text.slice(0, SAMPLE_CHARS);
  const options = { ...DIALECT, to: TOP_ROWS, skip_empty_lines: true, skip_records_with_error: true };
  const scores = SEPARATORS.flatMap((separator) => {
    const widths = library()
      .parse(sample, { ...options, delimiter: separator })
      .map((row) => row.length);
    const split = widths.filter((width) => width > 1);
    const agreeing = Math.max(0, ...split.map((width) => split.filter((other) => other === width).length));
    return agreeing ? [{ separator, share: agreeing / widths.length, rows: split.length + agreeing }] : [];
  });
  return scores.sort((one, other) => other.rows - one.rows)[0];
}
