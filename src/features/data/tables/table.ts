/** A date is ISO text. So is an integer that a number would round. */
export type Cell = string | number | boolean | null;

export interface TableColumn {
  name: string;
  type: "integer" | "real" | "text" | "date" | "boolean";
}

export interface Table {
  /** Set for each sheet of a workbook but the first, which goes by the file's name alone. */
  sheet?: string;
  columns: TableColumn[];
  rowCount: number;
  /** Can be read more than once. A column of numbers or dates may hold a few words, which a remark names. */
  rows: Iterable<Cell[]>;
  /** What was left out, converted or ambiguous, in sentences for the model. */
  remarks: string[];
}
