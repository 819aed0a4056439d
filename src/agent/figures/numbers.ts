// Reads the numbers in a result, and the totals that a reader could take from it. Signs are ignored, because "down 12"
// reports -12.

export interface Numbers {
  /** Those that are written in it, in every way that they can be read. */
  written: number[];
  /** How many different ones a reader would see. */
  count: number;
  /** Sums and averages of its columns, its rows, and the rows that share a value. */
  totals: number[];
  /** How many rows or items its longest list has. */
  rows: number;
  /** As `rows`, also counting an object's keys and a line's commas. */
  items: number;
  hasTimes: boolean;
  /** Whether it states a percentage or a fraction. */
  hasShares: boolean;
}

const TIME = /(?<!\d)(?:\d{4}-\d\d-(\d\d)|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?!\d))/g;
const OTHER_TIME = /\b1\d{9}(?:\d{3})?\b|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\w* +\d|\d\/\d\d?\/\d\d/;
const SHARE = /%|percent|pct|(?<![\d.])0[.,]\d/i;
const PLAIN = /(?:\d+(?:\.\d+)?|(?<![\w.])\.\d+)(?:e[+-]?\d{1,3}(?!\w))?/gi;
/** "1,842" may be one number or two cells, so every way to read it counts. */
const GROUPED = /(?<!\d)\d{1,3}(?:(?:,\d\d){0,3}[,'’_ \u00a0\u202f]\d{3}(?!\d)){1,6}(?:\.\d+)?/g;
const EUROPEAN = /(?<![\d.,])(?:\d{1,3}(?:[. \u00a0\u202f]\d{3}){1,6}(?:,\d+)?|\d+,\d+)(?![\d.,]?\d)/g;
const SCALED = /(?<![\d.,])(\d[\d,]{0,20}(?:\.\d+)?) ?(k|thousand|m|million|b|bn|billion)\b/gi;
const SCALES: Record<string, number> = { k: 1e3, t: 1e3, m: 1e6, b: 1e9 };
/** As in "1h23m" and "2 min 5 s". */
const DURATION =
  /(?<![\d.])(?:\d{1,6}(?:\.\d+)? ?(?:d(?:ays?)?|h(?:ours?)?|m(?:in(?:utes?)?)?|s(?:ec(?:onds?)?)?)(?![a-z]),? ?){2,4}/g;
const SECONDS: Record<string, number> = { d: 86_400, h: 3600, m: 60, s: 1 };
/** In a longer table nobody adds up groups of rows by eye, and so many totals would match any figure. */
const FEW_ROWS = 100;
const FEW_COLUMNS = 30;

export function numbersIn(text: string): Numbers {
  const tables = new Tables();
  const prose = tables.read(text);
  const written = new Set(tables.numbers);
  // Of a date only the day is kept, for an answer that writes it in a language whose months are not known here.
  const timeless = prose.replace(TIME, (_, day = "") => `;${day};`);
  for (const [digits] of timeless.matchAll(PLAIN)) written.add(Number(digits));
  for (const [digits] of timeless.matchAll(GROUPED)) written.add(Number(digits.replace(/[^\d.]/g, "")));
  for (const [digits] of timeless.matchAll(EUROPEAN))
    written.add(Number(digits.replace(/[^\d,]/g, "").replace(",", ".")));
  for (const [, digits = "", suffix = ""] of timeless.matchAll(SCALED))
    written.add(Number(digits.replaceAll(",", "")) * (SCALES[suffix.charAt(0).toLowerCase()] ?? 1));
  for (const [duration] of timeless.matchAll(DURATION)) {
    const parts = [...duration.matchAll(/([\d.]+) ?([dhms])/g)];
    written.add(sum(parts.map(([, amount, unit = ""]) => Number(amount) * (SECONDS[unit] ?? 0))));
  }
  const { rows, items } = tables;
  const hasTimes = timeless !== prose || OTHER_TIME.test(text);
  const count = tables.numbers.size + new Set(timeless.match(/\d+(?:,\d{3})*(?:\.\d+)?/g)).size;
  return { written: [...written], count, totals: tables.totals(), rows, items, hasTimes, hasShares: SHARE.test(text) };
}

export const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** Finds the lists and tables in JSON, or in lines of text. */
class Tables {
  /** JSON's own numbers, which need no guessing. */
  readonly numbers = new Set<number>();
  rows = 0;
  items = 0;
  readonly #series = new Map<string, number[]>();
  readonly #lengths = new Map<string, number>();
  readonly #strings: string[] = [];

  /** Returns the text that is still to be searched for numbers. */
  read(text: string): string {
    this.#walk(text, "");
    return this.#strings.join("\n");
  }

  totals(): number[] {
    const totals = [...this.#series].flatMap(([name, series]) => {
      if (series.length < 2) return [];
      const total = sum(series);
      if (name.startsWith("row")) return total;
      // These are for "the top three" and "the last seven days".
      const isShort = name.startsWith("column") && series.length <= FEW_ROWS;
      const heads = isShort ? series.slice(0, 10).map((_, at) => sum(series.slice(0, at + 1))) : [];
      const tails = isShort ? series.slice(0, 10).map((_, at) => sum(series.slice(-at - 1))) : [];
      return [total, total / series.length, ...heads, ...tails];
    });
    return totals.map(Math.abs);
  }

  #walk(value: unknown, path: string): void {
    if (typeof value === "number") this.numbers.add(Math.abs(value));
    else if (typeof value === "string") this.#readText(value, path);
    else if (Array.isArray(value)) {
      this.#addTable(value, path);
      for (const item of value) this.#walk(item, `${path}[]`);
    } else if (value && typeof value === "object") {
      const entries = Object.entries(value);
      this.items = Math.max(this.items, entries.length);
      // An object that is not a list's item may itself be a table, with a key for each row.
      if (!path.endsWith("[]")) this.#addColumns(Object.values(value), path, "row");
      for (const [key, item] of entries) {
        if (/\d/.test(key)) this.#strings.push(key);
        this.#walk(item, `${path}.${key}`);
      }
    }
  }

  #readText(text: string, path: string): void {
    if (/^\s*[[{]/.test(text)) {
      const parsed = parseJson(text) ?? parseJson(`[${text.trim().replaceAll("\n", ",")}]`);
      if (parsed) return this.#walk(parsed, path);
    }
    this.#strings.push(text);
    const lines = text.split("\n").filter((line) => line.trim());
    for (const line of lines) this.items = Math.max(this.items, line.split(/[,;] |,(?=\D)/).length);
    if (lines.length > 1) this.#addTable(lines.map(cellsOf), path);
    else if (!path) this.#addColumns([cellsOf(text)], path, "row");
  }

  #addTable(rows: unknown[], path: string): void {
    this.#lengths.set(path, (this.#lengths.get(path) ?? 0) + rows.length);
    this.rows = Math.max(this.rows, this.#lengths.get(path) ?? 0);
    this.items = Math.max(this.items, this.rows);
    this.#addColumns(rows, path, "column");
  }

  /** `loose` says what the values that are not rows themselves make up. */
  #addColumns(rows: unknown[], path: string, loose: "row" | "column"): void {
    for (const [index, row] of rows.entries()) {
      if (!row || typeof row !== "object") {
        this.#add(`${loose} ${path}`, row);
        continue;
      }
      const cells = Object.entries(row);
      const isSmall = rows.length <= FEW_ROWS && cells.length <= FEW_COLUMNS;
      const groups = isSmall ? cells.filter(([, cell]) => /^(?:string|boolean)$/.test(typeof cell)) : [];
      for (const [column, cell] of cells) {
        if (!this.#add(`column ${path}.${column}`, cell) || !isSmall) continue;
        this.#add(`row ${path}.${index}`, cell);
        for (const [key, shared] of groups)
          if (numberOf(shared) === undefined) this.#add(`group ${path}.${column} ${key}=${shared}`, cell);
      }
    }
  }

  #add(name: string, cell: unknown): boolean {
    const number = numberOf(cell);
    if (number !== undefined && !this.#series.get(name)?.push(number)) this.#series.set(name, [number]);
    return number !== undefined;
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A comma between digits separates cells only in a line that has no spaces to do so. */
function cellsOf(line: string): string[] {
  if (/[\t|]/.test(line)) return line.split(/[\t|]/);
  if (/^[^;]*(?:;[^; ][^;]*)+$/.test(line)) return line.split(";").map(withDecimalPoint);
  const isCsv = /[^\d\s],\S|,[^\d\s]|^\S+$/.test(line);
  return isCsv
    ? (line.match(/"[^"]*"|[^,]+/g) ?? [])
    : line
        .trim()
        .split(/[\s=]+/)
        .reverse();
}

/** Spreadsheets separate cells with semicolons where 1.204,50 is how a number is written. */
const withDecimalPoint = (cell: string) =>
  /^-?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d+)?$/.test(cell.trim()) ? cell.replaceAll(".", "").replace(",", ".") : cell;

function numberOf(cell: unknown): number | undefined {
  if (typeof cell !== "string") return typeof cell === "number" ? cell : undefined;
  const digits = /^"?[$€£]?(-?\d[\d,]{0,20}(?:\.\d+)?) ?[a-z%]{0,3}[",.;]?$/i.exec(cell.trim())?.[1];
  return digits ? Number(digits.replaceAll(",", "")) : undefined;
}
