import { existsSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { unzip } from "../../../src/features/data/archives.js";
import { escapeCells } from "../../../src/features/data/csv-text.js";
import { runQuery } from "../../../src/features/data/sql/query.js";
import { readSources } from "../../../src/features/data/sql/sources.js";
import { hasSeveralStatements, tablesNamed } from "../../../src/features/data/sql/syntax.js";
import { openChannel } from "../../tools/support.js";

const LIMITS = { unpackedBytes: 2 ** 20, entries: 100, resultBytes: 2 ** 16, memoryMb: 16 };
const SECRET = "a-long-secret-of-the-bot";
const fixture = (name) => readFileSync(new URL(`../../fixtures/tables/${name}`, import.meta.url));
const numbers = (last) => `with recursive n(i) as (select 1 union all select i + 1 from n where i < ${last})`;

const FILES = {
  "Report.xlsx": fixture("report.xlsx"),
  "events.parquet": fixture("events.parquet"),
  "Kunden.csv.gz": gzipSync("Kunden;;\n\nOrder;Name;Limit\n007;Müller;1.200,50\n;;\n012;Meier;0,25\nSumme;;1.200,75\n"),
  "log.jsonl": '{"user":{"id":7}}\n{"user":{"id":8}}\n',
  "keys.tsv.gz": gzipSync(`name\tkey\nbot\t${SECRET}\n`),
  "many.csv": `n,twice\n${Array.from({ length: 250 }, (_, n) => `${n},${2 * n}`).join("\n")}`,
  "days.csv": "day,n\n01/02/2026,1\n03/04/2026,2\n",
  "eu/costs.csv": "item,usd\na,1\n",
  "us/costs.csv": "item,usd\na,2\n",
};

/** Runs a query as the tool does, but in this thread. */
async function sql(query, { files = FILES, results = {}, saveAs = undefined, secrets = [SECRET] } = {}) {
  const { sources, paths } = await readSources(tablesNamed(query), {
    files: {
      list: async () => Object.keys(files).map((path) => ({ path })),
      read: async (path) => Buffer.from(files[path]),
    },
    thread: { calls: () => Object.keys(results), result: async (label) => results[label] },
  });
  const known = { paths, labels: Object.keys(results) };
  const { text, file } = await runQuery({ query, sources, known, saveAs, secrets, limits: LIMITS });
  return { ...JSON.parse(text), text, file };
}

test.each([
  [
    'select name, amount, "limit" from report join kunden using ("order")',
    [
      ["Müller", 3.375, 1200.5],
      ["Meier", 5.625, 0.25],
    ],
  ],
  ['select sum("limit") from Kunden t1', [[1200.75]]],
  ["select date(paged, '+1 day') from report_on_call", [["2026-03-02"]]],
  ['select starts from "Report.xlsx:On call"', [["09:30:00"]]],
  ["select sum(price), min(id), sum(ok) from events", [[20.06, "1234567890123456789", 1]]],
  ["select sum(user ->> 'id') from log", [[15]]],
  ['select a.usd + b.usd from "eu/costs.csv" a, "us/costs.csv" b', [[3]]],
  ["with costs as (select 5 n) select n from costs -- from nothing", [[5]]],
  ["select count(*) from (select * from days) where n in (select count from events)", [[2]]],
  ["select count(*) from days natural join (select 2 n)", [[1]]],
  ["select count(*), sum(N * 2) from days where (day, 1) in days", [[1, 2]]],
  ['select c.*, 1 from "eu/costs.csv" c', [["a", 1, 1]]],
  ["select count(*) from log", [[2]]],
  ["select count(*), sum(n), sum(twice) from many", [[250, 31_125, 62_250]]],
  ["select 0.1 + 0.2, 7 / 2;", [[0.3, 3]]],
])("answers %s", async (query, rows) => {
  expect((await sql(query)).rows).toEqual(rows);
});

test.each([
  ["select * from orders", /no such table: orders.*report \(Report.xlsx\).*kunden/],
  ["select * from report_oncall", /report, report_on_call/],
  ["select * from sqlite_master", /The tables are: report/],
  ['select sum("amont") from report', /no such column: amont.*report has: Order, Day/],
  ["select * from costs", /More than one.*"eu\/costs.csv" or "us\/costs.csv"/],
  ["delete from days", /Only a SELECT/],
  ["delete from days returning *", /readonly/],
  ["select readfile('package.json')", /no such function/],
  ["select length(randomblob(50e6))", /out of memory/],
  [`${numbers(1e5)} select zeroblob(1000) || i from n order by random()`, /out of memory/],
])("refuses %s", async (query, message) => {
  await expect(sql(query)).rejects.toThrow(message);
});

test("a query writes nothing to the host's disk", async () => {
  const path = join(tmpdir(), `thinkthread-sql-${process.pid}.db`);
  await expect(sql(`vacuum into '${path}'`)).rejects.toThrow("Only a SELECT");
  await expect(sql(`attach '${path}' as other`)).rejects.toThrow("Only a SELECT");
  expect(existsSync(path)).toBe(false);
  expect(["select ';'; -- end", "select 1; select 2"].map(hasSeveralStatements)).toEqual([false, true]);
});

test("a channel's query finds only that channel's files", async () => {
  const [ours, theirs] = [openChannel(), openChannel()];
  await theirs.files.write("salaries.csv", "name,usd\nana,1\n");
  expect(await readSources(["salaries", "../salaries.csv"], ours.context)).toEqual({ sources: [], paths: [] });
});

test("a result names what is ambiguous or left out", async () => {
  expect((await sql("select * from days, kunden")).remarks.join("\n")).toMatch(
    /days: .*may be 2026-02-01 or 2026-01-02[\s\S]*kunden: Left out 1 row of totals/,
  );
});

test("a secret in a packed file is masked before a query can take it apart", async () => {
  expect((await sql("select instr(key, 'long-secret') from keys")).rows).toEqual([[0]]);
  const { file } = await sql(`select 'bot' name, '${SECRET}' key`, { saveAs: "a.xlsx", secrets: [] });
  const query = "select instr(key, 'long-secret') from a";
  expect((await sql(query, { files: { "a.xlsx": file }, secrets: [] })).rows).toEqual([[3]]);
  expect((await sql(query, { files: { "a.xlsx": file } })).rows).toEqual([[0]]);
});

describe("an earlier result", () => {
  test.each(['[{"a":"x","n":1},{"a":"y","n":2}]', "a,n\nx,1\ny,2", "So:\n\n| a | n |\n|--|--|\n| x | 1 |\n| y | 2 |"])(
    "is a table if it holds %j",
    async (T3) => {
      expect((await sql("select sum(n) from t3", { results: { T3 } })).rows).toEqual([[3]]);
    },
  );

  test("of a query keeps its values and types", async () => {
    const { text: T1 } = await sql("select '007' id, 7.0 real, 7 whole, 9007199254740993 big");
    const { text } = await sql("select id, real / 2, whole / 2, big + 2 from T1", { results: { T1 } });
    expect(text).toContain('["007",3.5,3,9007199254740995]');
  });

  test("is refused if it is no table, or only a part of one", async () => {
    const results = { T1: "All is well.", T2: (await sql(`${numbers(2e4)} select i from n`)).text };
    await expect(sql("select * from T1", { results })).rejects.toThrow("T1 is not a table");
    await expect(sql("select count(*) from T2", { results })).rejects.toThrow("T2 holds only its first");
  });
});

describe("a saved file", () => {
  const TEXTS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "＝1+1", "'=x", "007", "12345678901234567890", 'a;"b"\nü'];
  const query = `select column1 as "=text", -1.5 as n from (values ${TEXTS.map((text) => `('${text.replace("'", "''")}')`)})`;

  test.each(["out.csv", "out.xlsx"])("%s reads back as it was", async (saveAs) => {
    const { file } = await sql(query, { saveAs });
    expect(await sql("select * from out", { files: { [saveAs]: file } })).toMatchObject({
      columns: ["=text", "n"],
      rows: TEXTS.map((text) => [text, -1.5]),
    });
  });

  test("keeps text from running as a formula, and numbers as numbers", async () => {
    const rows = parse(Buffer.from((await sql(query, { saveAs: "out.csv" })).file), { bom: true });
    expect(rows.map(([text]) => text)).toEqual([
      ...["=text", ...TEXTS.slice(0, 6)].map((text) => `'${text}`),
      '="007"',
      '="12345678901234567890"',
      'a;"b"\nü',
    ]);
    expect(rows[1][1]).toBe("-1.5");
    const parts = await unzip((await sql(query, { saveAs: "out.xlsx" })).file, LIMITS);
    const sheet = String(Buffer.from(parts.find(({ name }) => name.endsWith("sheet1.xml")).bytes));
    expect(sheet).toContain("<v>-1.5</v>");
    expect(sheet).not.toMatch(/<f[ >]/);
  });

  test("holds every row, while the model gets a sample", async () => {
    const { file, rows, rowCount } = await sql(`${numbers(2e4)} select i from n`, { saveAs: "all.csv" });
    expect([rows.length, rowCount, parse(Buffer.from(file)).at(-1)]).toEqual([5, 20_000, ["20000"]]);
  });
});

test.each([
  ["a,b\n=1+1,-5\n", "a,b\n'=1+1,-5\n"],
  ['a;b\r\n"@x;y";-1,5\r\n007;-\r\n', 'a;b\r\n"\'@x;y";-1,5\r\n"=""007""";-\r\n'],
  ['a,b\n\'=1+1,"x,=y"\n', 'a,b\n\'=1+1,"x,=y"\n'],
])("the CSV text %j is written as %j", (text, escaped) => {
  expect(escapeCells(text, ",")).toBe(escaped);
});
