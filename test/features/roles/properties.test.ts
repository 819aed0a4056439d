// Random policy files, people and commands go through the real intake, and are judged by rules written out again here.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { checkRead } from "../../../src/agent/call.js";
import { memoryStore, ThreadLog } from "../../../src/agent/log.js";
import { isKnownToBeRefused } from "../../../src/bot/access.js";
import { openingMessage } from "../../../src/bot/runs.js";
import { readConfig } from "../../../src/config/index.js";
import { permits, quorumFor } from "../../../src/domain/settings.js";
import { parsePolicy } from "../../../src/features/policy/parse.js";
import { assembleBot } from "../../../src/runtime/assemble.js";
import { FEATURES } from "../../../src/runtime/features.js";
import { Intake } from "../../../src/runtime/intake/index.js";
import { channelOpener } from "../../../src/runtime/storage.js";
import { loopDepsFor } from "../../../src/runtime/work/loop-deps.js";
import { toTool } from "../../../src/toolbox/to-tool.js";
import { silentLogger } from "../../../src/util/logger.js";
import { isListedSite } from "../../../tools/lib/web/guard.js";
import { startClaude } from "../../fakes/claude.js";

const GROUPS = { U0000ANA: ["S0000ADM"], U0000BEN: ["S0000OPS"], U0000CAT: ["S0000OPS", "S0000BAD"], U0000DAN: [] };
const PEOPLE = Object.keys(GROUPS);
const TOOLS = ["pay_read", "pay_list", "orders"];
/** The commands that can be restricted here, each with its tool. */
const TOOL_OF = { workflows: "list_workflows", notes: undefined, status: undefined };
const FOR_ADMINS = ["hook remove x"];
const FOR_OWNERS = ["hooks", "config effort low", "purge channel"];
const CHANGES = [
  ...[...TOOLS, "pay_*", "*"].flatMap((name) => ["deny", "on", "allow"].map((verb) => `tools ${verb} ${name}`)),
  ...["model", "models", "fallback", "challenger"].flatMap((key) => [`${key} claude-a`, `${key} claude-b`]),
  ...["a.example", "x.a.example", "*.a.example", "a.example:8443"].map((site) => `sites ${site}`),
  ...["pay_* 2", "pay_* 1 others", "pay_read 1", "remove pay_*"].map((rule) => `approvals ${rule}`),
  ...["tools all", "budget 1", "budget 900", "allowed add orders", "allowed remove orders"],
  ...["approvers asker", "approvers U0000DAN", "owners U0000DAN", "owners S0000OPS", "restrict notes"],
];
const keyOf = (line: string) => line.split(" ")[0];

const dir = mkdtempSync(join(tmpdir(), "thinkthread-roles-"));
const claude = await startClaude();
const bot = await assembleBot(
  readConfig({
    ANTHROPIC_API_KEY: "sk-ant-test-key",
    ANTHROPIC_BASE_URL: claude.url,
    THINKTHREAD_DATA_DIR: dir,
    THINKTHREAD_TOOLS_DIR: join(dir, "tools"),
    THINKTHREAD_MCP_CONFIG: join(dir, "mcp.json"),
    THINKTHREAD_QUESTIONS_PER_MINUTE: "100000",
  }),
  {
    logger: silentLogger,
    tools: TOOLS.map((name) =>
      toTool({ name, description: name, input_schema: { type: "object" }, readOnly: true, execute: () => "" }, "local"),
    ),
  },
);
afterAll(async () => {
  await bot.stop();
  claude.close();
  rmSync(dir, { recursive: true });
});

const someOf = (options: string[], maxLength: number) => fc.subarray(options, { maxLength });
const names = someOf([...PEOPLE, "S0000OPS", "S0000BAD"], 2);
const worlds = fc.record({
  admins: fc.constantFrom(["U0000ANA"], ["S0000ADM"]),
  allowedUsers: fc.oneof({ arbitrary: fc.constant([]), weight: 3 }, names),
  blocked: fc.oneof(fc.constant([]), someOf(["U0000DAN", "S0000BAD"], 2)),
  owners: names,
  restrict: someOf(Object.keys(TOOL_OF), 3),
  denied: someOf(TOOLS, 2),
  switchedOn: someOf(TOOLS, 1),
  isDirect: fc.boolean(),
  areDmsOff: fc.constantFrom(false, false, false, true),
  isLookupDown: fc.constantFrom(false, false, false, true),
});
let serial = 0;

/** A channel that nobody has used, under a policy file of its own. */
async function open({ admins, allowedUsers, isDirect, isLookupDown, ...file }, moreDefaults: string[] = []) {
  const channel = { platform: "slack", workspace: "T", id: `C${String(++serial).padStart(9, "0")}`, isDirect };
  const text = [
    "defaults:",
    `  restrict: [${file.restrict}]`,
    ...(file.denied.length > 0 ? [`  tools: deny ${file.denied}`] : []),
    ...moreDefaults.map((line) => `  ${line.replace(/ (.*)/, ': "$1"')}`),
    `dms: ${file.areDmsOff ? "off" : "on"}`,
    `blocked: [${file.blocked}]`,
    `channels:\n  ${channel.id}:\n    owners: [${file.owners}]`,
    ...file.switchedOn.map((name) => `    tools: on ${name}`),
  ].join("\n");
  const parsed = await parsePolicy(text, "thinkthread.yaml", { ...bot.services, features: FEATURES });
  expect(parsed.mistakes).toEqual([]);
  const adapter = {
    groupsOf: async (_channel, { id }) => (isLookupDown ? Promise.reject(new Error("down")) : GROUPS[id]),
    lastGroupsOf: ({ id }) => (isLookupDown ? undefined : GROUPS[id]),
    mayBeGroup: (_channel, id) => id.startsWith("S"),
  };
  const services = {
    ...bot.services,
    config: { ...bot.services.config, admins, allowedUsers },
    adapters: new Map([["slack", adapter]]),
    policy: () => parsed.policy,
    channelData: channelOpener({ ...bot.services, loaded: { get: () => parsed } }),
  };
  const { signal } = new AbortController();
  const intake = new Intake(services, signal);
  const from = (id: string) => ({ id: String(++serial), place: { channel }, author: { id, name: id } });
  return {
    services,
    channel,
    /** As when the file is edited later. */
    denyInFile(name: string) {
      const change = (filter) => ({ allow: [], ...filter, deny: [...(filter?.deny ?? []), name] });
      parsed.policy.defaults.push({ name: "tools", source: "a later line", change });
    },
    async rewrite(next: string) {
      Object.assign(parsed, await parsePolicy(next, "thinkthread.yaml", { ...bot.services, features: FEATURES }));
    },
    settings: () => services.channelData(channel).settings(),
    /** Gives whether the person was let through to the command. */
    async give(id: string, text: string) {
      const response = await intake.command({ ...from(id), text });
      for (const button of response.buttons ?? []) await intake.click({ ...from(id), button: button.id });
      expect(JSON.stringify(response)).not.toContain("failed on my side");
      return !/Only an admin|not allowed|are off|could not look up/.test(JSON.stringify(response));
    },
    /** Gives the tools that would run in a run that these people asked for and steered. */
    async toolsFor(ids: string[], candidates: string[]) {
      const log = new ThreadLog(`${services.channelData(channel).key}/1`, memoryStore(new Map()), Date.now);
      for (const origin of ids.map(from))
        await log.append(origin.id, await openingMessage(services, { ...origin, kind: "command", text: "go" }));
      const deps = loopDepsFor(services, services.channelData(channel), log, signal);
      const [setup, parent] = [await deps.setup(), { index: 0, run: log.state.run }];
      const check = (name) => checkRead(deps, setup, parent, { name, input: {} }, { id: name, stopped: signal });
      return (await Promise.all(candidates.map(check))).flatMap((checked) => checked.call?.name ?? []);
    },
  };
}

/** The rules, as docs/policy.md states them. */
function standingOf(world, id: string) {
  const isIn = (list: string[]) => [id, ...(world.isLookupDown ? [] : GROUPS[id])].some((each) => list.includes(each));
  const isAdmin = isIn(world.admins);
  const mayBeBlocked = isIn(world.blocked) || (world.isLookupDown && world.blocked.includes("S0000BAD"));
  const isAllowed = !mayBeBlocked && (isAdmin || world.allowedUsers.length === 0 || isIn(world.allowedUsers));
  const isOwner = isAdmin || world.isDirect || isIn(world.owners);
  return { isAdmin, isOwner, isAllowed, isServed: isAllowed && !(world.isDirect && world.areDmsOff) };
}

test("each person gets just the commands and tools that the file and their roles give them", async () => {
  const askers = fc.shuffledSubarray(PEOPLE, { minLength: 1, maxLength: 2 });
  const property = fc.asyncProperty(worlds, askers, async (world, ids) => {
    const here = await open(world);
    const [id] = ids;
    const { isAdmin, isOwner, isAllowed, isServed } = standingOf(world, id);
    const mayUse = (command: string, who: string) =>
      !world.restrict.includes(command) || standingOf(world, who).isOwner;
    const tools = [
      ...TOOLS.filter((name) => !world.denied.includes(name) || world.switchedOn.includes(name)),
      ...(ids.every((who) => mayUse("workflows", who)) ? [TOOL_OF.workflows] : []),
    ];
    expect(await here.toolsFor(ids, [...TOOLS, TOOL_OF.workflows])).toEqual(tools);
    const commands = [
      ["help", true],
      ...Object.keys(TOOL_OF).map((name) => [name, mayUse(name, id)]),
      ...FOR_ADMINS.map((line) => [line, isAdmin]),
      ...FOR_OWNERS.map((line) => [line, isOwner]),
    ];
    for (const [line, may] of commands) expect(await here.give(id, line), line).toBe(isServed && may);
    if (!world.isLookupDown || isAllowed)
      expect(!isKnownToBeRefused(here.services, here.channel, { id, name: id })).toBe(isAllowed);
  });
  await fc.assert(property, { seed: 20, numRuns: 30 });
});

/** All that a channel's settings allow, tried on samples. `pay_later` is a tool that does not exist yet. */
function abilitiesOf(settings): string[] {
  const tools = [...TOOLS, "pay_later", "later"];
  const models = [settings.model, ...settings.models];
  const urls = ["a.example", "a.example:8443", "x.a.example", "y.a.example"].map((host) => new URL(`https://${host}`));
  const passes = tools.flatMap((tool) => {
    const { needed = 0, others = false } = quorumFor(settings.approvals, tool) ?? {};
    return [...[0, 1].filter((n) => n >= needed).map((n) => `${tool} with ${n}`), ...(others ? [] : [`${tool} alone`])];
  });
  return [
    ...tools.filter((name) => permits(settings.tools, name)),
    ...models,
    ...["fallback", "challenger"].flatMap((job) => [...models, settings[job] ?? []].flat().map((id) => `${job} ${id}`)),
    ...urls.filter((url) => isListedSite(settings.sites, url)).map(String),
    ...[2, 900].filter((usd) => usd <= settings.budget).map((usd) => `$${usd}`),
    ...passes,
    ...settings.allowed.map((tool) => `${tool} unasked`),
    ...["approvers", "owners"].flatMap((key) => settings[key].map(({ id }) => `${key} ${id}`)),
  ];
}

test("nothing that anyone but an admin says or purges lets a channel do more", async () => {
  const lines = fc.constantFrom(...new Set(CHANGES.map(keyOf))).chain((key) => {
    const changes = CHANGES.filter((line) => keyOf(line) === key).map((line) => `config ${line}`);
    const next = fc.constantFrom(
      ...changes,
      ...changes,
      `config ${key} default`,
      `config ${key} none`,
      "purge channel",
    );
    return fc.array(fc.tuple(fc.constantFrom("U0000ANA", "U0000BEN", "U0000BEN", "U0000DAN"), next), { minLength: 6 });
  });
  const inFile = CHANGES.filter((line) => !/^(tools|restrict)|remove/.test(line));
  const defaults = fc.uniqueArray(fc.constantFrom(...inFile), { selector: keyOf });
  const seen = { narrowed: 0, refused: 0 };
  const property = fc.asyncProperty(worlds, defaults, lines, async (random, more, said) => {
    const world = { ...random, allowedUsers: [], areDmsOff: false, isLookupDown: false, owners: ["S0000OPS"] };
    const here = await open(world, more);
    for (const [id, line] of said) {
      const before = abilitiesOf(await here.settings());
      const passed = await here.give(id, line);
      if (id === "U0000ANA") continue;
      const after = abilitiesOf(await here.settings());
      expect(before, `${id}: ${line}`).toEqual(expect.arrayContaining(after));
      seen.narrowed += Number(after.length < before.length);
      seen.refused += Number(id === "U0000BEN" && !passed);
    }
  });
  await fc.assert(property, { seed: 20, numRuns: 45 });
  expect(Math.min(seen.narrowed, seen.refused)).toBeGreaterThan(5);
});

test("an owner's narrowing does not lift what the file denies later", async () => {
  const lists = { allowedUsers: [], blocked: [], restrict: [], denied: [], switchedOn: [] };
  const here = await open({ ...lists, admins: ["U0000ANA"], owners: ["U0000BEN"] });
  expect(await here.give("U0000BEN", "config tools on pay_read")).toBe(false);
  expect(await here.give("U0000BEN", "config tools allow pay_read orders")).toBe(true);
  here.denyInFile("pay_read");
  expect(await here.toolsFor(["U0000BEN"], TOOLS)).toEqual(["orders"]);
  expect(await here.give("U0000ANA", "config tools allow pay_read")).toBe(true);
  expect(await here.toolsFor(["U0000BEN"], TOOLS)).toEqual(["pay_read"]);
});

const A_DM = { admins: ["U0000ANA"], allowedUsers: [], isDirect: true, restrict: [], denied: [], blocked: [] };

test.each([
  ["models claude-b", "model claude-b", "{}"],
  ["models claude-b", "models claude-b", "{}"],
  ["models claude-b", "fallback claude-b", "{}"],
  ["models claude-b", "challenger claude-b", "{}"],
  ["budget 900", "budget 800", "{budget: 1}"],
  ["sites *.a.example", "sites x.a.example", "{}"],
  ["allowed orders", "allowed add orders", "{}"],
  ["approvers asker", "approvers asker", "{}"],
  ["budget 1", "owners U0000BEN", "{budget: 1}"],
])("once the file drops %s, an owner's earlier `config %s` does not keep it", async (line, command, later) => {
  const world = { ...A_DM, owners: ["U0000BEN"], switchedOn: [] };
  const [here, untouched] = [await open(world, [line]), await open(world, [line])];
  for (const text of [`config ${command}`, "purge channel"]) await here.give("U0000BEN", text);
  for (const each of [here, untouched]) await each.rewrite(`defaults: ${later}`);
  expect(await here.settings()).toEqual(await untouched.settings());
});

test("an owner can narrow what the file or an admin gives, and an admin's value outlasts the file's", async () => {
  const here = await open({ ...A_DM, owners: [], switchedOn: [] }, ["budget 10"]);
  const budgets = [];
  for (const [id, usd] of [
    ["U0000BEN", 5],
    ["U0000ANA", 100],
    ["U0000BEN", 50],
  ]) {
    await here.give(id, `config budget ${usd}`);
    budgets.push((await here.settings()).budget);
  }
  expect(budgets).toEqual([5, 100, 50]);
});

test.each([
  ["pay_read orders", "orders", ["orders"]],
  ["pay_*", "pay_list orders", ["pay_list"]],
  ["pay_read", "orders", []],
])("an owner's `allow %s` stays within the file's later `allow %s`", async (own, later, expected) => {
  const here = await open({ ...A_DM, owners: [], switchedOn: [] });
  await here.give("U0000BEN", `config tools allow ${own}`);
  await here.rewrite(`defaults:\n  tools: allow ${later}`);
  expect(await here.toolsFor(["U0000BEN"], TOOLS)).toEqual(expected);
  await here.give("U0000ANA", "config tools allow pay_read");
  expect(await here.toolsFor(["U0000BEN"], TOOLS)).toEqual(["pay_read"]);
});
