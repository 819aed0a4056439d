import { imageSize } from "image-size";
import { resultTable } from "thinkthread";
import { parse, View } from "vega";
import { compile } from "vega-lite";
import { expect, test } from "vitest";
import chart from "../../tools/chart.js";
import { type ChartInput, toChart } from "../../tools/lib/chart/data.js";
import { toSpec } from "../../tools/lib/chart/spec.js";
import { withTable } from "../../tools/lib/chart/table.js";
import { openChannel } from "./support.js";

const base: ChartInput = {
  type: "bar",
  title: "Sales, by region",
  x: ["EU", "US"],
  series: [{ values: [3, -45_000] }],
};

/** Every piece of text in the picture. */
async function wordsIn(input: Partial<ChartInput>) {
  const { spec } = compile(toSpec(toChart({ ...base, ...input }, "Europe/Paris")));
  const svg = await new View(parse(spec), { renderer: "none" }).toSVG();
  return [...svg.matchAll(/>([^<]+)<\/t/g)].map(([, text]) => text);
}

test("a chart comes back as a PNG that Claude accepts, however many bars it has", async () => {
  const x = Array.from({ length: 60 }, (_, index) => `東京\u0000 <office> number ${index} of the company`);
  const input = { ...base, x, series: [{ values: [...x.keys()] }] };
  const output = await openChannel().call<{ text: string; images: [{ name: string; data: Uint8Array }] }>(chart, input);
  expect(output.text).toContain("no font");
  expect(output.images[0].name).toBe("sales-by-region.png");
  expect(imageSize(output.images[0].data)).toMatchObject({ type: "png", height: 2000 });
});

test.each<[string, Partial<ChartInput>, string[]]>([
  ["bars with their values", {}, ["Sales, by region", "EU", "US", "3", "−45K"]],
  ["names as plain text", { x: ["a.b['c']", "<b>"], y_label: "' + 1" }, ["a.b['c']", "&lt;b&gt;", "' + 1"]],
  ["days", { type: "line", x: ["2026-03-14", "2026-03-15"] }, ["Mar 14", "Mar 15"]],
  ["months", { type: "area", x: ["2025-12", "2026-01"], stacked: true }, ["Dec 2025", "Jan 2026"]],
  ["times in the channel's zone", { type: "line", x: ["2026-03-14T08:00Z", "2026-03-14T09:00Z"] }, ["09:00", "10:00"]],
  ["years", { type: "line", x: [2025, 2026] }, ["2025", "2026"]],
  [
    "a legend",
    {
      type: "scatter",
      x: [1, 2],
      series: [
        { name: "Web", values: [1, null] },
        { x: [5], values: [2] },
      ],
    },
    ["Web", "Series 2"],
  ],
  [
    "shares",
    { type: "pie", x: [..."abcdefghij"], series: [{ values: Array(10).fill(5) }] },
    ["10% · a (5)", "30% · 3 others (15)"],
  ],
])("shows %s", async (_name, input, words) => {
  expect(await wordsIn(input)).toEqual(expect.arrayContaining(words));
});

test("categories keep their order, and one that repeats is not merged", () => {
  const { categories, points } = toChart({ ...base, x: ["Sun", "Mon", "Sun"], series: [{ values: [1, 2, 3] }] }, "UTC");
  expect(points.map(({ x }) => x)).toEqual([0, 1, 2]);
  expect(categories).toEqual(["Sun", "Mon", "Sun"]);
});

test.each<[Partial<ChartInput>, string]>([
  [{ x: ["EU"] }, "2 values and x has 1"],
  [{ x: undefined }, "x is missing"],
  [{ series: [{ values: [null, null] }] }, "nothing to draw"],
  [{ type: "pie" }, "Use a bar chart"],
  [{ type: "line", x: ["2026-02-28", "2026-02-30"] }, "2026-02-30 is not a real date"],
])("refuses %j", async (input, message) => {
  await expect(openChannel().call(chart, { ...base, ...input })).rejects.toThrow(message);
});

test("a result's table is charted as its first column against its columns of numbers", async () => {
  const results = { T1: "region;owner;units\nEU;ana;1,5\nUS;ben;", T2: "All is well." };
  const { call, context } = openChannel({ results });
  const { input, remarks } = withTable({ type: "bar", title: "Units" }, await resultTable("T1", context));
  expect(input).toMatchObject({ x: ["EU", "US"], series: [{ name: "units", values: [1.5, null] }] });
  expect(remarks).toEqual(["Left out, since they are not all numbers: owner."]);
  await expect(call(chart, { ...base, from: "T1" })).rejects.toThrow("not both");
  await expect(call(chart, { type: "bar", title: "Units", from: "T2" })).rejects.toThrow("T2 is not a table");
});
