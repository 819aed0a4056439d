// Keeps the text in a CSV file text when a spreadsheet opens it, in forms that `tables/csv.ts` reads back.
import { FORMULA, findSeparator } from "./tables/csv.js";

/** Digits that a spreadsheet would change: leading zeros, a phone number, a long id, or a code such as 12E3. */
const CODE = /^(0\d+|\+\d{8,}|-?\d{16,}|\d+e\d+)$/i;
/** A sign, alone or before an amount, computes nothing. */
const SIGNED_NUMBER = /^[-+]\p{Sc}?[\d.,' ]*(e[-+]?\d+|%|\p{Sc})?$/iu;
const ESCAPED = /^('|="[-+]?[\de]+"$)/i;

function asText(text: string): string {
  if (CODE.test(text)) return `="${text}"`;
  return FORMULA.test(text) && !SIGNED_NUMBER.test(text) ? `'${text}` : text;
}

/** A spreadsheet splits at semicolons or tabs in some locales, so those are quoted too. */
const quoted = (text: string) => (/[",;|\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

export const csvCell = (text: string) => quoted(asText(text));

/**
 * Escapes the cells of CSV text that need it, and leaves every other byte alone. So are cells that are escaped already,
 * or that were in the file `before`.
 */
export function escapeCells(text: string, usualSeparator: string, before = ""): string {
  const separator = /^\uFEFF?sep=([,;|\t])/i.exec(text)?.[1] ?? findSeparator(text)?.separator ?? usualSeparator;
  const cells = new RegExp(`(?!\uFEFF)(?:((?:"[^"]*")+)([^${separator}\r\n]*)|[^${separator}\r\n]+)`, "g");
  const old = new Set(before.match(cells));
  return text.replace(cells, (cell, inQuotes: string | undefined, rest: string) => {
    // A spreadsheet reads a quote that is never closed as if it were.
    const value = inQuotes ? inQuotes.slice(1, -1).replaceAll('""', '"') + rest : cell.replace(/^"/, "");
    return old.has(cell) || ESCAPED.test(value) || asText(value) === value ? cell : csvCell(value);
  });
}
