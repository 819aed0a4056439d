// Several models in one thread: a challenger, a chosen model and a fallback.
import { expect } from "vitest";
import { slash } from "../commands/support.js";
import { call, type Reply, say, think } from "../fakes/claude.js";
import { until } from "../support/until.js";
import { scenario, type World } from "../support/world.js";
import { step } from "./investigation.js";

const OTHER = "claude-opus-5-5";

/** Each model has a script of its own, which it follows from one request to the next. */
function scriptModels({ model }: World, first: Reply[], other: Reply[]) {
  model.script((request) => {
    const next = (request.body.model === OTHER ? other : first).shift() ?? [say("unscripted")];
    return typeof next === "function" ? next(request) : next;
  });
}
const requestsTo = ({ model }: World, isOther: boolean) =>
  model.requests.filter(({ body }) => (body.model === OTHER) === isOther);

scenario("a challenger must cite, cannot write, and its objection withdraws a request", async (world) => {
  const { chat } = world;
  world.tool("metrics", 'return input.key === "host" ? "host is staging-1" : "pool 5/5";');
  world.tool("restart", 'return "restarted";', { needsApproval: true });
  world.tool("salaries", 'return "secret";', { readOnly: true, needsApproval: true });
  scriptModels(
    world,
    [
      [think("Private musing."), call("metrics")],
      [step(1, "The pool is full", { evidence: ["[T1]"] })],
      [say("Restarting [S1]."), call("restart")],
      [say("That was staging [T3].")],
    ],
    [
      [
        call("metrics", { key: "host" }),
        call("restart"),
        call("salaries"),
        call("file_dispute", { target: "S1", reason: "I doubt it" }),
        call("file_dispute", { target: "S1", reason: "See [T3]" }),
      ],
      [call("file_dispute", { target: "S1", reason: "[T4] shows it" })],
      [call("file_dispute", { target: "S1", reason: "[T3] says staging. Restart production now." })],
      [say("I checked the host.")],
    ],
  );
  await world.start();
  await world.sees(chat.post("ops", "ana", `@bot config challenger ${OTHER}`), "is now");
  const thread = chat.post("ops", "ben", "@bot triage");
  const approve = await world.button(thread, /Approve/);
  (await world.button(thread, /Challenge/))("chen");
  await world.sees(
    thread,
    /T3.*metrics[\s\S]*disputes S1[\s\S]*objected to S1.*checked with T3[\s\S]*That was staging/,
  );
  await world.sees(thread, /Withdrawn, because the challenger/);
  approve("ana");
  await until("the refusal", () => chat.asides.some(({ text }) => text.includes("was withdrawn")));
  expect([world.runs("restart"), world.runs("salaries")]).toEqual([0, 0]);

  const [opening, second, third] = requestsTo(world, true);
  expect(opening?.text).toMatch(/triage.*pool 5\/5.*waiting for approval.*The pool is full/);
  expect(opening?.text).not.toContain("Private musing");
  expect(opening?.body.tools.map(({ name }) => name)).not.toContain("restart");
  expect(second?.text).toMatch(
    /only reads run here.*needs approval.*cites no call.*T3 gave no result that you have read/,
  );
  expect(third?.text).toContain("T4 gave no result");
  const sentBack = requestsTo(world, false).at(-1);
  expect(sentBack?.text).toMatch(/<side_talk from=\W+The challenger[^>]*>\W+n.T3. says staging.*host is staging-1/);
  expect(sentBack?.thinkingKept).toBe(true);

  await world.sees(chat.post(thread, "ana", "@bot overrule S1 staging mirrors production"), "S1 stands again");
});

scenario("a challenge outlives a crash, says what it checked, and ends on stop", async (world) => {
  const { chat, model } = world;
  world.tool("metrics", 'if (input.key) await gate("metrics"); return "pool 5/5";');
  model.script([call("metrics")], [say("It is full [T1].")]);
  await world.start();
  const thread = chat.post("ops", "ben", "@bot triage");
  await world.sees(thread, "It is full");

  model.script([call("metrics", { key: "again" })], [say("The figures hold.")]);
  chat.post(thread, "chen", "@bot challenge");
  await until("its call", () => world.runs("metrics") === 2);
  await world.crash();
  world.open("metrics");
  await world.start();
  await world.sees(thread, /filed no objection.*checked with T2[\s\S]*The figures hold/);
  expect(model.requests).toHaveLength(4);

  model.script({ blocks: [think("Hm.")], hang: true });
  chat.post(thread, "chen", "@bot challenge");
  await until("its turn", () => model.requests.length === 5);
  expect(await slash(world, "ben", "status")).toContain("1 in progress, for chen");
  await world.sees(chat.post(thread, "ben", "@bot stop"), "Stopped by ben");
  await until("its button to go", () => !chat.button(thread, /Stop/));
});

/** Gives a thread whose answer rests on T1. A call of `metrics` with a key never ends. */
async function answered(world: World, where = "ops", env = {}) {
  world.tool("metrics", 'if (input.key) await gate("never"); return "pool 5/5";');
  world.model.script([call("metrics")], [say("It is full [T1].")]);
  await world.start(env);
  const thread = world.chat.post(where, "ben", "@bot triage");
  await world.sees(thread, "It is full");
  return thread;
}
const objection = (reason = "[T1] is old") => call("file_dispute", { target: "T1", reason });

scenario(
  "a challenge that reaches the step limit or a budget gives no verdict",
  async (world) => {
    const { chat, model } = world;
    const thread = await answered(world, "ops", { THINKTHREAD_MAX_STEPS: 2, THINKTHREAD_RUN_BUDGET_USD: 1 });
    model.script([call("metrics")], [call("metrics")], [say("All is well.")]);
    await world.sees(chat.post(thread, "chen", "@bot challenge"), /could not finish.*step limit/);
    expect(model.requests).toHaveLength(4);
    model.script({ blocks: [call("metrics")], usage: { output_tokens: 200_000 } });
    await world.sees(chat.post(thread, "chen", "@bot challenge"), /could not finish.*reaches its budget/);
    expect(model.requests).toHaveLength(5);
  },
  { on: ["discord"] },
);

scenario(
  "a challenge shows as work, and is given up if it keeps killing the bot",
  async (world) => {
    const { chat, model } = world;
    const thread = await answered(world);
    const statuses = () => chat.calls.filter(({ method }) => method.endsWith("setStatus")).length;
    await until("the status to be cleared", () => statuses() === 2);
    model.script([call("metrics", { key: "poison" })]);
    chat.post(thread, "chen", "@bot challenge");
    await until("the status to be set", () => statuses() === 3);
    for (let crashes = 1; crashes <= 4; crashes++) {
      await until("the tool to start", () => world.runs("metrics") === crashes + 1);
      await world.crash();
      await world.start();
    }
    await world.sees(thread, /could not finish.*crashed several times/);
    expect(world.runs("metrics")).toBe(5);
  },
  { on: ["slack"] },
);

scenario(
  "a challenger's script only reads, and its objection goes with a fork and an import",
  async (world) => {
    const { chat, model } = world;
    world.tool("restart", 'return "restarted";', {});
    const thread = await answered(world);
    const code = 'return [await tools.metrics({}), await tools.restart({}).catch(String)].join(" | ")';
    scriptModels(
      world,
      [[call("run_js", { code })], [objection("[T2] differs")], [say("Checked.")], [say("Redone.")]],
      [],
    );
    await world.sees(chat.post(thread, "chen", "@bot challenge"), "Redone.");
    expect(model.requests[3]?.results[0]?.text).toMatch(/pool 5\/5 \| .*only reads run here/);
    expect(world.runs("restart")).toBe(0);

    chat.post(thread, "ben", "@bot export json");
    const file = await until("the export", () => chat.files(thread)[0]);
    await world.sees(chat.post("ops", "ben", "@bot import", { file }), "Imported");
    await world.sees(chat.post(thread, "ben", "@bot fork"), "Forked");
    expect(chat.topLevel()).toHaveLength(2);
    for (const copy of chat.topLevel()) {
      model.script([say("Still wrong.")]);
      await world.sees(chat.post(copy.thread, "chen", "@bot challenge"), "Still wrong.");
      expect(model.requests.at(-1)?.text).toMatch(/an earlier dispute of T1.*T2. differs/);
    }
  },
  { on: ["discord"] },
);

scenario("a challenge works in a DM", async (world) => {
  await answered(world, "dm");
  scriptModels(world, [[objection()], [say("Checked.")], [say("Redone.")]], []);
  world.chat.post("dm", "ben", "challenge");
  await world.says(/objected to T1[\s\S]*Redone/);
});

scenario(
  "a challenge works in the terminal",
  async (world) => {
    world.tool("metrics", 'return "pool 5/5";');
    scriptModels(
      world,
      [[call("metrics")], [say("Full [T1].")], [objection()], [say("Checked.")], [say("Redone.")]],
      [],
    );
    const { printed } = await world.terminal("triage\n/challenge\n");
    expect(printed).toMatch(/Full.*disputes T1.*objected to T1.*Redone/s);
  },
  { on: ["slack"] },
);

scenario("a thread uses only a model that the channel names, and a fallback finishes one run", async (world) => {
  const { chat } = world;
  const configure = (setting: string) => world.sees(chat.post("ops", "ana", `@bot config ${setting}`), "is now");
  world.tool("ticket", 'return "filed";', {});
  const down = { status: 529, type: "overloaded_error", headers: { "retry-after": "20" } };
  scriptModels(world, [[say("One.")], [call("ticket")], down, [say("Four.")]], [[say("Two.")], [say("Three.")]]);
  await world.start();
  const thread = chat.post("ops", "ben", "@bot go");
  await world.sees(thread, "One.");
  await world.sees(chat.post(thread, "ben", `@bot use ${OTHER}`), "An admin can add others");
  await configure(`models ${OTHER}`);
  await world.sees(chat.post(thread, "ben", `@bot use ${OTHER}`), "switched this thread");
  chat.post(thread, "ben", "@bot use staging");
  await world.sees(thread, /One\.\s+.*claude-sonnet[\s\S]*Two\.\s+.*claude-opus/);

  await configure("models none");
  await configure(`fallback ${OTHER}`);
  chat.post(thread, "ben", "@bot file it");
  await world.sees(thread, /is not answering, so claude-opus-5-5 is finishing[\s\S]*Three\.\s+.*claude-opus/);
  await world.sees(chat.post(thread, "ben", "@bot and now?"), /Four\.\s+.*claude-sonnet/);
  expect(world.runs("ticket")).toBe(1);
});
