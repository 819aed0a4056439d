import { defineTool, resultTable } from "thinkthread";
import { type ChartInput, toChart } from "./lib/chart/data.js";
import { MAX_POINTS, MAX_SERIES, withTable } from "./lib/chart/table.js";
import { runInWorker } from "./lib/worker.js";

const xValues = { type: "array", minItems: 1, maxItems: MAX_POINTS, items: { type: ["string", "number"] } };

export default defineTool<Omit<ChartInput, "series"> & Partial<ChartInput> & { from?: string }>({
  name: "chart",
  description:
    "Draw a chart and post it in the thread, where you see it too. Use bar to compare, line or area for change " +
    "over time, scatter for two measures, and pie for the shares of one series.",
  input_schema: {
    type: "object",
    properties: {
      type: { type: "string", enum: ["bar", "line", "area", "scatter", "pie"] },
      title: { type: "string", minLength: 1, maxLength: 120 },
      from: {
        type: "string",
        description: 'A result to chart, such as "T3", in place of x and series: its first column against the others.',
      },
      x: {
        ...xValues,
        description:
          "Category names in the order to show them, numbers, or ISO dates (2026-03, 2026-03-14, 2026-03-14T09:30).",
      },
      series: {
        type: "array",
        minItems: 1,
        maxItems: MAX_SERIES,
        items: {
          type: "object",
          properties: {
            name: { type: "string", maxLength: 80, description: "Shown in the legend when there are several series." },
            values: {
              type: "array",
              maxItems: MAX_POINTS,
              items: { type: ["number", "null"] },
              description: "One for each x. null is a gap.",
            },
            x: { ...xValues, description: "This series' own x, where it differs from the chart's." },
          },
          required: ["values"],
        },
      },
      x_label: { type: "string", maxLength: 50, description: "What x is." },
      y_label: { type: "string", maxLength: 50, description: "What the values are, with their unit." },
      stacked: { type: "boolean", description: "Stack the series of a bar or area chart. False by default." },
    },
    required: ["type", "title"],
  },
  readOnly: true,
  traits: { echoesInput: true, readsResults: { argument: "from", form: "label" } },
  async execute({ from, series, ...rest }, context) {
    const { signal, channel } = context;
    if (from && (series || rest.x)) throw new Error("Give either from, or x and series, and not both.");
    const { input, remarks } = from
      ? withTable(rest, await resultTable(from, context))
      : { input: series && { ...rest, series }, remarks: [] };
    if (!input) throw new Error('Give from, such as "T3", or else x and series.');
    const chart = toChart(input, channel.timezone);
    const renderer = new URL("./lib/chart/render.js", import.meta.url);
    const data = await runInWorker<Uint8Array>(renderer, chart, { signal, channel: channel.key, timeoutMs: 30_000 });
    const words = chart.title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["chart"];
    return {
      text: [`The ${chart.type} chart is posted in the thread.`, ...remarks, ...chart.remarks].join(" "),
      images: [{ name: `${words.slice(0, 6).join("-")}.png`, data }],
    };
  },
});
