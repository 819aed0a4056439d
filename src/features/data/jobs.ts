// What `helpers.ts` runs in a worker thread.
import { tableInResult } from "./sql/result.js";

export { escapeCells } from "./csv-text.js";

export function rowsInResult(label: string, text: string) {
  const { columns, rows, remarks } = tableInResult(label, text);
  return { columns: columns.map(({ name }) => name), rows: [...rows], remarks };
}
