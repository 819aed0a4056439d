// A thread whose turns come from more than one vendor.
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { call, say, think } from "../fakes/claude.js";
import { startOpenAi } from "../fakes/openai.js";
import { tell, told } from "../features/workflows/support.js";
import { until } from "../support/until.js";
import { scenario, type World } from "../support/world.js";

const OTHER = "openai:local";

function withOpenAi(run: (world: World, other: Awaited<ReturnType<typeof startOpenAi>>) => Promise<void>) {
  return async (world: World) => {
    const other = await startOpenAi();
    await run(world, other).finally(other.close);
    expect(other.violations).toEqual([]);
  };
}

const opened = async ({ chat }: World, words: string) =>
  (await until(words, () => chat.topLevel().find(({ text }) => text.includes(words)))).thread;

for (const [api, platform] of [
  ["chat", "slack"],
  ["responses", "discord"],
] as const) {
  scenario(
    `export, import, fork, workflow and dispute work after a turn on ${api}`,
    withOpenAi(async (world, other) => {
      const { chat, model } = world;
      world.tool("metrics", 'return "pool 5/5";');
      model.script([think("Mine."), say("Claude here.")]);
      other.script([think("Foreign musing."), call("metrics")], [say("Full [T1].")], [say("Other here.")]);
      await world.start({ ...other.env, THINKTHREAD_OPENAI_API: api });
      await tell(world, "ops", "ana", `config models ${OTHER}`, /is now/);
      const { thread } = await tell(world, "ops", "ben", "hello", /Claude here/);
      await tell(world, thread, "ben", `use ${OTHER}`, /switched/);
      await tell(world, thread, "ben", "is the pool full?", /Foreign musing[\s\S]*Full[\s\S]*openai:local/);

      await tell(world, thread, "ben", "save pool", /Saved pool/);
      await tell(world, "ops", "ben", "run pool", /pool: complete[\s\S]*Claude here/);
      expect(world.runs("metrics")).toBe(2);

      chat.post(thread, "ben", "@bot export md");
      expect(String((await until("the report", () => chat.files(thread)[0])).bytes)).toContain("Full [T1].");
      chat.post(thread, "ben", "@bot export json");
      chat.post("sales", "chen", "@bot import", { file: await until("the export", () => chat.files(thread)[1]) });
      const copy = await opened(world, "imported");
      await world.sees(copy, "starts with 1 call");
      await tell(world, copy, "chen", "what was it?", /Claude here/);
      expect(told(world)).toContain("pool 5/5");

      chat.post(thread, "chen", "@bot fork");
      const fork = await opened(world, "forked");
      await world.sees(thread, "Forked into");
      await tell(world, fork, "chen", "what else?", /Other here/);
      expect(other.requests.at(-1)?.text).toContain("Foreign musing.");

      await tell(world, thread, "ben", "use default", /switched/);
      await tell(world, thread, "chen", "dispute T1 that was staging", /Claude here/);
      expect(told(world)).toMatch(/pool 5\/5.*that was staging/s);
      expect(model.requests.at(-1)?.thinkingKept).toBe(true);
      expect(model.requests.filter(({ text }) => text.includes("Foreign musing."))).toEqual([]);
      expect(other.requests.filter(({ text }) => text.includes("Mine."))).toEqual([]);
    }),
    { on: [platform] },
  );
}

scenario(
  "with no Claude key, a Claude model is refused when it is set and in the thread, and failures name their model",
  withOpenAi(async (world, other) => {
    await world.start();
    await tell(world, "sales", "ana", "config model claude-opus-5-6", /is now/);
    await tell(world, "ops", "ana", `config fallback ${OTHER}`, /cannot use openai:local. OPENAI_API_KEY is not set/);
    await world.stop();

    await world.start({ ...other.env, ANTHROPIC_API_KEY: "", THINKTHREAD_MODEL: OTHER });
    const missing = /cannot use claude-opus-5-6. ANTHROPIC_API_KEY is not set/;
    await tell(world, "ops", "ana", "config challenger claude-opus-5-6", missing);
    await tell(world, "sales", "ben", "hello", missing);
    other.script({ status: 400, message: "maximum context length" }, { blocks: [], stop: "refusal" });
    const file = { name: "log.txt", bytes: Buffer.from("line\n".repeat(2000)) };
    const thread = world.chat.post("ops", "ben", "@bot read this", { file });
    await world.sees(thread, /too long for openai:local[\s\S]*openai:local declined/);
    expect(world.model.requests).toEqual([]);
  }),
  { on: ["slack"] },
);

scenario(
  "tool files have OpenAI's variables, and MCP servers do not",
  withOpenAi(async (world, other) => {
    const server = fileURLToPath(new URL("../fakes/mcp-server.mjs", import.meta.url));
    world.write("mcp_config.json", { mcpServers: { own: { command: process.execPath, args: [server] } } });
    world.tool("variables", "return Object.keys(process.env).join();");
    for (const tool of ["variables", "mcp_own_launch"]) {
      const { printed } = await world.cli(["tools", "run", tool], { env: other.env });
      expect([printed.includes("HOME"), printed.includes("OPENAI")], printed).toEqual([true, tool === "variables"]);
    }
  }),
  { on: ["slack"] },
);
