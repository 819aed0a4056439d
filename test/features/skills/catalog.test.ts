import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readConfig } from "../../../src/config/index.js";
import { catalog } from "../../../src/features/skills/catalog.js";
import { Secrets } from "../../../src/secrets/mask.js";

const load = (skillsDir) =>
  catalog.load({ config: readConfig({ THINKTHREAD_SKILLS_DIR: skillsDir }), secrets: new Secrets({}) }, undefined);

function loadFiles(files) {
  const dir = mkdtempSync(join(tmpdir(), "thinkthread-skills-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(join(dir, name, ".."), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return load(dir);
}

const skill = (fields) => `---\n${fields}\n---\nFence it.\n`;
const CLEAN = skill("name: failover\ndescription: Use when: the café is down");

test.each([
  ["an unquoted colon", CLEAN],
  ["a BOM and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
  ["blank lines first, and spaces after the dashes", `\n\n${CLEAN.replaceAll("---", "--- ")}`],
  ["a folded description", skill("description: >-\n  Use when: the\n\tcafé is down\nname: failover")],
  ["a description on the next lines", skill("Description:\n  Use when: the\n  café is down")],
  ["quotes and a comment", skill('name: failover # ours\n# old\ndescription: "Use when: the caf\\u00e9 is down"')],
  ["a slip in another field", skill("hint: [a] [b\ndescription: Use when: the café is down\nmetadata:\n  name: x")],
])("a skill loads with %s", async (_, content) => {
  expect(await loadFiles({ "failover/skill.md": content })).toMatchObject({
    skills: [{ name: "failover", description: "Use when: the café is down", text: "Fence it." }],
    faults: [],
  });
});

test.each(["Tell #ops first", '"Slow" means over 2 s', "[beta] *only* on call"])(
  "%s is kept as typed",
  async (text) => {
    expect((await loadFiles({ "a/SKILL.md": skill(`description: ${text}`) })).skills[0].description).toBe(text);
  },
);

test("a broken skill costs only itself, and its cause is named", async () => {
  const { skills, faults } = await loadFiles({
    "README.md": "Our skills",
    "binary/SKILL.md": Buffer.alloc(64),
    "db/failover/SKILL.md": CLEAN,
    "empty/notes.txt": "",
    "loose.md": CLEAN,
    "open/SKILL.md": "---\ndescription: x\nFence it.",
    "twin/SKILL.md": CLEAN,
    "vague/SKILL.md": skill("name: vague"),
  });
  expect(skills.map(({ name }) => name)).toEqual(["failover"]);
  expect(Object.fromEntries(faults.map(({ subject, cause }) => [subject, cause]))).toEqual({
    binary: expect.stringContaining("not text"),
    empty: expect.stringContaining("no SKILL.md"),
    "loose.md": expect.stringContaining("folder of its own"),
    open: expect.stringContaining("not closed"),
    twin: expect.stringContaining("db/failover is already named"),
    vague: expect.stringContaining("no description"),
  });
});

test("the example's skill loads", async () => {
  expect(await load("examples/on-call/skills")).toMatchObject({ skills: [{ name: "checkout-latency" }], faults: [] });
});
