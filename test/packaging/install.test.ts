// Installs the package outside the checkout, as a user would, and runs the main job on it.
import { execFile } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import writeExcelFile from "write-excel-file/node";
import { call, say, think } from "../fakes/claude.js";
import { temporaryFolder } from "../support/sqlite.js";
import { until } from "../support/until.js";
import { createWorld } from "../support/world.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const TOOL = `import { defineTool } from "thinkthread";
import { z } from "zod";

export default defineTool({
  name: "stock",
  description: "Units in stock for a SKU.",
  input_schema: z.object({ sku: z.string() }),
  readOnly: true,
  execute: ({ sku }) => \`\${sku.toUpperCase()}: 12 units\`,
});
`;
const SKILL = "---\nname: reorder\ndescription: Use when stock is low.\n---\nReorder below 20 units.";
const TYPES = `import { type Adapter, type BotOptions, createBot } from "thinkthread";
import stock from "./tools/stock.js";

export const start = (adapter: Adapter, options: BotOptions) => createBot({ ...options, adapters: [adapter], tools: [stock] });
`;

// npm keeps the user's own settings, such as a registry, but not those of the npm run that started this.
const NPM_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(ANTHROPIC_|npm_(config_local_prefix|package|lifecycle))/.test(name),
  ),
);
const npm = (cwd: string, ...args: string[]) => promisify(execFile)("npm", args, { cwd, env: NPM_ENV });

const SOURCES = {
  async packed() {
    const folder = temporaryFolder();
    await npm(ROOT, "pack", "--ignore-scripts", "--pack-destination", folder);
    return [join(folder, readdirSync(folder)[0] ?? "")];
  },
  // It installs what is committed, and npm 12 takes a git URL only when told to.
  git: async () => [`git+${pathToFileURL(ROOT)}`, "--allow-git=all"],
};

test.for(Object.entries(SOURCES))(
  "%s: runs the main job with a TypeScript tool, a skill and a spreadsheet",
  { timeout: 600_000 },
  async ([, source]) => {
    const world = await createWorld("slack");
    onTestFinished(world.close);
    const { dir, model, chat } = world;
    writeFileSync(join(dir, "package.json"), '{ "private": true, "type": "module" }');
    await npm(dir, "install", "--no-audit", "--no-fund", "--prefer-offline", ...(await source()));
    world.write("tools/stock.ts", TOOL);
    world.write("skills/reorder/SKILL.md", SKILL);
    world.bin = join(dir, "node_modules/.bin/thinkthread");

    const chart = { type: "bar", title: "Orders", from: "T4" };
    const rows = [
      ["sku", "units"],
      ["A1", 1200],
      ["A1", 34],
    ];
    const file = { name: "Orders.xlsx", bytes: await writeExcelFile(rows).toBuffer() };
    model.script(
      [
        think("Look it up."),
        call("stock", { sku: "a1" }),
        call("run_js", { code: "6 * 7" }),
        call("load_skill", { name: "reorder" }),
        call("sql", { query: "select sku, sum(units) as units from orders group by 1" }),
      ],
      [call("chart", chart)],
      [say("Twelve [T1].")],
    );
    await world.spawnBot();
    const thread = chat.post("ops", "ben", "@bot how many A1?", { file });
    await world.sees(thread, "Twelve [T1].");
    await until("the chart", () => chat.files(thread).length > 0);
    const results = model.requests.at(-1)?.results ?? [];
    expect(results.map(({ error }) => error)).toEqual([false, false, false, false, false]);
    expect(results.map(({ text }) => text).join()).toMatch(/A1: 12 units.*42.*Reorder below 20.*1234/s);
    expect([...model.violations, ...chat.violations]).toEqual([]);

    // These two read files that only they need, so they show whether the package has them.
    expect((await world.spawnCli(["demo", "--fast"])).printed).toContain("✅ Resolved on");
    const init = ["init", "--no-check", "--anthropic-key", "sk-ant-test-key"];
    expect(await world.spawnCli(init)).toMatchObject({ code: 0 });
    expect(readdirSync(dir)).toEqual(expect.arrayContaining([".env", "thinkthread.yaml", "mcp_config.json"]));

    const bedrock = { THINKTHREAD_MODEL: "bedrock:claude-sonnet-5-6" };
    expect((await world.spawnCli(["chat"], { env: bedrock })).printed).toContain(
      "npm install @anthropic-ai/bedrock-sdk@1",
    );

    world.write("types.ts", TYPES);
    const flags = [
      "--noEmit",
      "--strict",
      "--module",
      "nodenext",
      "--types",
      "node",
      "--typeRoots",
      join(ROOT, "node_modules/@types"),
    ];
    await promisify(execFile)(join(ROOT, "node_modules/.bin/tsc"), [...flags, "types.ts"], { cwd: dir });
  },
);
