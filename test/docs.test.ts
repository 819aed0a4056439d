// Runs the code in the user docs as it is written there, against the built package.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { readConfig } from "../src/toolbox/mcp/config/read.js";
import runJs from "../tools/run_js.js";
import { call, say, startClaude } from "./fakes/claude.js";
import { startSlack } from "./fakes/slack.js";
import { configure } from "./toolbox/mcp/harness.js";
import { openChannel } from "./tools/support.js";

const CLI = resolve("dist/src/cli/main.js");

const blocksIn = (page: string) =>
  [...readFileSync(page, "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms)].map(([, language, code]) => ({ language, code }));
const codeIn = (page: string, language: string, holding = "") =>
  blocksIn(page).find((block) => block.language === language && block.code.includes(holding))?.code ??
  expect.unreachable();

/** Runs Node in a new folder that has these files and the package, and gives what it printed. Rejects if it fails. */
async function node(args: string[], files: Record<string, string>, { env = {}, input = "" } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "thinkthread-docs-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const folder of ["node_modules", "tools"]) mkdirSync(join(cwd, folder));
  symlinkSync(resolve("."), join(cwd, "node_modules/thinkthread"));
  for (const [path, text] of Object.entries(files)) writeFileSync(join(cwd, path), text);
  const running = promisify(execFile)(process.execPath, args, { cwd, env: { HOME: cwd, ...env } });
  running.child.stdin?.end(input);
  return (await running).stdout;
}

async function startModel(options = {}) {
  const model = await startClaude(options);
  onTestFinished(model.close);
  return { model, env: { ANTHROPIC_API_KEY: "sk-ant-test-key", ANTHROPIC_BASE_URL: model.url } };
}

test("every block of code in the user docs has a test", () => {
  const pages = ["README.md", ...readdirSync("docs").map((file) => `docs/${file}`)];
  const found = pages
    .filter((page) => page.endsWith(".md") && page !== "docs/architecture.md")
    .flatMap((page) => blocksIn(page).map(({ language }) => `${page} ${language}`))
    .filter((block) => !block.endsWith(" sh"));
  expect(found).toEqual([
    "README.md ts",
    "docs/eval.md jsonc",
    "docs/mcp.md json",
    // test/features/policy/ reads this one.
    "docs/policy.md yaml",
    "docs/running.md js",
    "docs/scripts.md js",
    "docs/team.md js",
    // The command line's own tests run these four.
    ...["ts", "console", "ts", "console"].map((language) => `docs/tools.md ${language}`),
  ]);
});

test("the script that calls tools finds the service that is down", async () => {
  const { call, context } = openChannel();
  context.callTool = async (name, { service }) =>
    name === "list_services" ? '["search","checkout"]' : service === "search" ? "up" : "down";
  expect(await call(runJs, { code: codeIn("docs/scripts.md", "js") })).toBe('["checkout"]');
});

test("the README's tool answers a question, with the .env that is shown for a local model", async () => {
  const { model } = await startModel({ plain: true });
  model.script([call("stock", { sku: "A1" })], [say("There are twelve [T1].")]);
  const dotEnv = codeIn("docs/configuration.md", "sh", "ANTHROPIC_BASE_URL");
  const files = {
    "tools/stock.ts": codeIn("README.md", "ts"),
    ".env": dotEnv.replace(/^(ANTHROPIC_BASE_URL=).*/m, `$1${model.url}`),
  };
  expect(files[".env"]).toContain(model.url);
  expect(await node([CLI, "chat"], files, { input: "How many A1?\n" })).toContain("There are twelve");
  expect(model.requests.at(-1)?.body.model).toBe("qwen3");
  expect(model.requests.at(-1)?.results[0]?.text).toContain('{"sku":"A1","units":12}');
});

test("the reasoning tools print what the comments in their example say", async () => {
  const code = codeIn("docs/team.md", "js");
  const promised = [...code.matchAll(/^console\.log.*\n\/\/ (.*\n)/gm)].map(([, line]) => line);
  expect(promised).toHaveLength(2);
  expect(await node(["kit.mjs"], { "kit.mjs": code })).toBe(promised.join(""));
});

test("the embedding example connects to the platform that it has tokens for, stops and exits", async () => {
  const [{ env }, slack] = await Promise.all([startModel(), startSlack()]);
  onTestFinished(slack.close);
  await node(["bot.mjs"], { "bot.mjs": codeIn("docs/running.md", "js") }, { env: { ...env, ...slack.env } });
  expect(slack.calls.map(({ method }) => method)).toContain("apps.connections.open");
  expect(slack.violations).toEqual([]);
});

test("the example suite passes a model that follows its policy", async () => {
  const { model, env } = await startModel();
  model.script([call("get_order", { id: 118 })], [say("It is over 30 days old.")]);
  const args = [CLI, "eval", "suite.jsonc", "--trials", "1", "--think", "on", "--json"];
  const printed = await node(args, { "suite.jsonc": codeIn("docs/eval.md", "jsonc") }, { env });
  expect(JSON.parse(printed).trials).toMatchObject([{ case: "too old", status: "passed" }]);
  expect(model.requests.at(-1)?.results[0]?.text).toContain('"ageInDays":41');
});

// It is only read, since one server would be downloaded and the other does not exist.
test("the example MCP config has two servers and no fault", async () => {
  const { options } = configure(codeIn("docs/mcp.md", "json"), { TICKETS_TOKEN: "tickets-secret" });
  expect(await readConfig(options)).toMatchObject({
    servers: [
      { name: "memory", target: { command: "npx" } },
      { name: "tickets", target: { headers: { Authorization: "Bearer tickets-secret" } } },
    ],
    unstarted: [],
    faults: [],
  });
});
