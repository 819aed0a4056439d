import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import * as library from "../../src/index.js";
import { call, say } from "../fakes/claude.js";
import { scenario } from "../support/world.js";

scenario(
  "the embedding example answers through its own adapter and tool, then exits by itself",
  async ({ model, dir }) => {
    model.script([call("stock", { sku: "A1" })], [say("Twelve are in stock [T1].")]);
    const example = fileURLToPath(new URL("../../examples/embed.mjs", import.meta.url));
    const env = { HOME: dir, ANTHROPIC_API_KEY: "sk-ant-test-key", ANTHROPIC_BASE_URL: model.url };
    const { stdout } = await promisify(execFile)(process.execPath, [example], { cwd: dir, env });
    expect(stdout).toContain("Twelve are in stock (stock, sku: A1).");
    expect(model.requests[1]?.results[0]?.text).toContain('"units":12');
  },
  { on: ["slack"] },
);

test("the library exports its public API and nothing else", () => {
  const kit = ["createReasoningTools", "toAnthropicTools", "toBedrockTools", "toOpenAiTools"];
  const forTools = ["decodeText", "defineTool", "escapeIfCsv", "resultTable"];
  expect(Object.keys(library).sort()).toEqual(["ChatError", "createBot", ...forTools, ...kit].sort());
});

test("a bot with nowhere to listen says what to set", async () => {
  await expect(library.createBot({ env: {} })).rejects.toThrow("SLACK_BOT_TOKEN");
});
