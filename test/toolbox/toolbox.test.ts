import { execFile } from "node:child_process";
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { decodeEntry } from "../../src/domain/format.js";
import { featureTools } from "../../src/runtime/features.js";
import type { Reloaded } from "../../src/toolbox/port.js";
import { toTool } from "../../src/toolbox/to-tool.js";
import { replied } from "../support/events.js";
import { until } from "../support/until.js";
import { folder, isAlive, open, shape, tool } from "./harness.js";

it("has the shipped tools when there is no folder", async () => {
  const { find, call, faults } = await open({});
  expect(await find("think")).toMatchObject({ source: "built-in", readOnly: true });
  expect(await call("think", { thought: "Hm." })).toBe("Noted.");
  expect(await faults()).toEqual({});
});

it("gives a tool the traits of the shipped one that it replaces, and refuses traits that it does not know", async () => {
  const misspelled = tool("odd").replace("name:", "traits: { unumbered: true }, name:");
  const { find, faults } = await open({ "mine.ts": tool("read_file"), "odd.ts": misspelled });
  expect(await find("read_file")).toMatchObject({ source: "local", traits: { echoesInput: true } });
  expect((await faults())["odd.ts"]).toContain("traits may hold unnumbered");
});

const RELEASED_TOOLS = `chart delete_file edit_file find_place get_forecast list_files read_file read_result run_js
  share_file think web_fetch web_search write_file remember run_workflow list_workflows chain_of_thought_step
  get_chain_summary clear_chain export_chain import_chain generate_hypotheses map_assumptions
  calibrate_confidence`.split(/\s+/);

it("has each tool of the first release say of itself what its name meant in format 1", async () => {
  const { toolbox } = await open({}, { extraTools: featureTools() });
  const tools = (await toolbox.inventory()).tools.filter(({ spec }) => RELEASED_TOOLS.includes(spec.name));
  expect(tools).toHaveLength(RELEASED_TOOLS.length);
  const content = tools.map(({ spec }) => ({ type: "tool_use", id: spec.name, name: spec.name, input: {} }));
  const entry = decodeEntry(JSON.stringify({ ...replied(1, content, "tool_use"), v: 1, at: 0 }));
  expect(entry).toMatchObject({ v: 2 });
  // A tool may have gained an argument since, such as chart's `from`, and a trait that describes it.
  expect(tools.map(({ traits }) => traits)).toMatchObject(entry.traits);
  const flags = ({ unnumbered, echoesInput }) => [unnumbered, echoesInput];
  expect(tools.map(({ traits }) => flags(traits))).toEqual(entry.traits.map(flags));
});

it("loads each kind of file with no node_modules, and skips helpers", async () => {
  const { toolbox, call, faults } = await open({
    "typed.ts": `import { defineTool } from "thinkthread"; import { z } from "zod"; import path from "node:path";
      export default defineTool({ name: "typed", description: "T.", input_schema: z.object({ n: z.number() }),
        execute: ({ n }: { n: number }) => path.basename("a/" + n) });`,
    "common.js": `const { defineTool } = require("thinkthread"); module.exports = defineTool(${shape("common")});`,
    "waits.mjs": `const value = await Promise.resolve(import.meta.url); ${tool("waits", "value")}`,
    "windows.js": Buffer.from(`\uFEFF${tool("windows")}\r\n`, "utf16le"),
    ...Object.fromEntries([".a.ts", "_a.ts", "a.d.ts", "a.test.ts", "lib/a.ts", "a.md"].map((name) => [name, "("])),
  });
  expect(await faults()).toEqual({});
  const names = (await toolbox.inventory()).tools
    .filter(({ source }) => source === "local")
    .map(({ spec }) => spec.name);
  expect(names).toEqual(["common", "typed", "waits", "windows"]);
  expect(await call("typed", { n: 2 })).toBe("2");
  expect(await call("waits")).toMatch(/^file:.*waits\.mjs$/);
});

it("lets a shipped tool replace the core's, and the user's replace both", async () => {
  const extra = (name: string) => toTool({ name, description: "Core.", input_schema: {}, execute() {} }, "core");
  const { find, write, toolbox } = await open({}, { extraTools: [extra("think"), extra("notes")] });
  expect([(await find("think"))?.source, (await find("notes"))?.source]).toEqual(["built-in", "core"]);
  write({ "mine.ts": tool("think") });
  expect(await toolbox.reload()).toEqual({ added: [], changed: ["think"], removed: [], faults: [] });
  expect((await find("think"))?.source).toBe("local");
});

it("names each broken file with its cause, and loads the rest", async () => {
  const { call, faults } = await open({
    "a.ts": tool("same", '"first"'),
    "b.ts": tool("same"),
    "syntax.ts": "const a = 1;\nconst b = ;",
    "throws.mjs": '\n\nthrow new Error("no key");',
    "deep.ts": `import "./lib/bad.js"; ${tool("deep")}`,
    "deep2.ts": `import "./lib/bad.js"; ${tool("deep2")}`,
    "lib/bad.js": '\nJSON.parse("{");',
    "needs.ts": `import "./lib/gone.js"; ${tool("needs")}`,
    "name.ts": tool("has space"),
    "empty.ts": "",
  });
  expect(await call("same")).toBe("first");
  expect(await faults()).toEqual({
    "b.ts": expect.stringContaining('a.ts already defines "same"'),
    "syntax.ts": expect.stringMatching(/^line 2: .*Unexpected token$/),
    "throws.mjs": "line 3: no key",
    "deep.ts": expect.stringMatching(/^lib.bad\.js, line 2: /),
    "deep2.ts": expect.stringMatching(/^lib.bad\.js, line 2: /),
    "needs.ts": expect.stringContaining('cannot find "./lib/gone.js"'),
    "name.ts": expect.stringContaining('name "has space" must be'),
    "empty.ts": expect.stringContaining("exports no tool"),
  });
});

it("gives up on a file that hangs, spins or exits", async () => {
  const { call, faults, write, toolbox } = await open({ "a.ts": tool("good") }, { loadTimeoutMs: 2500 });
  write({
    "exits.ts": "process.exit(3);",
    "hangs.ts": "await new Promise(() => {});",
    "spins.ts": "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);",
  });
  await toolbox.reload();
  const cause = expect.stringContaining("did not load within 2.5 s");
  const exited = expect.stringContaining("exited with code 3");
  expect(await faults()).toEqual({ "exits.ts": exited, "hangs.ts": cause, "spins.ts": cause });
  expect(await call("good")).toBe("ok");
});

it("reloads each kind of tool and helper, and lists those that changed", async () => {
  const kinds = [
    ["ts", "ts", "export default VALUE as number;"],
    ["ts", "mjs", "export default VALUE;"],
    ["mjs", "mjs", "export default await Promise.resolve(VALUE);"],
    ["js", "js", "export default VALUE;"],
    ["js", "cjs", "module.exports = VALUE;"],
    ["ts", "json", "[VALUE]"],
  ];
  const names = kinds.map((_, n) => `main${n}`);
  const files = (value: string) =>
    Object.fromEntries(
      kinds.flatMap(([own, helper, text], n) => [
        [`main${n}.${own}`, `import n from "./lib/middle${n}.mjs"; ${tool(`main${n}`, '"a" + n')}`],
        [`lib/middle${n}.mjs`, `export { default } from "./value${n}.${helper}";`],
        [`lib/value${n}.${helper}`, text.replace("VALUE", value)],
      ]),
    );
  const { toolbox, write, call } = await open({
    "package.json": '{ "type": "module" }',
    "other.ts": tool("other"),
    ...files("1"),
  });
  expect(await Promise.all(names.map((name) => call(name)))).toEqual(names.map(() => "a1"));
  write(files("2"));
  expect(await toolbox.reload()).toEqual({ added: [], changed: names, removed: [], faults: [] });
  expect(await Promise.all(names.map((name) => call(name)))).toEqual(names.map(() => "a2"));
});

it("shares a helper between tools, imports packages, and keeps state until a reload", async () => {
  const counter = (name: string) => `import { next } from "./_count.js"; ${tool(name, "next()")}`;
  const { toolbox, call } = await open({
    "a.ts": counter("a"),
    "b.mjs": counter("b"),
    "_count.ts": 'import start from "start"; let count: number = start; export const next = () => ++count;',
    "node_modules/start/package.json": '{ "type": "module", "exports": { "import": "./index.js" } }',
    "node_modules/start/index.js": "export default 10;",
  });
  expect([await call("a"), await call("b")]).toEqual(["11", "12"]);
  expect(await toolbox.reload()).toEqual({ added: [], changed: [], removed: [], faults: [] });
  expect(await call("a")).toBe("11");
});

it("runs reloads one at a time, and lets a call finish in the old child, which then ends", async () => {
  const waits = tool("old", "(await context.ask({}), process.pid)").replace("async ()", "async (_, context)");
  const { dir, toolbox, write, call } = await open({ "old.ts": waits });
  let answer: ((value: object) => void) | undefined;
  const inFlight = call(
    "old",
    {},
    {
      ask: () =>
        new Promise((resolve) => {
          answer = resolve;
        }),
    },
  );
  await until("the call to start", () => answer);
  rmSync(join(dir, "tools/old.ts"));
  write({ "new.ts": tool("new") });
  expect(await Promise.all([toolbox.reload(), toolbox.reload()])).toMatchObject([
    { added: ["new"], removed: ["old"] },
    { added: [], removed: [] },
  ]);
  answer?.({});
  const pid = Number(await inFlight);
  await until("the old child to end", () => !isAlive(pid));
});

it("watches a folder and a config that do not exist yet", async () => {
  const { dir, toolbox, write, find } = await open({});
  const results: Reloaded[] = [];
  toolbox.watch((result) => results.push(result));
  write({ "a.ts": tool("a"), "b.ts": tool("b") });
  expect((await until("the files", () => results[0])).added).toEqual(["a", "b"]);

  const args = [resolve("node_modules/@modelcontextprotocol/server-memory/dist/index.js")];
  writeFileSync(
    join(dir, "mcp_config.json"),
    JSON.stringify({ mcpServers: { memory: { command: process.execPath, args } } }),
  );
  expect((await until("the config", () => results[1])).added).toContain("mcp_memory_read_graph");
  expect((await find("mcp_memory_read_graph"))?.source).toBe("mcp:memory");
});

it("in a built checkout, starts a child only for what is new or edited", async () => {
  const { dir } = folder({ "think.ts": readFileSync("tools/think.ts") });
  for (const path of ["package.json", "dist/src", "dist/tools/think.js"])
    cpSync(path, join(dir, path), { recursive: true });
  symlinkSync(resolve("node_modules"), join(dir, "node_modules"));
  const script = `
    import { appendFileSync, writeFileSync } from "node:fs";
    import { createRequire } from "node:module";
    import { createToolbox } from "./dist/src/toolbox/index.js";
    import { silentLogger as logger } from "./dist/src/util/logger.js";
    const toolbox = await createToolbox({
      toolsDir: "tools", mcpConfigPath: "none", dataDir: "data", env: {}, logger, onSecrets() {} });
    const sources = (await toolbox.inventory()).tools.map((tool) => tool.source);
    const children = process.getActiveResourcesInfo().filter((kind) => kind === "ProcessWrap");
    const heavy = Object.keys(createRequire(import.meta.url).cache).filter((path) => /jiti|ajv/.test(path));
    appendFileSync("tools/think.ts", "// Edited.");
    writeFileSync("tools/mine.ts", ${JSON.stringify(tool("mine"))});
    console.log(JSON.stringify({ sources, heavy, children, ...(await toolbox.reload()) }));
    await toolbox.close();`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], {
    cwd: dir,
    env: { HOME: dir },
  });
  expect(JSON.parse(stdout)).toEqual({
    sources: ["built-in"],
    heavy: [],
    children: [],
    added: ["mine"],
    changed: ["think"],
    removed: [],
    faults: [],
  });
});
