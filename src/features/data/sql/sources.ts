// Which file or result a table's name means.
import type { ToolContext } from "../../../domain/tool.js";
import { isTableFile, tableName } from "../tables/index.js";

export type Source = { path: string; bytes: Uint8Array } | { label: string; text: string };

const folded = (text: string) => text.normalize().toLowerCase();

/** Whether the name means this file, or this sheet of it: as `owners_on_call`, or in full as "Owners.xlsx:On call". */
export const isNameOf = (name: string, path: string, sheet?: string) =>
  [tableName(path, sheet), folded(fullName(path, sheet))].includes(folded(name));

export const fullName = (path: string, sheet?: string) => (sheet === undefined ? path : `${path}:${sheet}`);

export const isWorkbook = (path: string) => /\.xls[xm](\.gz)?$/i.test(path);

/** A workbook's sheets are known only once it is open. */
const mayHold = (path: string, name: string) =>
  isNameOf(name, path) ||
  (isWorkbook(path) && [`${tableName(path)}_`, `${folded(path)}:`].some((start) => folded(name).startsWith(start)));

/** Reads only what these names may mean. `paths` are all of the channel's files that can hold tables. */
export async function readSources(names: string[], { files, thread }: Pick<ToolContext, "files" | "thread">) {
  const all = (await files.list()).map(({ path }) => path);
  const paths = all.filter(isTableFile);
  const sources: Source[] = [];
  for (const label of names.map((name) => name.toUpperCase()).filter((name) => thread.calls().includes(name)))
    sources.push({ label, text: await thread.result(label) });
  // In full, a name can also mean a file with another extension, such as "export.txt".
  const wanted = (path: string) => names.some((name) => (isTableFile(path) ? mayHold(path, name) : name === path));
  for (const path of all.filter(wanted)) sources.push({ path, bytes: await files.read(path) });
  return { sources, paths };
}
