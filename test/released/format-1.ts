// What must hold of the released store in test/fixtures/format-1, on either database.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { call, say, startClaude } from "../fakes/claude.js";
import { startDiscord } from "../fakes/discord.js";
import { startSlack } from "../fakes/slack.js";
import { BEN, createChat, createTools, PNG } from "../fixtures/format-1/bot.mjs";
import { until } from "../support/until.js";
import { createBot, describeThreads, FIXTURE, readFixture, storeJoinedWorkflow } from "./support.js";

/** An hour after the store was written, and the next slot of its schedule. */
const RESTARTED_AT = Date.parse("2026-03-06T11:00:00Z");
const NEXT_SLOT = Date.parse("2026-03-13T08:00:00Z");

/** In the thread "team/urls", the result of each of these held https://<its name>.example. "person" wrote one too. */
const VOUCHING = `person find_tools web_fetch web_search find_place get_forecast mcp_github_search sql watch recall
  read_chat`.split(/\s+/);
const NOT_VOUCHING = `think chain_of_thought_step get_chain_summary clear_chain export_chain import_chain
  generate_hypotheses map_assumptions calibrate_confidence run_js read_result chart remember run_workflow list_workflows
  read_file write_file edit_file share_file delete_file list_files failed echoed`.split(/\s+/);

const AT_REST =
  `ops/incident lab/reasoning sales/kpis sales/m130 sales/m135 team/faults team/long team/media team/stopped
  team/m67 team/m71 team/urls team/window`.split(/\s+/);

/** `load` fills a store, and gives the variables that point to it if it is not the one in `dataDir`. */
export function testFormat1(load: (dataDir: string) => Promise<Record<string, string> | undefined>) {
  const dataDir = mkdtempSync(join(tmpdir(), "thinkthread-released-"));
  const env = {
    ANTHROPIC_API_KEY: "sk-ant-test-key",
    THINKTHREAD_DATA_DIR: dataDir,
    THINKTHREAD_TOOLS_DIR: join(dataDir, "tools"),
    THINKTHREAD_MCP_CONFIG: join(dataDir, "mcp_config.json"),
    THINKTHREAD_LOG_LEVEL: "error",
    // The tests share one bot, and between them send more than 60 messages from one person within seconds.
    THINKTHREAD_QUESTIONS_PER_MINUTE: "1000",
  };
  const described = new Map<string, string>();
  beforeAll(async () => {
    Object.assign(env, await load(dataDir));
    for (const [id, text] of await describeThreads(env)) described.set(`${id.replace(/\W+/g, "-")}.txt`, text);
  });
  afterAll(() => rmSync(dataDir, { recursive: true, force: true }));

  const expected = readdirSync(new URL("expected", FIXTURE));
  test("the store has the threads that the release left in it", () => {
    expect([...described.keys()].sort()).toEqual(expected.sort());
  });
  test.each(expected)("the transcript, labels and item ids are those of %s", (file) => {
    expect(described.get(file)).toBe(readFixture(`expected/${file}`));
  });
  describe("a bot started on the store", () => testBot(env));
}

/** These share one bot, and run in order. */
function testBot(env: Record<string, string>) {
  const chat = createChat("new");
  const ran: string[] = [];
  const realNow = Date.now;
  let model: Awaited<ReturnType<typeof startClaude>>;
  let bot: Awaited<ReturnType<typeof createBot>>;

  const given = {
    name: "given",
    description: "Lists the URLs that count as given.",
    input_schema: { type: "object" },
    readOnly: true,
    async execute(_input, { thread }) {
      const names = [...VOUCHING, ...NOT_VOUCHING];
      const seen = await Promise.all(names.map((name) => thread.hasSeenUrl(`https://${name}.example`)));
      return names.filter((_, index) => seen[index]).join(" ");
    },
  };
  const tools = [...createTools((name) => void ran.push(name)), given];
  async function start(at: number, more = {}) {
    const offset = at - realNow();
    Date.now = () => realNow() + offset;
    bot = await createBot({ env: { ...env, ANTHROPIC_BASE_URL: model.url, ...more }, adapters: [chat.adapter], tools });
  }

  /** The model makes the call that a message spells out. Its answer is then all that it was told since its last turn. */
  function echo({ body: { messages } }) {
    const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    const blocks = news.flatMap(({ role, content }) => (role === "user" ? content : []));
    const text = blocks.flatMap((block) => block.content ?? block).flatMap((block) => block.text ?? []);
    const [, name, input] = /^Call (\w+) (\{.*\})$/m.exec(text.join("\n")) ?? [];
    return name ? [call(name, JSON.parse(input))] : [say(`Told: ${text.join("\n")}`)];
  }
  const answerIn = async (where: string, from = 0) => {
    const isAnswer = (sent) => sent.where.startsWith(where) && !sent.isLive && sent.text?.includes("Told: ");
    return (await until(`an answer in ${where}`, () => chat.sent.slice(from).find(isAnswer))).text;
  };
  const answerAfter = async (where: string, act: () => Promise<unknown>) => {
    const from = chat.sent.length;
    await act();
    return answerIn(where, from);
  };
  const ask = (where: string, text: string) => answerAfter(where, () => chat.mention(where, text));
  const use = (where: string, tool: string, input = {}) => ask(where, `Call ${tool} ${JSON.stringify(input)}`);
  const reply = async (where: string, command: string) => (await chat.command(where, command)).text;

  beforeAll(async () => {
    model = await startClaude();
    model.script(echo);
    await start(RESTARTED_AT);
  });
  afterAll(async () => {
    await bot?.stop();
    Date.now = realNow;
    model.close();
    expect(model.violations).toEqual([]);
  });

  test("repeats the read that a crash cut off, but not the write, and touches no other thread", async () => {
    expect(await answerIn("team/crashed-read")).toContain("[T1] <tool_output>\n42");
    expect(await answerIn("team/crashed-write")).toMatch(/\[T1\] .*restarted/);
    expect(ran).toEqual(["orders"]);
    expect(chat.sent.filter(({ where }) => !where.startsWith("team/crashed"))).toEqual([]);
  });

  test("has the spend", async () => {
    expect(await reply("ops", "usage")).toContain("$0.13 (9 model calls, 29,895 tokens)");
    expect(await reply("dm", "usage")).toContain("674 of them on a model with no known price");
  });

  test("has the settings", async () => {
    const settings = await reply("ops", "config");
    const values = ["claude-opus-5-5", "high", "2,048", "compact", "$12.50", "Europe/Berlin", "Never page anyone."];
    for (const value of [...values, "metrics, logs, run_js", "ben, whoever asked"]) expect(settings).toContain(value);
  });

  test("has the notes, and does not reuse their numbers", async () => {
    const notes = await reply("ops", "notes");
    expect(notes).toContain("Exclude test accounts.");
    expect(notes).toContain("ben");
    expect(notes).not.toContain("50 connections");
    expect(await reply("ops", "remember One more.")).toContain("Note 3");
    expect(await reply("team", "notes")).toContain("Restarts need a ticket.");
  });

  test("takes a click on the approval that was waiting, and edits the message that asked", async () => {
    const where = "team/approvals";
    const answer = await answerAfter(where, () => chat.click(where, "approve:9:approvals"));
    expect(answer).toContain("[T10] <tool_output>\nRestarted.");
    expect(model.requests.at(-1)?.thinkingKept).toBe(true);
    await until("the edit", () => chat.sent.some((sent) => sent.where === where && /^m\d+$/.test(sent.ref)));
  });

  test("runs a tool that was always allowed without asking", async () => {
    expect(await use("team/granted", "scale")).toContain("Scaled.");
  });

  test("has the tools' data, the files and the whole of a long result", async () => {
    expect(await use("team/data", "count")).toContain("Counted to 2.");
    await chat.command("ops", "config tools all");
    expect(await use("ops/text", "read_file", { path: "app.log" })).toContain("02:10 größe <alert>");
    await use("ops/image", "read_file", { path: "graph.png" });
    expect(model.requests.at(-1)?.text).toContain(PNG.toString("base64"));
    expect(await use("lab/file", "import_chain", { file_path: "chain.json" })).toContain("Imported 1 step");
    const { text, files = [] } = await chat.command("ops/incident", "show T2");
    expect(text + files.map(({ data }) => Buffer.from(data))).toContain("the last line");
  });

  test("saves a stored thread as the workflow that the release made of it", async () => {
    await chat.command("sales/kpis", "save copy");
    const calls = (text: string) => text.split("\n").filter((line) => /orders|metrics|run_js|count/.test(line));
    const saved = calls(await reply("sales", "workflows kpis"));
    expect(saved.join("\n")).toMatch(/orders.*metrics.*(run_js.*){4}/s);
    expect(calls(await reply("sales", "workflows copy"))).toEqual(saved);
  });

  test("carries a new dispute to a workflow that the release saved", async () => {
    await answerAfter("sales/kpis", () => chat.command("sales/kpis", "dispute T1 Test orders.", { author: BEN }));
    const isCarried = async () => /ben disputed.*Test orders/.test(await reply("sales", "workflows kpis"));
    await until("the objection", isCarried);
    await chat.command("sales/kpis", "overrule T1 They were real.", { author: BEN });
    await until("the objection to go", async () => !(await isCarried()));
  });

  test("parts the messages that the release joined, and replays no later one as an order", async () => {
    const [question, ...later] = await storeJoinedWorkflow(env, "test:W:team/approvals", "joined");
    const details = await reply("team", "workflows joined");
    expect(details).toContain(`**Question:** ${question}\n`);
    expect(details).toContain(`: ${later[0]}\n`);
    const told = await answerAfter("team/", () => chat.command("team", "run joined"));
    expect([...told.matchAll(/<team_message.*\n(.*)/g)].map(([, text]) => text)).toEqual([question]);
    expect(told).toContain(`\n${later[0]}\n</side_talk>`);
    expect(told).not.toContain("still wanted");
  });

  test("goes on in each thread with its thinking still valid, and posts nothing again", async () => {
    const from = { sent: chat.sent.length, requests: model.requests.length };
    await Promise.all(AT_REST.map((where) => ask(where, "Anything new?")));
    const withThinking = model.requests.slice(from.requests).filter(({ text }) => text.includes('"signature"'));
    expect(withThinking.map(({ thinkingKept }) => thinkingKept)).toEqual(Array(8).fill(true));
    const posts = chat.sent.slice(from.sent).filter(({ kind, isLive }) => ["post", "upload"].includes(kind) && !isLive);
    expect(posts.filter(({ text }) => !text?.includes("Told: "))).toEqual([]);
  });

  test("goes on in a direct message's current conversation", async () => {
    await answerAfter("dm", () => chat.mention("dm/later", "Who am I?", { inThread: false }));
    expect(model.requests.at(-1)?.body.model).toBe("local-model");
    expect(model.requests.at(-1)?.text).toContain("My name is Ana.");
  });

  test("spreads a new dispute through a stored read_result", async () => {
    const dispute = () => chat.command("ops/incident", "dispute T2 Old log.", { author: BEN });
    expect(await answerAfter("ops/incident", dispute)).toContain("now stale:\nS2: The pool ran out\nWeigh");
  });

  test("lifts a stored dispute in its own thread when it is overruled in a fork", async () => {
    const from = chat.sent.length;
    const sentWith = (text: string, where = "ops/") =>
      until(text, () =>
        chat.sent.slice(from).find((sent) => sent.where.startsWith(where) && sent.text?.includes(text)),
      );
    await chat.command("ops/incident", "fork");
    const fork = await sentWith("This thread starts with");
    await chat.command(fork.where, "overrule S4 It is short enough.");
    expect((await sentWith("overruled the dispute of S4", "ops/incident")).text).toContain("It is short enough.");
  });

  test("lets the same stored results vouch for a URL", async () => {
    await chat.command("team", "config tools all");
    expect(await use("team/urls", "given")).toContain(`<tool_output>\n${VOUCHING.join(" ")}\n</tool_output>`);
  });

  test("imports the JSON export as the release did", async () => {
    await chat.command("archive", "import", { files: { "export.json": Buffer.from(readFixture("export.json")) } });
    const imported = await describeThreads(env, "test:W:archive/");
    expect([...imported.values()]).toEqual([readFixture("export.expected.txt")]);
  });

  test("exports each thread in a form that imports", async () => {
    for (const where of AT_REST) {
      const { files } = await chat.command(where, "export json");
      const attached = { files: { "thread.json": files[0].data } };
      expect((await chat.command(where.replace("/", "-"), "import", attached)).text, where).toContain("Imported");
    }
  });

  test("a week later, fires the schedule, and finds the channels that Slack and Discord used", async () => {
    await bot.stop();
    const fakes = await Promise.all([startSlack(), startDiscord()]);
    try {
      const answer = await answerAfter("sales/", () => start(NEXT_SLOT, { ...fakes[0].env, ...fakes[1].env }));
      expect(answer).toContain('Now (ok): orders {"day":"2026-03-12"}');
      expect(answer).toContain('Last time (2026-03-03T10:00Z): orders {"day":"2026-03-02"}');
      for (const fake of fakes) {
        const thread = fake.post("ops", "ana", "@bot notes");
        expect(await until("the notes", () => fake.replies(thread)[0])).toContain(`This was said on ${fake.platform}`);
      }
    } finally {
      await bot.stop();
      for (const fake of fakes) fake.close();
    }
  });
}
