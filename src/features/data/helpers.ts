// The public functions with which a tool file reads a result as a table, and writes a CSV file.
import type { ToolContext } from "../../domain/tool.js";
import { offThread } from "../../util/off-thread.js";
import type * as Jobs from "./jobs.js";

const jobs = (signal?: AbortSignal) => offThread<typeof Jobs>(new URL("./jobs.js", import.meta.url), { signal });

/** The table in an earlier result, such as "T3". Throws if it holds none, or only a part of one. */
export async function resultTable(label: string, { thread, signal }: Pick<ToolContext, "thread" | "signal">) {
  return jobs(signal)("rowsInResult", label, await thread.result(label));
}

/**
 * The text to write at a path. In a .csv or .tsv file, formulas and ids are escaped so that a spreadsheet shows them as
 * text, unless they were in the file `before`. Any other file's text is returned as it is.
 */
export async function escapeIfCsv(path: string, text: string, before?: string): Promise<string> {
  const format = /\.([ct])sv\s*$/i.exec(path)?.[1]?.toLowerCase();
  // Most files have nothing to escape, and need no thread.
  if (!format || !/(^|[\s",;|])([=+\-@＝＋－＠]|0\d|\d{16}|\d+e\d)/i.test(text)) return text;
  return jobs()("escapeCells", text, format === "t" ? "\t" : ",", before);
}
