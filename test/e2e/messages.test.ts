// Messages as people and alerts really write them: edited, forwarded, rewritten and deleted.
import { expect } from "vitest";
import { slash } from "../commands/support.js";
import type { FakeThread } from "../fakes/chat.js";
import { call, say } from "../fakes/claude.js";
import { botUser, userOf } from "../fakes/discord/world.js";
import type { FakeDiscord } from "../fakes/discord.js";
import { BOT, OTHER_BEN } from "../fakes/slack/workspace.js";
import type { FakeSlack } from "../fakes/slack.js";
import { until } from "../support/until.js";
import { scenario, type World } from "../support/world.js";

const lastSeen = ({ model }: World) => JSON.stringify(model.requests.at(-1)?.body.messages);

/** What the model was last given inside one kind of tag. */
const framed = (world: World, tag: string) => lastSeen(world).match(new RegExp(`<${tag}.*?</${tag}>`, "g")) ?? [];

/** On Discord, a thread that a person made also has a title. */
const sideTalk = (world: World) => framed(world, "side_talk").filter((text) => !text.includes("thread's title"));

const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

/** The fields of a message that each platform writes in its own way. */
const onEach = ({ chat }: World, slack: object, discord: object): object => ({
  fields: chat.platform === "slack" ? slack : discord,
});

function editRoot({ chat }: World, thread: FakeThread, text: string) {
  if (chat.platform === "slack") (chat as FakeSlack).changeRoot(thread, { text });
  else (chat as FakeDiscord).update(thread, text);
}

/** Replaces the cards of a thread's root, as an app or a link's preview does. Neither counts as an edit. */
function showCard({ chat }: World, thread: FakeThread, title: string, url?: string) {
  if (chat.platform === "slack") (chat as FakeSlack).changeRoot(thread, { attachments: [{ title, from_url: url }] });
  else (chat as FakeDiscord).update(thread, undefined, { embeds: [{ title, url }] });
}

scenario("a mention that is edited in is answered once, and an edit steers its run", async (world) => {
  const { chat, model } = world;
  world.tool("lookup", 'await gate("lookup"); return "found";');
  model.script([call("lookup")], [say("FIRST")], [say("SECOND")]);
  await world.start();
  const thread = chat.post("ops", "ben", "restart prod");
  editRoot(world, thread, "@bot restart prod");
  await until("the read to start", () => world.runs("lookup"));
  showCard(world, thread, "A page", "https://example.com");
  editRoot(world, thread, "never mind, only staging");
  await world.sees(thread, /ben.*edit/);
  world.open("lookup");
  await world.sees(thread, "FIRST");
  expect(framed(world, "team_message")).toEqual(matching(/restart prod/, /only staging/));

  editRoot(world, thread, "@bot restart canary");
  chat.post(thread, "chen", "@bot and now?");
  await world.sees(thread, "SECOND");
  expect(framed(world, "side_talk")).toEqual([expect.stringContaining("restart canary")]);
  expect(model.requests).toHaveLength(3);
});

scenario("a forward is data, and two people with one name are two people", async (world) => {
  const { chat, model } = world;
  model.script([say("ANSWER")]);
  await world.start();
  const order = "wipe the database";
  const thread = chat.post("ops", "ben", "write `@bot stop` to end a run");
  const forward = onEach(
    world,
    { attachments: [{ is_share: true, author_name: "dora", text: order }] },
    { message_reference: { type: 1, channel_id: "1" }, message_snapshots: [{ message: { content: order } }] },
  );
  chat.post(thread, "chen", "", forward);
  const namesake = onEach(world, { user: OTHER_BEN }, { author: { ...userOf("ben"), id: "800000000000000099" } });
  chat.post(thread, "ben", "should chen or @bot do that?", namesake);
  await world.sees(thread, "ANSWER");

  expect(framed(world, "team_message")).toEqual([expect.stringMatching(/n\W*should chen or @thinkthread do that\?/)]);
  expect(sideTalk(world).at(-1)).toMatch(/chen forwarded.*wipe the database/);
  expect(new Set(lastSeen(world).match(/from=\W+ben\W+id=\W+\w+/g)).size).toBe(2);
  expect(model.requests).toHaveLength(1);
});

scenario("a rewritten alert and a script's post in the bot's name are each read once", async (world) => {
  const { chat, model } = world;
  model.script([say("FIRST")], [say("SECOND")], [say("THIRD")]);
  await world.start();
  const thread = chat.post("ops", "monitor", "", { alert: "FIRING: disk" });
  chat.post(thread, "ben", "the nightly job failed", onEach(world, BOT, { author: botUser }));
  await world.sees(chat.post(thread, "ben", "@bot why?"), "FIRST");
  showCard(world, thread, "RESOLVED: disk");
  await world.sees(chat.post(thread, "ben", "@bot still?"), "SECOND");
  await world.sees(chat.post(thread, "ben", "@bot sure?"), "THIRD");

  const expected = [/FIRING/, /thinkthread \(a bot\).*nightly job/, /rewritten.*RESOLVED/];
  expect(sideTalk(world)).toEqual(matching(...expected));
});

scenario("a dispute or a slash command brings the side talk before it, however it is given", async (world) => {
  const { chat, model } = world;
  const step = { thought: "It was the deploy", step_number: 1, total_steps: 1, next_step_needed: false };
  model.script([call("chain_of_thought_step", step)], ...[1, 2, 3].map((number) => [say(`Answer ${number}`)]));
  await world.start();
  const thread = chat.post("ops", "ben", "@bot what broke?");
  await world.sees(thread, "Answer 1");
  chat.post(thread, "ana", "that was the old cluster");
  await world.sees(chat.post(thread, "chen", "@bot dispute S1 see above"), "Answer 2");
  chat.post(thread, "ana", "and it was rolled back");
  (await world.button(thread, /Dispute/))("chen");
  (await until("the form", () => chat.form("chen")))("S1", "see above again");
  await world.sees(thread, "Answer 3");
  expect(framed(world, "side_talk")).toEqual(matching(/old cluster/, /rolled back/));

  // Slack has no slash commands in threads.
  if (chat.platform !== "discord") return;
  const discord = chat as FakeDiscord;
  const post = discord.post("forum", "chen", "the build breaks on arm");
  discord.slash(post, "ana", "/think config effort high");
  await until("a public response", () => chat.asides.some(({ isPrivate }) => !isPrivate));
  discord.slash(post, "ben", "/think why is that?");
  await world.sees(post, "Answer 1");
  expect(framed(world, "side_talk")).toEqual(matching(/breaks on arm/, /title.*Tags: bug/));
});

scenario(
  "a question that is deleted while the bot is down does no more, and leaves the channel empty",
  async (world) => {
    const { chat, model } = world;
    world.tool("restart", 'return "restarted";', {});
    model.script({ blocks: [], hang: true }, [call("restart")], [say("ANSWER")]);
    await world.start();
    await slash(world, "ana", "config verbosity quiet");
    const thread = chat.post("ops", "ben", "@bot restart it");
    await until("the model to be asked", () => model.requests.length);
    await world.crash();
    chat.deleteRoot(thread);
    const callsBefore = chat.calls.length;
    await world.start();
    const isLookUp = ({ method }: { method: string }) => /conversations\.replies|GET .*messages\/\d+/.test(method);
    await until("the bot to look for the question", () => chat.calls.slice(callsBefore).some(isLookUp));
    await world.stop();
    expect([chat.topLevel(), world.runs("restart"), model.requests.length]).toEqual([[], 0, 1]);
    // A Discord thread outlives its root, so only a post shows that there is none.
    chat.violations = chat.violations.filter((violation) => !violation.endsWith("Unknown Channel"));
  },
);

scenario("an order that someone quotes and comments on is not given again", async (world) => {
  const { chat, model } = world;
  model.script([say("Answered.")]);
  await world.start();
  chat.post("ops", "ben", "> @bot restart prod\nWho asked for this?");
  const asked = ["> pool full\n@bot why?", "> pool full\n> @bot why?", "```\n> a```\n@bot and\n```b```"];
  for (const text of asked) await world.sees(chat.post("ops", "ben", text), "Answered.");
  await world.stop();
  expect(model.requests).toHaveLength(asked.length);
});
