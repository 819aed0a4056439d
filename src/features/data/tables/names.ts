import { oneLine } from "../../../util/text.js";
import type { Cell } from "./table.js";

const NAME_LENGTH = 120;

/** The name in SQL: `Owners.xlsx` is `owners`, and its sheet "On call" is `owners_on_call`. */
export function tableName(path: string, sheet?: string): string {
  const stem = path.replace(/^.*[\\/]/, "").replace(/(\.[a-z]+)?(\.gz)?$/i, "");
  const words = `${stem} ${sheet ?? ""}`
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  const name = words?.join("_") ?? "data";
  // SQL takes no bare name that starts with a digit, and SQLite keeps a prefix for itself.
  return /^(\d|sqlite_)/.test(name) ? `t_${name}` : name;
}

/** A name for each column. No two are the same, even in SQL, which ignores case. */
export function columnNames(header: Cell[], width: number): string[] {
  const taken = new Set<string>();
  return Array.from({ length: width }, (_, index) => {
    const name = oneLine(String(header[index] ?? "").normalize("NFC"), NAME_LENGTH) || `column_${index + 1}`;
    let unique = name;
    for (let copy = 2; taken.has(unique.toLowerCase()); copy++) unique = `${name}_${copy}`;
    taken.add(unique.toLowerCase());
    return unique;
  });
}

/** A value from the file, as a remark shows it. */
export const quoted = (value: Cell) => JSON.stringify(oneLine(String(value), 80));
