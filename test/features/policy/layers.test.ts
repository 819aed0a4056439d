import fc from "fast-check";
import { expect, test } from "vitest";
import { toolFilter } from "../../../src/commands/tool-filter.js";
import { matchesPattern, permits } from "../../../src/domain/settings.js";
import { settingsIn, TOOLS } from "./support.js";

const names = fc.subarray([...TOOLS, "mcp_*", "mcp_gh_*", "*_delete", "*"], { minLength: 1, maxLength: 2 });
const commands = (...verbs: string[]) => fc.array(fc.tuple(fc.constantFrom(...verbs), names), { maxLength: 3 });
type Commands = [string, string[]][];

const lineOf = (list: Commands) =>
  list.length > 0 ? `{ tools: ${JSON.stringify(list.map(([verb, names]) => `${verb} ${names.join(" ")}`))} }` : "{}";
const fileOf = (defaults: Commands, entry: Commands) =>
  `defaults: ${lineOf(defaults)}\nchannels:\n  C0123ABCD: ${lineOf(entry)}`;

async function setInChat(texts: string[], inherited?: object) {
  let tools: object | undefined;
  for (const text of texts)
    tools = (await toolFilter.parse(text, { findTool: async (name) => name }))(tools, inherited);
  return { tools };
}

async function toolsOn(defaults: Commands, entry: Commands, chat: Commands) {
  const own = await setInChat(chat.map(([verb, names]) => `${verb} ${names.join(" ")}`));
  const { tools } = await settingsIn(fileOf(defaults, entry), {}, own);
  return TOOLS.filter((name) => permits(tools, name));
}

test("across the layers, the last deny or on that matches a tool decides", async () => {
  const layer = commands("deny", "on");
  await fc.assert(
    fc.asyncProperty(layer, layer, layer, async (...layers) => {
      const last = (tool: string) =>
        layers.flat().findLast(([, names]) => names.some((name) => matchesPattern(tool, name)));
      expect(await toolsOn(...layers)).toEqual(TOOLS.filter((tool) => last(tool)?.[0] !== "deny"));
    }),
    { seed: 20, numRuns: 300 },
  );
});

test("a denied tool is on only if something later switches it on, or allows it by name", async () => {
  const layer = commands("deny", "on", "allow");
  await fc.assert(
    fc.asyncProperty(layer, layer, layer, async (...layers) => {
      const all = layers.flat();
      for (const tool of await toolsOn(...layers)) {
        const matches = (names: string[]) => names.filter((name) => matchesPattern(tool, name));
        const at = all.findLastIndex(([verb, names]) => verb === "deny" && matches(names).length > 0);
        const spellings = [tool, ...matches(all[at]?.[1] ?? [])];
        const lifts = ([verb, names]: Commands[number]) =>
          verb === "on"
            ? matches(names).length > 0
            : verb === "allow" && names.some((name) => spellings.includes(name));
        expect(at < 0 || all.slice(at + 1).some(lifts), tool).toBe(true);
      }
    }),
    { seed: 20, numRuns: 300 },
  );
});

test("`tools all` in chat lifts what the file denies now, and not what it denies later", async () => {
  const file = (denied: string) => `defaults: { tools: [allow s* mcp_*, deny ${denied}] }`;
  const own = await setInChat(["all"], (await settingsIn(file("salary"))).tools);
  const { tools } = await settingsIn(file("salary scale"), {}, own);
  expect(TOOLS.filter((name) => !permits(tools, name))).toEqual(["scale"]);
});

test("a filter that the release stored keeps its meaning: its deny wins", async () => {
  const tools = { allow: ["mcp_gh_get", "salary"], deny: ["mcp_*"], on: ["mcp_gh_get"] };
  for (const file of ["", "defaults: { tools: deny scale }"]) {
    const settings = await settingsIn(file, {}, { tools });
    expect(TOOLS.filter((name) => permits(settings.tools, name))).toEqual(["salary"]);
  }
});
