import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { describeTable, readTables, tableInText, tableName } from "../../../src/features/data/tables/index.js";

const LIMITS = { unpackedBytes: 2 ** 20, entries: 100 };
const fixture = (name) => readFileSync(new URL(`../../fixtures/tables/${name}`, import.meta.url));

const plain = (table) => ({
  sheet: table.sheet,
  columns: table.columns.map(({ name, type }) => `${name} ${type}`).join(", "),
  rows: [...table.rows],
  remarks: table.remarks.join("\n"),
});

async function read(name, content = fixture(name), limits = LIMITS) {
  const tables = await readTables(name, { bytes: Buffer.from(content), text: () => String(content) }, limits);
  for (const table of tables) expect([...table.rows]).toHaveLength(table.rowCount);
  return tables.map(plain);
}

const csv = async (text) => (await read("a.csv", text))[0];

async function column(values, separator = ",") {
  const lines = values.map((value) => `x${separator}"${value}"`);
  const { columns, rows, remarks } = await csv([`key${separator}value`, ...lines].join("\n"));
  return { type: columns.split(" ").at(-1), values: rows.map((row) => row[1]), remarks };
}

describe("a CSV", () => {
  test.each([
    ["semicolons and decimal commas", "sku;price\nA;1.200,5\nB;2\n"],
    ["tabs, a BOM and mixed line ends", "\uFEFFsku\tprice\r\nA\t1200.5\rB\t2\n"],
    ["a sep line", "sep=:\r\nsku:price\r\nA:1200.5\r\nB:2"],
    ["spaces before quotes", '"sku", "price"\n"A", "1,200.5"\n"B", "2"'],
    ["a code fence", "```csv\nsku,price\nA,1200.5\nB,2\n```\n"],
    ["a title", "Prices, March\n\nsku;price\nA;1200,5\nB;2\n"],
    ["a padded title and margins", ",Prices,,\n,,,\n,sku,price,\n,A,1200.5,\n,,,\n,B,2,\n"],
    ["a row of units", "sku,price\n,€\nA,1200.5\nB,2\n"],
    ["a row of units with a dash", "sku,price\n-,(net)\nA,1200.5\nB,2\n"],
    ["a repeated header", "sku,price\nA,1200.5\nsku,price\nB,2\n"],
    ["a total and a note", "sku,price\nA,1200.5\nB,2\nTotal,1202.5\nSource: the shop\n"],
    ["a rounded total", "sku,price\nA,1200.5\nB,2\n\nSumme:,1203\n"],
    ["a total with no label", "sku,price\nA,1200.5\nB,2\n,1202.5\n"],
    ["a total on top", "sku,price\nTotal,1202.5\nA,1200.5\nB,2\n"],
    ["subtotals", "sku,price\nA,1200.5\nA Total,1200.5\nB,2\nB Total,2\nGrand Total,1202.5\n"],
  ])("with %s reads like a clean one", async (_what, text) => {
    expect(await csv(text)).toMatchObject({
      columns: "sku text, price real",
      rows: [
        ["A", 1200.5],
        ["B", 2],
      ],
    });
  });

  test.each([
    [
      "id,ID,,x\n1,2,3,4,5\n6\n",
      "id integer, ID_2 integer, column_3 integer, x integer, column_5 integer",
      2,
      "too few names",
    ],
    [",total\nA,1\nB,2\n", "column_1 text, total integer", 2, ""],
    ["Report\nregion,2025,2026\nEU,1,2\n", "region text, 2025 integer, 2026 integer", 1, '"Report"'],
    ["Account,123\nday,who,usd\n2026-01-01,a,1\n2026-01-02,b,2", "day date, who text, usd integer", 2, "Account 123"],
    ["A,1\nB,2\n", "column_1 text, column_2 integer", 2, "not a header"],
    ["firm,usd\nShell,5\nTotal,7\nBP,1\n", "firm text, usd integer", 3, "Kept 1 row"],
    ["day,usd\n2026-01-01,5\nTotal,5\n", "day date, usd integer", 1, "Left out 1 row of totals"],
    ["name\nAna\n\nBen\n", "name text", 2, ""],
    ["usd\n1,5\n2,25\n", "usd real", 2, ""],
    ["name\nSmith, Ana\nBen\nLi\n", "name text", 3, ""],
    ["app,version\na,1.10\nb,1.9\n", "app text, version text", 2, ""],
    ["a,b\n", "a text, b text", 0, ""],
  ])("%j has the columns %s", async (text, columns, rowCount, remark) => {
    const table = await csv(text);
    expect(table).toMatchObject({ columns, remarks: expect.stringContaining(remark) });
    expect(table.rows).toHaveLength(rowCount);
  });

  test("with a stray quote is refused by its line", async () => {
    await expect(csv('a,b\n1,2\n"three,4\n5,6\n')).rejects.toThrow("line 3");
  });

  test("is typed by all its rows, and not by the first", async () => {
    const table = await csv(`n,code\n${"1,2\n".repeat(2500)}1.5,02\n`);
    expect(table.columns).toBe("n real, code text");
    expect([table.rows[0], table.rows[2500]]).toEqual([
      [1, "2"],
      [1.5, "02"],
    ]);
  });
});

describe("a column", () => {
  test.each([
    [["1,234", "1,234,567", "12,34,567"], "integer", [1234, 1234567, 1234567]],
    [["1,234", "0,5"], "real", [1.234, 0.5]],
    [["1\u202F234,50 €", "−2 €", "3,00- €"], "real", [1234.5, -2, -3]],
    [["$1,234", "($20)", "-$3", "$ -"], "integer", [1234, -20, -3, null]],
    [["CHF 1'234.50", "１２", "1.5E+3"], "real", [1234.5, 12, 1500]],
    [["12%", "0.5 %"], "real", [12, 0.5]],
    [["1", "N/A", "#DIV/0!", "", "2", "pending"], "integer", [1, null, null, null, 2, "pending"]],
    [["TRUE", "false"], "boolean", [true, false]],
    [["01/02/2026", "13/02/2026"], "date", ["2026-02-01", "2026-02-13"]],
    [["1/2/26 1:05 PM", "2/13/26 12:00 AM"], "date", ["2026-01-02 13:05:00", "2026-02-13 00:00:00"]],
    [["01.02.2026", "5-Mar-26", "March 6, 2026"], "date", ["2026-02-01", "2026-03-05", "2026-03-06"]],
    [["2026/3/1 02:10:00 +0530"], "date", ["2026-03-01 02:10:00+05:30"]],
  ])("of %j is %s", async (texts, type, values) => expect(await column(texts)).toMatchObject({ type, values }));

  test.each([
    [["007", "12"], ""],
    [["1234567890123456789", "1"], ""],
    [["+4915112345678"], ""],
    [["192.168.100.200"], ""],
    [["1.2.10", "1.3.11"], ""],
    [["NA", "EU", "-"], ""],
    [["31/02/2026"], ""],
    [["1,234", "12"], '"1,234" may be 1234 or 1.234'],
    [["01/02/2026"], "may be 2026-02-01 or 2026-01-02"],
    [["$5", "€6"], "mixes $ and €"],
    [["1.5", "2.5", "3,5"], '"3,5" is not a number'],
  ])("of %j stays text", async (values, remark) => {
    expect(await column(values)).toEqual({ type: "text", values, remarks: expect.stringContaining(remark) });
  });

  test("of 1.234 has a decimal point between commas, but is not guessed between semicolons", async () => {
    const remarks = expect.stringContaining("ambiguous");
    expect(await column(["1.234"])).toEqual({ type: "real", values: [1.234], remarks });
    expect(await column(["1.234"], ";")).toEqual({ type: "text", values: ["1.234"], remarks });
  });

  test("that could be read two ways is settled by another", async () => {
    const { rows, remarks } = await csv("units;price;from;to\n1.234;2,5;01/02/2026;28/02/2026");
    expect([rows, remarks]).toEqual([[[1234, 2.5, "2026-02-01", "2026-02-28"]], ""]);
  });
});

test("a column of dates that holds Excel's day numbers is named", async () => {
  const { remarks } = await csv("order_date,amount\n46095,46095\n46100,46100");
  expect(remarks).toMatch(/^Column "order_date" may hold Excel's day numbers.*$/);
});

test("JSON keeps large ids, nested values and keys that only some rows have", async () => {
  const rows = ['{"id":1234567890123456789,"tags":["NaN"]}', '{"id":2,"ms":1.5}', '{"id":3,"ms":NaN}'];
  const expected = {
    columns: "id text, tags text, ms real",
    rows: [
      ["1234567890123456789", '["NaN"]', null],
      ["2", null, 1.5],
      ["3", null, null],
    ],
  };
  expect(await read("a.json", `{"data":{"items":[${rows}]},"next":null}`)).toMatchObject([expected]);
  expect(await read("a.jsonl", `${rows.join("\r\n")}\n{"id":`)).toMatchObject([
    { ...expected, remarks: expect.stringContaining("Left out 1 line") },
  ]);
  expect(await read("a.json", '{"name":"app","ports":[80]}')).toEqual([]);
  await expect(read("a.json", '[{"id":1},')).rejects.toThrow("not valid JSON");
});

test("a workbook gives each sheet, with dates as dates and formulas as values", async () => {
  expect(await read("report.xlsx")).toEqual([
    {
      columns: "Order text, Day date, Units integer, Amount real, Paid boolean",
      rows: [
        ["007", "2026-03-01", 3, 3.375, false],
        ["012", "2026-03-02", 5, 5.625, true],
      ],
      remarks: expect.stringMatching(/Sales in March.*Total 9/s),
    },
    {
      sheet: "On call",
      columns: "Paged date, Starts text, Lasts text, Ratio text",
      rows: [["2026-03-01 02:10:00", "09:30:00", "36:00:00", null]],
      remarks: expect.stringContaining("errors"),
    },
  ]);
  expect(await read("uncalculated.xlsx")).toMatchObject([
    { rows: [["1234567890123456789", "2026-03-01", null]], remarks: expect.stringContaining("no value") },
  ]);
});

test("Parquet keeps its declared types", async () => {
  expect(await read("events.parquet")).toMatchObject([
    {
      columns: "id text, code text, count integer, price real, day date, at date, ok boolean, tags text",
      rows: [
        ["1234567890123456789", "12", 1, 19.99, "2026-03-01", "2026-03-01 02:10:00", true, '["a","b"]'],
        ["2", null, 2, 0.07, null, "2026-03-02 04:05:06", false, "[]"],
      ],
    },
  ]);
});

test.each(["report.xlsx", "events.parquet"])("%s is refused when too large or cut short", async (name) => {
  await expect(read(name, fixture(name), { ...LIMITS, unpackedBytes: 100 })).rejects.toThrow("limit of 100 B");
  await expect(read(name, fixture(name).subarray(0, 900))).rejects.toMatchObject({ name: "UserError" });
});

test.each([
  ["Owners.xlsx", undefined, "owners"],
  ["Owners.xlsx", "On call", "owners_on_call"],
  ["exports/costs.csv.gz", undefined, "costs"],
  ["2026 Umsätze (1).csv", undefined, "t_2026_umsätze_1"],
  ["売上.csv", undefined, "売上"],
])("%s, sheet %s, is the table %s", (path, sheet, name) => expect(tableName(path, sheet)).toBe(name));

test.each([
  '[{"host":"a|b","ms":5}]',
  '```json\n{"rows":[{"host":"a|b","ms":5}]}\n```',
  "host,ms\na|b,5",
  "host\tms\na|b\t5",
  "Slowest:\n\n| host | ms |\n|---|--:|\n| a\\|b | **5** |\n\n1 row.",
])("the result %j is a table", (text) => {
  expect(plain(tableInText(text))).toMatchObject({ columns: "host text, ms integer", rows: [["a|b", 5]] });
});

test.each(["", "Done, thanks.", "Hello, Ana.\nAll is well.", "[INFO] up", '{"ok":true}', "[1,2]"])(
  "the result %j is no table",
  (text) => expect(tableInText(text)).toBeUndefined(),
);

test("a description has the columns, the remarks and five rows", () => {
  expect(describeTable(tableInText(`sku,unit price\n${"A,$5\n".repeat(1200)}`), "prices")).toBe(
    `Table prices: 1,200 rows.
Columns: sku text, "unit price" integer
Column "unit price" is in $.
First rows:${'\n["A",5]'.repeat(5)}`,
  );
});
