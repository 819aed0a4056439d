// Measures and aligns text for a monospace font.
import { createRequire } from "node:module";
import type { Token, Tokens } from "marked";
import { head } from "../../util/text.js";
import { withLiteralMarks } from "./literal.js";

/** One long cell overflows its column rather than pad every other row to match. */
const WIDEST_COLUMN = 60;

/** Only the start of a cell is measured. That is enough to show that it overflows, and much faster. */
const cellWidth = (text: string) => displayWidth(head(text, WIDEST_COLUMN * 16));

/** Renders a table as aligned columns of plain text, for platforms that have no tables. */
export function alignTable(table: Tokens.Table): string {
  const [header = [], ...body] = [table.header, ...table.rows].map((row) => row.map((cell) => plainText(cell.tokens)));
  const widths = header.map((title, column) => {
    const widest = body.reduce((most, row) => Math.max(most, cellWidth(row[column] ?? "")), cellWidth(title));
    return Math.min(Math.max(widest, 1), WIDEST_COLUMN);
  });
  const line = (row: string[]) =>
    widths
      .map((width, column) => pad(row[column] ?? "", width, table.align[column]))
      .join(" | ")
      .trimEnd();
  return [line(header), widths.map((width) => "-".repeat(width)).join("-+-"), ...body.map(line)].join("\n");
}

function pad(text: string, width: number, align: Tokens.TableCell["align"] | undefined): string {
  const spare = Math.max(0, width - cellWidth(text));
  const left = align === "right" ? spare : align === "center" ? Math.floor(spare / 2) : 0;
  return " ".repeat(left) + text + " ".repeat(spare - left);
}

function plainText(tokens: Token[]): string {
  return withLiteralMarks(tokens)
    .map((token) => {
      if (token.type === "html" && /^<br\s*\/?>$/i.test(token.text)) return " ";
      const text =
        "tokens" in token && token.tokens ? plainText(token.tokens) : "text" in token ? token.text : token.raw;
      const isLink = token.type === "link" || token.type === "image";
      return isLink && !token.href.endsWith(text) ? `${text} (${token.href})` : text || (isLink ? token.href : "");
    })
    .join("");
}

const require = createRequire(import.meta.url);
/** Loaded for the first table, since it takes 4 MB. */
let library: typeof import("string-width") | undefined;

/** The columns that text takes in a monospace font, where East Asian characters and emoji take two. */
export function displayWidth(text: string): number {
  library ??= require("string-width") as typeof import("string-width");
  return library.default(text);
}
