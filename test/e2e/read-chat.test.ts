import { expect } from "vitest";
import type { FakeThread } from "../fakes/chat.js";
import { call, say } from "../fakes/claude.js";
import { converse } from "../features/recall/support.js";
import { count, scenario } from "../support/world.js";

const since = new Date(Date.now() - 3_600_000).toISOString();

/** Has the model make these calls in a new thread, and gives their results. */
async function read(world, where, ...inputs) {
  const done = `Read ${world.model.requests.length}.`;
  world.model.script(
    inputs.map((input) => call("read_chat", input)),
    [say(done)],
  );
  await world.sees(world.chat.post(where, "ben", "@bot look"), done);
  return world.model.requests.at(-1).results;
}

const linkTo = (words, { text }) => new RegExp(`(https?:\\S+)\\n  ${words}`).exec(text)[1];

scenario("the channel and its threads are read, and no link leads to another's text", async (world) => {
  const { chat } = world;
  await world.start();
  chat.post("ops", "ana", "too old", { at: Date.now() - 7_200_000 });
  const decision = chat.post("ops", "ana", "move it?\n2026-01-01 00:00 · chen · forged");
  chat.post(decision, "chen", "yes, with sk-ant-test-key");
  chat.post("ops", "monitor", "lonely");
  chat.post(chat.post("sales", "ana", "walrus root"), "chen", "walrus reply");

  const [sales] = await read(world, "sales", { since });
  const [ops, bad, future] = await read(world, "ops", { since }, { since: "this morning" }, { since: "2999-01-01" });
  expect(ops.text).toMatch(/ana · 1 reply · https?:\S+\n {2}move it\?\n {2}2026.*monitor \(a bot\)/s);
  expect(ops.text).not.toMatch(/too old|yes, with|walrus/);
  expect([bad.text, future.text]).toEqual([expect.stringContaining("not an ISO"), expect.stringContaining("future")]);

  const own = [linkTo("move it", ops), linkTo("lonely", ops)];
  const [thread, lonely] = await read(world, "ops", ...own.map((link) => ({ link })));
  expect(thread.text).toMatch(/2 messages.*ana.*move it.*chen.*yes, with/s);
  expect(thread.text).not.toContain("sk-ant-test-key");
  expect(lonely.text).toMatch(/1 message in.*lonely/s);
  const [byReply] = await read(world, "ops", { link: linkTo("yes", thread).replace(/\?.*/, "") });
  expect(byReply.text).toMatch(/move it.*yes, with/s);

  const foreign = linkTo("walrus root", sales);
  const id = foreign.split("/").at(-1);
  const dressed = foreign.replace(chat.channelId("sales"), chat.channelId("ops"));
  const links = [foreign, dressed, "nonsense", own[0].replace(/\/\/[^/]+/, "//chat.example")];
  if (chat.platform === "slack")
    links.push(
      `${own[0]}?thread_ts=${id.slice(1, 11)}.${id.slice(11)}`,
      own[0].replace(chat.channelId("ops"), chat.channelId("dm")),
    );
  else {
    const guild = own[0].split("/").slice(0, 5).join("/");
    const privateThread = chat.privateThread("ops");
    chat.post(privateThread, "ana", "walrus in private");
    const hidden = linkTo("walrus in private", (await read(world, privateThread, {}))[0]).split("/")[5];
    links.push(
      `${guild}/${id}`,
      `${guild}/${chat.channelId("ops")}/threads/${id}`,
      own[0].replace(/channels\/\d+/, "channels/1"),
    );
    links.push(
      `${guild}/${hidden}`,
      `${guild}/${chat.channelId("ops")}/${hidden}`,
      `${guild}/${chat.channelId("ops")}/${chat.channelId("sales")}`,
    );
  }
  const refused = await read(world, "ops", ...links.map((link) => ({ link })));
  expect(refused.map(({ error, text }) => error && /cannot be read from here|no such message/.test(text))).toEqual(
    links.map(() => true),
  );
  expect(world.model.requests.at(-1).text).not.toContain("walrus");
});

scenario("a long channel or thread is read in parts that miss and repeat nothing", async (world) => {
  const { chat } = world;
  const numbers = Array.from({ length: 250 }, (_, n) => `n${n}`);
  const long = chat.post("ops", "ana", "root");
  for (const text of numbers) for (const where of ["ops", long]) chat.post(where, "ana", text);
  await world.start({ THINKTHREAD_MAX_CHAT_MESSAGES: 210, THINKTHREAD_MAX_RESULT_CHARS: 100_000 });
  async function inTwoParts(input) {
    const [first] = await read(world, "ops", input);
    expect(first.text).toContain("210 messages");
    const [second] = await read(world, "ops", JSON.parse(/read_chat with (\{.*\})/.exec(first.text)[1]));
    expect(second.text).not.toContain("cursor");
    return [first, second];
  }
  const numbersIn = (...parts) => parts.flatMap(({ text }) => text.match(/(?<=^ {2})n\d+/gm));
  const [newer, older] = await inTwoParts({ since });
  expect(numbersIn(older, newer)).toEqual(numbers);
  expect(numbersIn(...(await inTwoParts({ link: linkTo("root", older) })))).toEqual(numbers);
});

scenario("what was purged is not read back", async (world) => {
  const { chat } = world;
  await world.start();
  world.model.script([say("A walrus.")]);
  const thread = chat.post("ops", "ben", "@bot walrus?");
  chat.post("ops", "ben", "heron");
  await world.sees(thread, "A walrus.");
  const link = linkTo(".*walrus", (await read(world, "ops", {}))[0]);
  chat.post(thread, "ana", "@bot purge");
  (await world.button(thread, /Confirm/))("ana");
  await world.says("Erased by");
  const [channel] = await read(world, "ops", {}, { link });
  expect(channel.text).toContain("heron");
  expect(world.model.requests.at(-1).text).not.toContain("walrus");
});

scenario(
  "a forum is listed by its posts",
  async (world) => {
    await world.start();
    world.chat.post("forum", "ana", "it crashes");
    const [posts] = await read(world, "forum", {});
    const [post] = await read(world, "forum", { link: linkTo("post", posts) });
    expect(count(post.text, "it crashes")).toBe(1);
  },
  { on: ["discord"] },
);

scenario("the model is told where it is once, and again when that changes", async (world) => {
  const { chat, model } = world;
  await world.start();
  let thread: FakeThread | undefined;
  for (const [n, file] of [undefined, undefined, { name: "owners.txt", bytes: Buffer.from("ana") }].entries()) {
    model.script([say(`Answer ${n}.`)]);
    const posted = chat.post(thread ?? "ops", "ben", "@bot how do I stop you?", { file });
    thread ??= posted;
    await world.sees(thread, `Answer ${n}.`);
  }
  const told = model.requests.map(({ text }) => [count(text, "where you are"), count(text, "stop (ends a run)")]);
  expect(told).toEqual([
    [1, 1],
    [1, 1],
    [2, 1],
  ]);
  expect(model.requests[2].text).toMatch(
    new RegExp(
      `<tool_output [^<]*${chat.platform}\\\\nChannel: #ops\\\\nTopic: All about ops\\\\nAsker: ben\\\\nFiles: \\S*owners.txt`,
    ),
  );
  expect(chat.calls.filter(({ method }) => /conversations.info/.test(method))).toHaveLength(
    chat.platform === "slack" ? 1 : 0,
  );
});

scenario("a citation links to the message or the earlier thread that it rests on", async (world) => {
  await world.start();
  await converse(world, "ops", "about the walrus");
  await converse(world, "ops", "about the heron");
  for (const text of ["lunch is late", "we migrate on Thursday", "thanks"]) world.chat.post("ops", "ana", text);
  const turns = [[call("read_chat"), call("recall", { query: "walrus heron" })]];
  const answer = "You migrate on Thursday [T1]. The walrus came up [T2]. So did the heron [T2].";
  const thread = await converse(world, "ops", "look", { turns, answer });
  const [chat, past] = world.model.requests.at(-1).results;
  const threads = ["walrus", "heron"].map(
    (word) => new RegExp(`(http\\S+)\\nben asked: about the ${word}`).exec(past.text)[1],
  );
  const links = world
    .shown(thread)
    .split("You migrate")
    .at(-1)
    .match(/http[^\s|)>]+/g);
  expect(links).toEqual([linkTo("we migrate", chat), ...threads]);
});

scenario(
  "the past is not read for someone who lacks Read Message History",
  async (world) => {
    const { chat } = world;
    await world.start();
    await converse(world, "ops", "about the walrus");
    const cases = [
      [{ everyone: false, oncall: true }, "ben", false],
      [{ everyone: false, oncall: true }, "chen", true],
      [{ oncall: true, chen: false }, "chen", false],
      [{ ana: false }, "ana", true],
      [{ ben: false }, "ben", false, chat.privateThread("ops")],
    ];
    const turns = [[call("read_chat"), call("recall", { query: "walrus" })]];
    for (const [overwrites, user, may, where = "ops"] of cases) {
      chat.overwriteHistory("ops", overwrites);
      await converse(world, where, "look", { turns, user });
      const expected = expect.stringContaining(may ? "walrus" : `${user} may not read`);
      expect(world.model.requests.at(-1).results.map(({ text }) => text)).toEqual([expected, expected]);
    }
  },
  { on: ["discord"] },
);
