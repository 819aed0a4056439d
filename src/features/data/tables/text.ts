import { createRequire } from "node:module";
import { UserError } from "../../../util/errors.js";
import { SheetBuilder } from "./build.js";
import { findSeparator, readCsv, unfenced } from "./csv.js";
import { readJson } from "./json.js";
import type { Table } from "./table.js";

const require = createRequire(import.meta.url);

const MARKDOWN_RULE = /^(?=.*\|)[ |:]*-[- |:]*\r?$/m;

/** The table in a tool's result: JSON, JSON Lines, a Markdown table, or CSV with the same width in each row. */
export function tableInText(result: string): Table | undefined {
  const text = unfenced(result.trim()).trim();
  try {
    if (MARKDOWN_RULE.test(text)) return readMarkdown(text);
    if (/^[[{]/.test(text)) return readJson(text);
    const table = findSeparator(text)?.isEven ? readCsv(text) : undefined;
    return table?.rowCount ? table : undefined;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

function readMarkdown(text: string): Table | undefined {
  const { Lexer }: typeof import("marked") = require("marked");
  // Only blocks are read, since inline Markdown would take the stars out of 20*30*40.
  const [first, second] = new Lexer().blockTokens(text.replaceAll("\r", "")).filter(({ type }) => type === "table");
  if (!first) return undefined;
  const { header, rows } = first as import("marked").Tokens.Table;
  const builder = new SheetBuilder();
  for (const row of [header, ...rows]) builder.add(row.map((cell) => cell.text.replace(/^(\*\*|`)(.+)\1$/, "$2")));
  const table = builder.finish();
  if (second) table?.remarks.unshift("This is the first of several tables in the result.");
  return table;
}
