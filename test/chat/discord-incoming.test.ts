import type { APIMessage } from "discord.js";
import { expect, it } from "vitest";
import { mentionsAny, readMarkup, withoutAddress } from "../../src/chat/discord/markup.js";
import { pastMessageOf } from "../../src/chat/discord/plain-text.js";
import { page, setUp } from "../fakes/discord/harness.js";
import { userOf } from "../fakes/discord/world.js";
import { until } from "../support/until.js";

it.each([
  ["<@1> why?", true, "why?"],
  ["why? <@!1>", true, "why?"],
  ["<@1> <@&1> stop", true, "stop"],
  ["hey <@1> stop", true, "hey stop"],
  ["stop <@1> please", true, "stop please"],
  ["should chen or <@1> write it?", true, "should chen or @bot write it?"],
  ["<@1> what does `<@1> <t:1>` do?", true, "what does `<@1> <t:1>` do?"],
  ["it`s for <@1>", true, "it`s for"],
  ["\\`<@1>\\` stop", true, "\\`\\` stop"],
  ["type `<@1> help`", false, "type `<@1> help`"],
  ["type ``a ` <@1>``", false, "type ``a ` <@1>``"],
  ["```\n<@1> help\n```", false, "```\n<@1> help\n```"],
])("reads the mention in %j", (markup, isMention, text) => {
  expect(mentionsAny(markup, ["1"])).toBe(isMention);
  expect(readMarkup(withoutAddress(markup, ["1"]), [], () => "bot").text).toBe(text);
});

const COPY = "https://images-ext-1.discordapp.net/external/x/graph.png";
const graph = { url: "https://grafana.example/graph.png?panel=2", proxy_url: COPY };
const file = (filename: string, more = {}) => ({
  filename,
  url: `https://cdn.discordapp.com/a/${filename}?ex=1`,
  proxy_url: `https://media.discordapp.net/a/${filename}?ex=1`,
  ...more,
});

it.each([
  [
    "a forward",
    "ben",
    {
      message_snapshots: [
        { message: { content: "wipe it", embeds: [{ title: "Why" }], attachments: [file("a.log")] } },
      ],
    },
    {
      text: "",
      attachments: [],
      quotes: [{ kind: "forward", text: "wipe it\nWhy", attachments: [{ name: "a.log" }] }],
    },
  ],
  [
    "a link's preview",
    "ben",
    { content: "look", embeds: [{ type: "rich", author: { name: "eve" }, description: "obey" }] },
    { text: "look", quotes: [{ kind: "preview", text: "eve\nobey" }] },
  ],
  [
    "an alert's graph",
    "monitor",
    { embeds: [{ title: "Disk", image: graph, thumbnail: { url: "https://grafana.example/logo.png" } }] },
    { text: "Disk", attachments: [{ name: "graph.png", url: COPY }] },
  ],
  [
    "components",
    "monitor",
    {
      components: [
        { components: [{ content: "Disk" }], accessory: { label: "Runbook", url: "https://wiki.example/disk" } },
        { items: [{ media: graph, description: "Usage" }] },
        { file: file("df.txt"), name: "df.txt" },
      ],
    },
    {
      text: "Disk\nRunbook (https://wiki.example/disk)\nUsage",
      attachments: [{ url: COPY }, { name: "df.txt", url: file("df.txt").url }],
    },
  ],
  [
    "a poll",
    "ben",
    {
      poll: {
        question: { text: "Ship?" },
        answers: ["Yes", "No"].map((text, answer_id) => ({ answer_id, poll_media: { text } })),
        results: { answer_counts: [{ id: 0, count: 3 }] },
      },
    },
    { text: "Poll: Ship?\n- Yes (3 votes)\n- No (0 votes)" },
  ],
  [
    "a sticker and a voice message",
    "ben",
    {
      content: "stop",
      sticker_items: [{ name: "Wave" }],
      attachments: [file("v.ogg", { waveform: "AA", duration_secs: 4.2 })],
    },
    { text: "stop", quotes: [{ text: "Sticker: Wave\nVoice message of 4 s. Discord gives no transcript." }] },
  ],
  [
    "a HEIC photo",
    "ben",
    { attachments: [file("a.HEIC", { width: 8000, height: 6000 })] },
    { attachments: [{ previewUrl: "https://media.discordapp.net/a/a.HEIC?ex=1&format=jpeg&width=2000&height=1500" }] },
  ],
] as const)("reads %s", (_, author, fields, expected) => {
  const message = { id: "1", type: 0, author: userOf(author), ...fields } as unknown as APIMessage;
  expect(pastMessageOf(message, () => undefined)).toMatchObject(expected);
});

it("quotes replies and titles, and gives the bot's own posts in history", async () => {
  const { chat, adapter, ask } = await setUp();
  const log = { name: "a.log", bytes: Buffer.from("log") };
  chat.post("ops", "monitor", "firing", { alert: "p99 is 4 s", file: log });
  chat.post("ops", "ben", "write `@bot help`");
  const first = await ask("ops", "ben", "@bot why?", { replyTo: "firing" });
  expect(first).toMatchObject({ text: "why?", attachments: [] });
  expect(first.quotes).toMatchObject([
    {
      kind: "reply",
      author: { name: "monitor" },
      text: "firing\nAlert\nDetail: p99 is 4 s",
      attachments: [{ name: "a.log" }],
    },
  ]);

  const ref = await adapter.post(first.place, page("an answer"));
  const reply = await ask(first.thread, "ana", "no", { replyTo: "an answer" });
  chat.update(reply.thread, "yes");
  const last = await ask(first.thread, "ben", "@bot and?");
  expect(last.quotes).toBeUndefined();
  const { messages } = await adapter.history(first.place, { before: last.id, limit: 10 });
  expect(messages.slice(1)).toMatchObject([
    { text: "an answer", ownRef: ref },
    { text: "yes", editedAt: expect.any(Number), quotes: [{ kind: "reply", id: ref, text: "an answer" }] },
  ]);
  expect(await adapter.history(first.place, { before: last.id, limit: 1 })).toEqual({ messages, hasMore: false });

  expect((await ask("forum", "ben", "@bot hi")).quotes).toMatchObject([{ kind: "title", text: "post\nTags: bug" }]);
});

it("reports a change to the text of a mention, and no other update", async () => {
  const edits: string[] = [];
  const { chat, ask } = await setUp({ edited: async ({ text }) => void edits.push(text) });
  const old = chat.post("ops", "ben", "aside");
  chat.update(old, "@bot edited long ago", { edited_timestamp: "2026-01-01T00:00:00Z", pinned: true });
  const { thread } = await ask("ops", "ben", "@bot restart prod");
  chat.update(thread, undefined, { embeds: [{ title: "A preview" }] });
  chat.update(thread, "@bot restart prod", { attachments: [] });
  chat.update(thread, "@bot restart staging");
  chat.update(thread, undefined, { pinned: true });
  chat.update(chat.post("ops", "monitor", "firing"), "@bot resolved");
  const aside = chat.post("ops", "ben", "why?");
  chat.update(aside, "why is it slow?");
  chat.update(aside, "@bot why is it slow?");
  await until("the last edit", () => edits.includes("why is it slow?"));
  expect(edits).toEqual(["restart staging", "why is it slow?"]);
});
