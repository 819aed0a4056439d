import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCsv } from "../../tools/lib/js/csv.js";
import { ToolCalls } from "../../tools/lib/js/tool-calls.js";
import { runInWorker } from "../../tools/lib/worker.js";
import runJs from "../../tools/run_js.js";
import { openChannel } from "./support.js";

const run = (code: string) => openChannel({ results: { T3: '{"n":[1,2]}' } }).call(runJs, { code });

test.each([
  ["console.log('a', { b: NaN }, new Map([[1, 2n]])); 6 * 7", 'a {"b":"NaN"} {"1":"2"}\n42'],
  ["const result = await Promise.resolve(2);\nresult + 1", "3"],
  ["if (true) return await Promise.resolve([0]) // done", "[0]"],
  ["async function main() { return JSON.parse(result('T3')).n } main()", "[1,2]"],
  ["try { readFile('a.csv') } catch (error) { error.message }", "This channel has no file a.csv. It has no files yet."],
  ["[typeof fetch, typeof process, typeof require].join()", "undefined,undefined,undefined"],
  [
    `JSON.parse('{"id":1,"id":-9007199254740993,"n":[9007199254740991,0.12345678901234567890]}')`,
    '{"id":"-9007199254740993","n":[9007199254740991,0.12345678901234568]}',
  ],
  [`JSON.parse("[9007199254740993]", (key, value) => key ? BigInt(value) + 1n : value)`, '["9007199254740994"]'],
  [`try { JSON.parse("[9007199254740993") } catch (error) { error.name }`, "SyntaxError"],
  ["let a = 1", expect.stringContaining("printed nothing")],
  ["for (let i = 0; i < 2000; i++) console.log('x'.repeat(999)); 'end'", expect.stringMatching(/stopped at .*\nend$/)],
])("runs %s", async (code, output) => {
  expect(await run(code)).toEqual(output);
});

test.each([
  ["console.log('so far');\nnull.x;", /TypeError.*\nAt line 2: null.x;\nPrinted before that:\nso far/],
  ["1;\nlet = = 2", /SyntaxError.*\nAt line 2/],
  ["await 1;\n\nreturn missing", /ReferenceError.*\nAt line 3/],
  ["1;\nreadFile('a.csv')", /no file a.csv.*\nAt line 2/],
  ["throw 'plain'", /Uncaught "plain"/],
  ["require('fs')", /only standard JavaScript/],
  ["const result = result('T3')", /another name/],
  ["await new Promise(() => {})", /nothing will resolve/],
  ["const f = () => f() + 1; f()", /recursion is too deep/],
  ["const all = []; for (let i = 0; i < 40; i++) all.push(new Uint8Array(1e7))", /memory limit/],
])("explains the failure of %s", async (code, message) => {
  await expect(run(code)).rejects.toThrow(message);
});

test.each([
  ["for (;;) try { for (;;); } catch {}", { timeLimitMs: 200 }, "time limit"],
  ["for (;;) await 1", { timeLimitMs: 200 }, "time limit"],
  ["const all = []; for (;;) all.push({ n: all.length })", {}, "memory limit"],
  ["readFile('large.txt').length", {}, "memory limit"],
])("stops %s at its limit", async (code, limits, message) => {
  const sandbox = new URL("../../tools/lib/js/sandbox.js", import.meta.url);
  const script = { code, timeLimitMs: 20_000, memoryMb: 16, ...limits };
  const options = { signal: new AbortController().signal, timeoutMs: 30_000, answer: async () => "x".repeat(2e7) };
  await expect(runInWorker(sandbox, script, options)).rejects.toThrow(message);
});

test("totals a CSV of 50,000 rows as Excel saves it", async () => {
  const { call, files } = openChannel();
  const rows = Array.from({ length: 50_000 }, (_, index) => `${index};"Müller; ""A""\nGmbH";${index + 1},50`);
  await files.write("sales.csv", Buffer.from(`\uFEFFid;customer;amount\r\n${rows.join("\r\n")}\r\n`, "utf16le"));
  const code = `const rows = parseCsv(readFile(listFiles()[0].path));
    [rows.length, rows[7].customer, rows.reduce((sum, row) => sum + Number(row.amount.replace(",", ".")), 0)]`;
  expect(JSON.parse(await call(runJs, { code }))).toEqual([50_000, 'Müller; "A"\nGmbH', 1_250_050_000]);
});

test("parseCsv reads back any table, whatever its delimiter and line ends", () => {
  const cell = fc.string({ unit: fc.constantFrom("a", "é", ",", ";", "\t", '"', "\n", "\r", " ") });
  const table = fc.array(fc.tuple(cell, cell, cell).filter((row) => row.some(Boolean)));
  const property = fc.property(
    table,
    fc.constantFrom(",", ";", "\t"),
    fc.constantFrom("\n", "\r\n", "\r"),
    (rows, delimiter, end) => {
      const quote = (text: string) =>
        /["\r\n]|^\s|\s$/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
      const text = [["a", "b", "c"], ...rows].map((row) => row.map(quote).join(delimiter)).join(end);
      expect(parseCsv(`\uFEFF${text}`)).toEqual({ columns: ["a", "b", "c"], rows });
    },
  );
  fc.assert(property, { seed: 1 });
});

test("parseCsv loses nothing from an untidy file, and names the line of a broken one", () => {
  expect(parseCsv('sep=;\r\nid; id;\r\n\r\n5" nail; "a;b";;extra\r\n')).toEqual({
    columns: ["id", "id_2", "column_3", "column_4"],
    rows: [['5" nail', "a;b", "", "extra"]],
  });
  expect(parseCsv("1|2", { header: false })).toEqual({ rows: [["1", "2"]] });
  expect(parseCsv("")).toEqual({ columns: [], rows: [] });
  expect(() => parseCsv('a,b\n1,2\n3,"four\n')).toThrow("line 3");
});

test("a script writes a file only if it names writeFile, and a failure still tells of the file", async () => {
  const { call, files } = openChannel();
  await expect(call(runJs, { code: 'globalThis["write" + "File"]("a.txt", "x")' })).rejects.toThrow("not a function");
  expect(await files.list()).toEqual([]);
  const code = 'writeFile("a.csv", "id,note\\n007,=1+1"); throw parseCsv(readFile("a.csv"))';
  await expect(call(runJs, { code })).rejects.toThrow(/"id":"007","note":"=1\+1"[\s\S]*Saved a.csv/);
  expect(await files.readText("a.csv")).toBe('id,note\n"=""007""",\'=1+1');
});

test("time spent waiting for a tool is not the script's, and a failed call names its line", async () => {
  const script = { code: "await tools.slow();\nawait tools.broken()", timeLimitMs: 300, memoryMb: 64 };
  const calls = new ToolCalls((name) => (name === "slow" ? sleep(400, "") : Promise.reject(new Error("It is down."))));
  const running = runInWorker(new URL("../../tools/lib/js/sandbox.js", import.meta.url), script, {
    signal: new AbortController().signal,
    timeoutMs: 30_000,
    answer: async ({ name, argument }) => (name === "startCall" ? calls.start(argument, {}) : calls.next()),
  });
  await expect(running).rejects.toThrow("broken: It is down.\nAt line 2");
});
