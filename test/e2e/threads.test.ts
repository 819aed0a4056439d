import { expect } from "vitest";
import { type ClaudeRequest, call, say, think } from "../fakes/claude.js";
import { type FakeDiscord, startDiscord } from "../fakes/discord.js";
import { until } from "../support/until.js";
import { count, scenario, type World } from "../support/world.js";

const conversation = (request?: ClaudeRequest) => JSON.stringify(request?.body.messages);

/** Has the model answer "Q1" with "A1". The returned function waits for an answer, and gives what the model saw. */
function answerByNumber({ model }: World) {
  const numberOf = (request: ClaudeRequest) => conversation(request).match(/Q\d+/g)?.at(-1)?.slice(1);
  model.script((request) => [think("Pondering."), say(`Answer A${numberOf(request)}.`)]);
  return async (number: number, shown: () => string) => {
    await until(`answer ${number}`, () => shown().includes(`Answer A${number}.`));
    return conversation(model.requests.findLast((request) => numberOf(request) === String(number)));
  };
}

scenario("an existing thread is read once, and nothing but a mention starts a run", async (world) => {
  const { chat, model } = world;
  const seenFor = answerByNumber(world);
  const thread = chat.post("ops", "monitor", "", { alert: "disk 97% on db-3" });
  chat.post(thread, "chen", "it began at noon, @ana");
  await world.start();

  const mention = chat.post(thread, "ben", "@bot Q1");
  mention.redeliver();
  const shown = () => world.shown(thread);
  expect(await seenFor(1, shown)).toMatch(/monitor.*disk 97% on db-3.*chen.*it began at noon, @ana.*ben.*Q1/);

  mention.redeliver();
  chat.post(thread, "chen", "we rolled back");
  chat.post(thread, "monitor", "@bot resolved by itself");
  chat.post("ops", "chen", "lunch, anyone?");
  chat.post(thread, "ana", "@bot Q2");
  await seenFor(2, shown);
  chat.post(thread, "ben", "@bot Q3");
  const seen = await seenFor(3, shown);

  for (const text of ["disk 97%", "at noon", "rolled back", "by itself", "Q1", "Q2", "Answer A1"])
    expect(count(seen, text), text).toBe(1);
  expect(seen).not.toContain("lunch");
  expect(model.requests).toHaveLength(3);

  if (chat.platform !== "discord") return;
  const post = chat.post("forum", "chen", "the build breaks on arm");
  chat.post(post, "ben", "@bot Q4");
  expect(await seenFor(4, () => world.shown(post))).toContain("breaks on arm");
  const opening = chat.post("forum", "ben", "@bot Q5");
  expect(count(await seenFor(5, () => world.shown(opening)), "Q5")).toBe(1);
});

scenario("a DM is one private conversation until `new`", async (world) => {
  const { chat } = world;
  const seenFor = answerByNumber(world);
  await world.start();

  chat.post("dm", "ben", "Q1");
  await seenFor(1, chat.everything);
  chat.post("dm", "ben", "Q2");
  expect(count(await seenFor(2, chat.everything), "Q1")).toBe(1);
  chat.post("dm", "chen", "Q3");
  expect(await seenFor(3, chat.everything)).not.toMatch(/Q[12]/);
  chat.post("dm", "ben", "new");
  await world.says("Fresh conversation");
  chat.post("dm", "ben", "Q4");
  expect(await seenFor(4, chat.everything)).not.toMatch(/Q[123]/);
  chat.post("dm", "ben", "Q5");
  const seen = await seenFor(5, chat.everything);
  expect(seen).toContain("Q4");
  expect(seen).not.toMatch(/Q[123]/);
});

scenario("in a DM, `stop` reaches a run that `new` left behind", async (world) => {
  const { chat, model } = world;
  model.script({ blocks: [think("Pondering.")], hang: true });
  await world.start();
  chat.post("dm", "ben", "a long one");
  await world.says("Pondering.");
  chat.post("dm", "ben", "new");
  await world.says("Fresh conversation");
  chat.post("dm", "ben", "stop");
  await world.says("Stopped by");
  expect(chat.everything()).not.toContain("Nothing is running");
});

scenario(
  "nothing leaves a private thread for a new one",
  async (world) => {
    const { chat, model } = world;
    model.script([say("Between us.")]);
    await world.start();
    const thread = (chat as FakeDiscord).privateThread("ops");
    chat.post(thread, "ben", "@bot about the walrus");
    await world.sees(thread, "Between us.");
    chat.post(thread, "ben", "@bot fork");
    await world.says("cannot open from a private one");
    expect(chat.topLevel()).toEqual([]);
  },
  { on: ["discord"] },
);

scenario(
  "a question that is a reply says to what, and a command that is one stays a command",
  async (world) => {
    const chat = world.chat as FakeDiscord;
    world.model.script({ blocks: [think("Pondering.")], hang: true });
    await world.start();
    const thread = chat.post("ops", "chen", "two errors");
    for (const text of ["error A at https://example.com/a", "error B"]) chat.post(thread, "chen", text);
    chat.post(thread, "ben", "@bot show me why", { replyTo: "error A" });
    await world.sees(thread, "Pondering.");
    expect(conversation(world.model.requests[0])).toMatch(/show me why.*ben is replying to\W+nerror A at …\W/);
    chat.post(thread, "ben", "stop", { replyTo: "Pondering" });
    await world.sees(thread, "Stopped by ben");
  },
  { on: ["discord"] },
);

scenario("after a restart anyone continues a thread, and an old event stays done", async (world) => {
  const { chat, model } = world;
  world.tool("lookup", 'return "found";');
  const turn = [think("Look it up."), call("lookup")];
  model.script(turn, [think("Good."), say("First answer.")], turn, [say("Second answer.")]);
  await world.start();
  const thread = chat.post("ops", "ben", "@bot look");
  await world.sees(thread, "First answer.");
  await world.stop();

  await world.start();
  thread.redeliver();
  chat.post(thread, "chen", "@bot look again");
  await world.sees(thread, /T1[\s\S]*First answer[\s\S]*T2[\s\S]*Second answer/);
  expect(count(world.shown(thread), "First answer.")).toBe(1);
  expect(model.requests.map(({ thinkingKept }) => thinkingKept)).toEqual([false, true, true, true]);
  expect(world.runs("lookup")).toBe(2);
});

scenario(
  "one process serves both platforms, and nothing crosses threads, channels or platforms",
  async (world) => {
    const { chat: slack, model } = world;
    const discord = await startDiscord();
    try {
      const seenFor = answerByNumber(world);
      const bot = await world.start(discord.env);
      await until("both platforms", () => count(bot.printed, "Listening.") === 2);
      await world.sees(slack.post("ops", "ana", "@bot config instructions Talk like a pirate"), "is now");

      const asked = [slack, slack, slack, discord].map((chat, index) => {
        const thread = chat.post(index === 2 ? "sales" : "ops", "ben", `@bot Q${index}`);
        return seenFor(index, () => chat.replies(thread).join());
      });
      for (const [index, seen] of (await Promise.all(asked)).entries()) {
        expect(seen.match(/Q\d/g)).toEqual([`Q${index}`]);
        const request = model.requests.find((each) => conversation(each) === seen);
        expect(request?.text.includes("pirate")).toBe(index < 2);
      }
      expect(discord.violations).toEqual([]);
    } finally {
      discord.close();
    }
  },
  { on: ["slack"] },
);
