// A query's result as text. It is JSON, so a later query, chart or script gets the same values back.
import { UserError } from "../../../util/errors.js";
import { parseExactly } from "../../../util/exact-json.js";
import { formatNumber } from "../../../util/text.js";
import { type Cell, tableInText } from "../tables/index.js";
import { columnNames } from "../tables/names.js";

/** An integer is a bigint and a real is a number, since SQL divides them differently. */
export type QueryValue = string | number | bigint | null;

/** A table from a file, or from a result. A column of a query's result may mix text and numbers. */
export interface SourceTable {
  sheet?: string;
  columns: { name: string; type: string }[];
  rows: Iterable<Cell[]>;
  remarks: string[];
}

interface QueryResult {
  rowCount: number | string;
  saved?: string;
  remarks?: string[];
  /** Present when `rows` holds only the first of them. */
  partial?: string;
  columns: string[];
  types: string[];
  rows: Cell[][];
}

export const rowText = (row: QueryValue[]) =>
  `[${row.map((value) => (typeof value === "bigint" ? value : JSON.stringify(value))).join(",")}]`;

function typeOf(values: QueryValue[]): string {
  const kinds = new Set(values.filter((value) => value !== null).map((value) => typeof value));
  if (kinds.has("string")) return kinds.size > 1 ? "any" : "text";
  return kinds.has("number") ? "real" : "integer";
}

/** The rows come last, so that all else is still there when a long result is cut for the model. */
export function resultText(
  columns: string[],
  rows: QueryValue[][],
  about: Omit<QueryResult, "columns" | "types" | "rows">,
) {
  const types = columns.map((_, index) => typeOf(rows.map((row) => row[index] ?? null)));
  const head = JSON.stringify({ ...about, columns: columnNames(columns, columns.length), types });
  return `${head.slice(0, -1)},"rows":[\n${rows.map(rowText).join(",\n")}\n]}`;
}

/** How any result ends when it was too large to keep. */
const ONLY_ITS_START = /\[The result was [^;]+; only its first .+ is kept\.\]$/;

/** Refuses a result that lacks some of its rows, since a total of it would be too low. */
export function tableInResult(label: string, text: string): SourceTable {
  if (ONLY_ITS_START.test(text.slice(-200)))
    throw new UserError(`Only the start of ${label} was kept, so it is not the whole table. Fetch it in parts.`);
  const result = queryResultIn(text);
  if (result?.partial) {
    const instead = result.saved ? "Query the file that it saved" : "Build on its query, or run that with save_as";
    throw new UserError(`${label} holds only its first ${formatNumber(result.rows.length)} rows. ${instead}.`);
  }
  const table = result
    ? {
        columns: result.columns.map((name, index) => ({ name, type: String(result.types[index]) })),
        rows: result.rows,
        remarks: result.remarks ?? [],
      }
    : tableInText(text);
  if (table) return table;
  throw new UserError(
    `${label} is not a table: a JSON list of objects, CSV or a Markdown table. Make one of it with run_js first.`,
  );
}

function queryResultIn(text: string): QueryResult | undefined {
  if (!text.startsWith('{"rowCount":')) return undefined;
  try {
    const result = parseExactly(text) as QueryResult;
    const isOurs = [result.columns, result.types, result.rows, result.remarks ?? []].every(Array.isArray);
    return isOurs && result.rows.every(Array.isArray) ? result : undefined;
  } catch {
    return undefined;
  }
}
