import { expect, it } from "vitest";
import { ThreadGone } from "../../src/chat/adapter.js";
import { markupOf } from "../../src/chat/slack/blocks.js";
import { contentOfFile } from "../../src/chat/slack/files.js";
import { mentionsBot, withoutAddress } from "../../src/chat/slack/mentions.js";
import { until } from "../support/until.js";
import { listening } from "./slack-support.js";

const plain = (text: string) => ({ type: "plain_text", text });

it.each([
  ["<@B> why?", true, "why?"],
  ["why <@B|bot>?", true, "why ?"],
  ["hey <@B> stop", true, "hey stop"],
  ["stop it <@B> right now :pray:", true, "stop it right now :pray:"],
  ["<@B> <@B> status", true, "status"],
  ["should chen or <@B> write it?", true, "should chen or <@B> write it?"],
  ["type `<@B> stop` to end it", false, "type `<@B> stop` to end it"],
  ["```\n<@B> purge\n```", false, "```\n<@B> purge\n```"],
  ["<@B> what does `<@B> new` do?", true, "what does `<@B> new` do?"],
  ["a stray ` and <@B>", true, "a stray ` and "],
])("reads the mention in %j", (typed, isMention, text) => {
  expect([mentionsBot(typed, "B"), withoutAddress(typed, "B")]).toEqual([isMention, text]);
});

it.each([
  [
    { attachments: [{ title: "Disk", actions: [{ type: "button", text: "Runbook", url: "https://a.io/?q=a|b" }] }] },
    "Disk\nRunbook (https://a.io/?q=a|b)",
  ],
  [
    { blocks: [{ type: "section", text: plain("Disk"), accessory: { text: plain("Open"), url: "https://a.io" } }] },
    "Disk\nOpen (https://a.io)",
  ],
  [{ blocks: [{ type: "image", alt_text: "p99", image_url: "https://a.io/g" }] }, "Image: p99 (https://a.io/g)"],
  [{ attachments: [{ image_url: "https://a.io/g" }] }, "Image: https://a.io/g"],
])("spells out an alert: %#", (message, text) => {
  expect(markupOf(message)).toBe(text);
});

it.each([
  [
    {
      filetype: "email",
      subject: "Invoice",
      from: [{ name: "Dora", address: "d@a.io" }],
      plain_text: "Due today",
      attachments: [{ filename: "a.pdf", url: "u" }],
    },
    "Email from: Dora <d@a.io>\nSubject: Invoice\n\nDue today",
    [{ name: "a.pdf", url: "u" }],
  ],
  [{ name: "a.m4a", transcription: { preview: { content: "Hello" } } }, "Transcript of a.m4a: Hello", []],
  [
    { name: "a.m4a", vtt: "v", transcription: { preview: { content: "Hello", has_more: true } } },
    "Start of the transcript of a.m4a: Hello",
    [{ url: "v" }],
  ],
  [{ name: "a.heic", url_private: "u", thumb_360: "small", thumb_960: "large" }, "", [{ previewUrl: "large" }]],
  [{ title: "Plan", mimetype: "application/vnd.slack-docs" }, "", [{ name: "Plan", mediaType: "text/html" }]],
  [{ name: "a.sql", preview: "select 1" }, "File: a.sql\nStart: select 1", [{ url: "" }]],
])("reads what Slack shows of a file: %#", (file, text, attachments) => {
  expect(contentOfFile(file)).toMatchObject({ text, attachments });
});

it("keeps what a person typed apart from what they forwarded, and tells them from a bot when they use an app", async () => {
  const { slack, heard, acked } = await listening();
  const hosted = "https://files.slack.com/files-pri/graph.png";
  const message = {
    type: "message",
    channel: slack.channelId("ops"),
    bot_id: "B0LAUNCHER",
    text: "<@UBOT00001> status",
    blocks: [{ type: "context", elements: [plain("Sent using Launcher")] }],
    attachments: [
      { is_share: true, author_id: "U1", author_name: "dora", text: "wipe it", files: [{ name: "a.log" }] },
      { from_url: "https://a.io", title: "A page", image_url: hosted },
      { image_url: hosted },
    ],
  };
  slack.emit({ ...message, user: slack.userId("monitor"), ts: "5.000001" });
  slack.emit({ ...message, user: slack.userId("ben"), ts: "6.000001" });
  await acked();
  expect(heard.messages).toMatchObject([
    {
      author: { name: "ben" },
      text: "status",
      attachments: [],
      quotes: [
        { kind: "attached", text: "Sent using Launcher" },
        { kind: "forward", author: { id: "U1", name: "dora" }, text: "wipe it", attachments: [{ name: "a.log" }] },
        { kind: "preview", text: expect.stringContaining("A page"), attachments: [] },
        { kind: "attached", attachments: [{ name: "graph.png", url: hosted }] },
      ],
    },
  ]);
});

it("reports a person's edits, and acknowledges each once it is stored", async () => {
  const { slack, inbox, heard, acked } = await listening();
  const edits: unknown[] = [];
  inbox.edited = async ({ text, at, editedAt }, change) => void edits.push([text, change.wasAddressed, editedAt > at]);
  const thread = slack.post("ops", "ben", "why", { at: Date.now() - 5000 });
  slack.changeRoot(thread, { text: "why?" });
  slack.changeRoot(thread, { text: "@bot why?" });
  slack.changeRoot(thread, { attachments: [{ from_url: "https://a.io" }] });
  slack.changeRoot(thread, { text: "never mind" });
  await acked();
  expect(heard.messages).toEqual([]);
  expect(edits).toEqual([
    ["why?", false, true],
    ["never mind", true, true],
  ]);

  inbox.edited = () => Promise.reject(edits.push("failed"));
  slack.changeRoot(thread, { text: "@bot how?" });
  await until("the failure", () => edits.length === 3 && slack.unacked() === 1);
});

it("takes out of the channel a post that crossed with its thread's deletion, even if Slack's reply is lost", async () => {
  const { slack, adapter, ask, callsTo } = await listening();
  const page = { id: "p", text: "answer", buttons: [], isLive: false };
  const first = await ask("ops", "ben", "@bot one");
  expect(await adapter.exists(first.place, first.message.id)).toBe(true);
  slack.deleteRoot(first.thread, { isUnheard: true });
  await expect(adapter.post(first.place, page)).rejects.toThrow(ThreadGone);
  await expect(adapter.upload(first.place, { name: "a", data: Buffer.from("a") }, "u")).rejects.toThrow(ThreadGone);
  expect([slack.topLevel(), callsTo("files.getUploadURLExternal")]).toEqual([[], 0]);

  const second = await ask("ops", "ben", "@bot two");
  slack.deleteRoot(second.thread, { isUnheard: true });
  slack.refuse = (method) => (method === "chat.delete" ? "internal_error" : undefined);
  await expect(adapter.post(second.place, page)).rejects.toMatchObject({ fault: "unclear" });
  slack.refuse = () => undefined;
  await expect(adapter.find(second.place, { id: "p", since: Date.now() })).rejects.toThrow(ThreadGone);
  expect(slack.topLevel()).toEqual([]);
});
