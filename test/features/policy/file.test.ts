import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, onTestFinished, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { blockedOn } from "../../../src/domain/policy.js";
import { permits } from "../../../src/domain/settings.js";
import { readPolicyText } from "../../../src/features/policy/file.js";
import { config, parse, settingsIn, TOOLS } from "./support.js";

const inRepo = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
const defaults = (line: string) => `defaults:\n  ${line}\n`;
const ruleOf = (pattern: string, needed: number, others = false) => ({ pattern, needed, others });

test.each([
  ["budget: 010", { budget: 10 }],
  ["Verbosity: QUIET", { verbosity: "quiet" }],
  ["thinking: 8k", { thinking: 8000 }],
  ["instructions: no", { instructions: "no" }],
  [
    "instructions: |\n    One #ops\n    Two hunter2-hunter2",
    { instructions: expect.stringMatching(/^One #ops\nTwo (?!hunter)/) },
  ],
  ["timezone: “Europe/Oslo”", { timezone: "Europe/Oslo" }],
  ["approvers: [1234567890123456789, asker]", { approvers: [{ id: "1234567890123456789" }, { id: "asker" }] }],
  ["approvers: U0456EFGH, S0456EFGH", { approvers: [{ id: "U0456EFGH" }, { id: "S0456EFGH" }] }],
  ["allowed: [Restart, scale]", { allowed: ["restart", "scale"] }],
  ["allowed: add mcp_down_write", { allowed: ["mcp_down_write"] }],
  ['approvals: [restart 2, "*delete* 1 others"]', { approvals: [ruleOf("restart", 2), ruleOf("*delete*", 1, true)] }],
  ["approvals: {restart: 2}", { approvals: [ruleOf("restart", 2)] }],
  ["tools: {deny: [salary, scale]}", { tools: { deny: ["salary", "scale"] } }],
  ["tools: off salary", { tools: { deny: ["salary"] } }],
  ["alerts: off", { alerts: [] }],
])("%j is read as config would", async (line, settings) => {
  expect(await settingsIn(defaults(line))).toMatchObject(settings);
});

test.each([
  [defaults("tols: deny salary"), /line 2: .*"tols".*mean "tools"/],
  ["default:\n  tools: all", /line 1: .*mean "defaults"/],
  ["defaults:\ntools: deny salary", /line 2: .*indented/],
  ["channels:\n  C0123ABCD:\n  tools: deny salary", /line 3: .*indented/],
  [defaults("tools: deny salary\n  Tools: deny scale"), /line 3: .*already on line 2/],
  ["channels:\n  1234567890123456789: {}\n  '1234567890123456789': {}", /line 3: .*already on line 2/],
  ["defaults:\n\ttools: deny salary", /line 2: .*tab/],
  ["dms: off\n---\nblocked: []", /line 2: .*second document/],
  ["dms: of", /line 1: dms takes "off"/],
  ["dms:\n  alerts: Grafana", /line 2: .*DM/],
  [defaults("tools:"), /line 2: tools has no value/],
  [defaults("tools: none"), /line 2: .*"deny \*"/],
  [defaults("tools: []"), /line 2: .*"deny \*"/],
  [defaults("tools: [salary]"), /line 2: Write one of/],
  [defaults("tools: allow scale deny salary"), /line 2: Write one of/],
  [defaults("tools: deny salary; scale"), /line 2: There is no tool salary;/],
  [defaults("tools: deny mcp_gh_delet"), /line 2: .*mean "mcp_gh_delete"/],
  [defaults("tools: !deny salary"), /line 2: .*"!"/],
  [defaults("allowed: add scale remove restart"), /line 2: Write either/],
  [defaults("approvals: *_delete"), /line 2: .*in quotes/],
  [defaults("approvals: remove restart"), /line 2: There is no rule/],
  [defaults("budget: 1,000"), /line 2: budget must be/],
  [defaults("fallback: no"), /line 2: .*"none"/],
  [defaults("instructions: Ask in #help first"), /line 2: .*comment/],
  [defaults("approvers: [ana]"), /line 2: .*"ana".*doctor/],
  ["channels:\n  general: {}", /line 2: "general" is not a channel's id/],
  ["channels:\n  DEVELOPMENT: {}", /line 2: "DEVELOPMENT" is not a channel's id/],
  ["channels:\n  C0123ABCD:\n    budget: 1\n  #ops:\n    tools: all", /line 4: "#ops" is not a channel's id/],
  ["blocked: [1.2345678901234568e+18]", /line 1: .*not the id/],
  ["blocked:\n  - #U0789IJKL", /line 2: A value is missing/],
  ["blocked: @ben", /line 1: .*by id/],
  ["blocked: &all [*all]", /line 1: .*repeated too much/],
  ["```yaml\ndms: off\n```", /line 1: .*backticks/],
  ["- dms: off", /line 1: Start with/],
])("%j is a mistake", async (text, mistake) => {
  expect((await parse(text)).mistakes).toEqual([expect.stringMatching(mistake)]);
});

test("a tool that is only absent is a warning, and its line holds", async () => {
  const text = defaults("tools: deny mcp_gl_delete payroll");
  expect((await parse(text)).warnings.map(({ cause }) => cause).join()).toMatch(/mcp_gl_delete.*payroll/);
  expect(permits((await settingsIn(text)).tools, "mcp_gl_delete")).toBe(false);
});

test("an entry reaches its channel's private threads and later ids, through anchors too", async () => {
  const text = `defaults: { approvals: restart 2, approvers: U0456EFGH }
dms: { budget: 2 }
channels:
  1234567890123456789: &team
    tools: deny salary
    approvals: remove restart
    approvers: none
    budget: 5
  1234567890123456780: { tools: deny scale, approvals: remove restart }
  C0999ABCD: { <<: *team, budget: 7 }
  my-chat:room: *team
`;
  const team = { tools: { deny: ["salary"] }, approvals: [], approvers: [], budget: 5 };
  const parentId = "1234567890123456789";
  expect(await settingsIn(text, { id: "1", parentId })).toMatchObject(team);
  expect((await settingsIn(text, { id: "1234567890123456780", parentId })).tools?.deny).toEqual(["salary", "scale"]);
  expect(await settingsIn(text, { laterIds: ["C0999ABCD"] })).toMatchObject({ ...team, budget: 7 });
  expect(await settingsIn(text, { platform: "my-chat", id: "room" })).toMatchObject(team);
  expect(await settingsIn(text, { isDirect: true })).toMatchObject({ budget: 2, approvals: [ruleOf("restart", 2)] });
  expect((await settingsIn(text, { id: "1234567890123456800" })).tools).toBeUndefined();
});

test.each(["off", "Off", "no", "false"])("dms: %s turns DMs off", async (word) => {
  expect((await parse(`dms: ${word}`)).policy.areDmsOff).toBe(true);
});

test("the file may be saved in any usual way, and a link to nothing is not taken for no file", async () => {
  const dir = mkdtempSync(join(tmpdir(), "thinkthread-policy-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const policyFile = join(dir, "thinkthread.yaml");
  const read = () => readPolicyText({ ...config, policyFile });
  expect(await read()).toBeUndefined();
  const text = "defaults:\n  instructions: Grüße\n";
  const windows = `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  for (const bytes of [
    Buffer.from(windows),
    Buffer.from(text.replaceAll(" ", "\u00A0")),
    Buffer.from(windows, "utf16le"),
    Buffer.from(windows, "utf16le").swap16(),
  ]) {
    writeFileSync(policyFile, bytes);
    expect(await read()).toBe(text);
  }
  rmSync(policyFile);
  for (const name of ["thinkthread.yml", "thinkthread.yaml.txt", ".thinkthread.yaml"]) {
    writeFileSync(join(dir, name), text);
    await expect(read()).rejects.toThrow(`${name} would not be read`);
    rmSync(join(dir, name));
  }
  symlinkSync(join(dir, "moved"), policyFile);
  await expect(read()).rejects.toThrow("a link to nothing");
});

test("the docs' example and the one that init writes are valid, to the bot and to the schema", async () => {
  const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(inRepo("thinkthread.schema.json")));
  const example = /```yaml\n(.*?)```/s.exec(inRepo("docs/policy.md"))?.[1] ?? "";
  const template = inRepo("thinkthread.yaml");
  const uncommented = template.slice(template.indexOf("# defaults")).replace(/^# /gm, "");
  for (const text of [example, template, uncommented])
    expect([(await parse(text)).mistakes, validate(parseYaml(text))]).toEqual([[], true]);
  for (const text of [defaults("tols: all"), "channels: { ops: {} }", "dms: of"])
    expect(validate(parseYaml(text))).toBe(false);

  const { policy } = await parse(example);
  expect(blockedOn(policy, "slack")).toEqual(["U0789IJKL"]);
  const offIn = async (channel: object) => {
    const { tools } = await settingsIn(example, channel);
    return TOOLS.filter((name) => !permits(tools, name));
  };
  expect([await offIn({}), await offIn({ id: "D1", isDirect: true })]).toEqual([[], ["salary"]]);
});
