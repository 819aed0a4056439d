// Imports point inward.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";
import { featureTools } from "../src/runtime/features.js";

/** A folder may import only those on later lines. */
const LAYERS = [
  ["cli"],
  ["index.ts"],
  ["runtime", "eval"],
  ["api.ts"],
  ["features"],
  ["commands"],
  ["bot"],
  ["chat"],
  ["toolbox", "models"],
  ["agent"],
  ["store"],
  ["secrets"],
  ["config"],
  ["domain"],
  ["util"],
];
const SDKS = /^(@anthropic-ai|openai|@slack|@modelcontextprotocol|discord\.js|keyv|libsql|bullmq|ioredis)\b/;
const IMPORT = /^(?:import|export)\s+(type\s)?(?:[\w\s,{}*$]+from\s+)?"([^"]+)"|\bimport\("([^"]+)"\)/gm;

const files = ["src", "tools"].flatMap((root) =>
  readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts"))
    .map((path) => `${root}/${path.replaceAll("\\", "/")}`),
);

const imports = files.flatMap((from) =>
  [...readFileSync(from, "utf8").matchAll(IMPORT)].map(([, type, plain, dynamic]) => {
    const name = plain ?? dynamic ?? "";
    const isLocal = name.startsWith(".");
    const to = isLocal ? posix.join(posix.dirname(from), name).replace(/\.js$/, ".ts") : name;
    return { from, to, isLocal, isType: type !== undefined };
  }),
);

const partOf = (path: string) => (path.startsWith("src/") ? path.split("/")[1] : undefined) ?? "tools";
const offenders = (breaks: (edge: (typeof imports)[number]) => unknown) =>
  imports.filter(breaks).map(({ from, to }) => `${from} imports ${to}`);

const layerOf = (path: string) => LAYERS.findIndex((layer) => layer.includes(partOf(path)));

test("every part of src has a layer, and its imports are found", () => {
  expect(files.filter((file) => file.startsWith("src/") && layerOf(file) < 0)).toEqual([]);
  expect(imports).toContainEqual({ from: "src/agent/loop.ts", to: "src/agent/next.ts", isLocal: true, isType: false });
});

test("imports point down the layers", () => {
  expect(
    offenders(({ from, to, isLocal }) => isLocal && partOf(from) !== partOf(to) && layerOf(to) <= layerOf(from)),
  ).toEqual([]);
});

test("no file imports itself through others, even for a type", () => {
  const targets = new Map(files.map((file) => [file, imports.filter(({ from }) => from === file).map(({ to }) => to)]));
  const inCycle = files.filter((file) => {
    const reached = new Set(targets.get(file));
    for (const each of reached) for (const further of targets.get(each) ?? []) reached.add(further);
    return reached.has(file);
  });
  expect(inCycle).toEqual([]);
});

test("the agent names no shipped tool, outside the wording that stored threads fix", () => {
  const shipped = readdirSync("tools").flatMap((name) => /^(\w+)\.ts$/.exec(name)?.[1] ?? []);
  const names = [...shipped, ...featureTools().map(({ spec }) => spec.name)];
  // Some names are ordinary words, so those count only in quotes.
  const named = new RegExp(names.map((name) => (name.includes("_") ? name : `"${name}"`)).join("|"));
  const core = files.filter((file) => file.startsWith("src/agent/") && file !== "src/agent/wording.ts");
  expect(core.filter((file) => named.test(readFileSync(file, "utf8")))).toEqual([]);
});

test("no type name is declared twice", () => {
  const names = files.flatMap(
    (file) => readFileSync(file, "utf8").match(/(?<=^(export )?(interface|type|class) )\w+/gm) ?? [],
  );
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test("the core and the view load no SDK", () => {
  const isPure = (path: string) => /^src\/(util|domain|agent|chat(?!\/(slack|discord)))\//.test(path);
  expect(offenders(({ from, to, isType }) => isPure(from) && !isType && SDKS.test(to))).toEqual([]);
});

test("adapters never import each other", () => {
  const adapterOf = (path: string) => /^src\/chat\/(slack|discord|terminal)\//.exec(path)?.[1];
  const crosses = (from: string, to: string) => adapterOf(to) && adapterOf(to) !== adapterOf(from);
  expect(offenders(({ from, to }) => partOf(from) === "chat" && crosses(from, to))).toEqual([]);
});

test("shipped tools use only the public API, packages and each other", () => {
  const reachesIn = (to: string, isLocal: boolean) =>
    isLocal ? !to.startsWith("tools/") : to.startsWith("thinkthread/");
  expect(offenders(({ from, to, isLocal }) => from.startsWith("tools/") && reachesIn(to, isLocal))).toEqual([]);
});
