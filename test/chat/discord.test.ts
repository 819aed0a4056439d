import { ComponentType } from "discord.js";
import { describe, expect, it, onTestFinished } from "vitest";
import { page, setUp } from "../fakes/discord/harness.js";
import { GUILD, ONCALL_ROLE } from "../fakes/discord/world.js";
import { startDiscord } from "../fakes/discord.js";
import { until } from "../support/until.js";

describe("what is handed over", () => {
  it("takes mentions, the bot's role, replies and DMs, and nothing else", async () => {
    const { chat, adapter, ask, heard } = await setUp();
    chat.post("ops", "ben", "@everyone lunch");
    chat.post("ops", "ben", "@oncall hello");
    chat.post("ops", "monitor", "@bot alert");
    chat.post("ops", "ben", "@bot hook", { fields: { webhook_id: "1" } });
    const first = await ask("ops", "ana", "@bot ask @chen and @oncall");
    await adapter.post(first.place, page("an answer"));
    await ask("ops", "chen", "@botrole by role");
    await ask(first.thread, "ben", "by reply", { replyTo: "an answer" });
    await ask("dm", "ben", "by DM");
    expect(heard.messages).toMatchObject([
      { text: "ask @chen and @oncall", author: { isAdmin: true }, mentions: [{ name: "chen" }, { id: ONCALL_ROLE }] },
      { text: "by role", author: { isAdmin: false, roles: [ONCALL_ROLE] }, inThread: false },
      {
        text: "by reply",
        quotes: [{ kind: "reply", author: { name: "thinkthread" }, text: "an answer" }],
        place: { channel: first.place.channel, thread: first.id },
        inThread: true,
      },
      { text: "by DM", place: { channel: { workspace: "dm", isDirect: true } }, author: { isGuest: false } },
    ]);
  });

  it("marks another server's people as guests, there and in DMs", async () => {
    const { ask } = await setUp();
    expect((await ask("lobby", "gus", "@bot hi")).author).toMatchObject({ isGuest: true, isAdmin: false });
    expect((await ask("dm", "gus", "hi")).author).toMatchObject({ isGuest: true, isAdmin: false });
  });

  it("gives a forum post to its forum, and makes a private thread a channel", async () => {
    const { chat, ask } = await setUp();
    const post = await ask("forum", "ben", "@bot in a forum");
    expect(post.place).toMatchObject({ channel: { id: chat.channelId("forum") }, thread: post.id });
    const { place } = await ask(chat.privateThread("ops"), "ben", "@bot in private");
    expect(place.channel).toMatchObject({ id: place.thread, parentId: chat.channelId("ops") });
  });

  it("tries a message again until it is stored", async () => {
    const tries: string[] = [];
    const { chat } = await setUp({
      async message({ text }) {
        if (tries.push(text) < 3) throw new Error("The store is down");
      },
    });
    chat.post("ops", "ben", "@bot keep this");
    await until("three tries", () => tries.length === 3);
    expect(new Set(tries)).toEqual(new Set(["keep this"]));
  });
});

describe("posting", () => {
  it("makes the thread once, with no other request, and is safe from another process", async () => {
    const { chat, adapter, create, ask, callsDuring } = await setUp();
    const { place, thread } = await ask("ops", "ben", `@bot ${"long ".repeat(50)}`);
    expect(adapter.rates("post", place)).toHaveLength(3);
    const calls = await callsDuring(async () => {
      await adapter.post(place, page("@everyone https://example.com"));
      await adapter.post(place, page("two"));
    });
    expect(calls).toEqual(["POST /channels/N/messages/N/threads", ...Array(2).fill("POST /channels/N/messages")]);
    expect(adapter.rates("post", place)).toHaveLength(2);
    await create().post(place, page("three"));
    expect(chat.replies(thread)).toEqual(["@everyone https://example.com", "two", "three"]);
  });

  it("replies in the channel where no thread can be made, and carries on from a reply to that", async () => {
    const { chat, adapter, create, ask } = await setUp();
    const { place } = await ask("voice", "ben", "@bot hi");
    const ref = await adapter.post(place, page("draft"));
    await create().edit(place, ref, page("final"));
    expect(chat.topLevel()).toMatchObject([{ text: "final" }]);
    expect(await create().find(place, { id: "x", since: Date.now(), text: "final" })).toBe(ref);
    expect((await ask("voice", "ben", "more", { replyTo: "final" })).place.thread).toBe(place.thread);
  });

  it("answers in the channel when the wait for a new thread is long, and waits out a short one", async () => {
    const { chat, adapter, create, ask, callsDuring } = await setUp();
    const { place } = await ask("ops", "ben", "@bot hi");
    chat.threadWaitSeconds = 2;
    await expect(create().post(place, page("early"))).rejects.toMatchObject({ fault: "throttled" });
    chat.threadWaitSeconds = 280;
    await adapter.post(place, page("one"));
    expect(await callsDuring(() => adapter.post(place, page("two")))).toEqual([
      "GET /channels/N/messages/N",
      "POST /channels/N/messages",
    ]);
    expect(chat.topLevel().map(({ text }) => text)).toEqual(["one", "two"]);
  });

  it("puts nothing in the channel for a deleted question, even from a process that never heard of that", async () => {
    const { chat, adapter, create, ask } = await setUp();
    const { place, thread, id } = await ask("voice", "ben", "@bot hi");
    await adapter.post(place, page("before"));
    const next = await ask("voice", "ana", "and mine?", { replyTo: "before" });
    expect(await adapter.exists?.(place, id)).toBe(true);
    chat.deleteRoot(thread);
    expect(await adapter.exists?.(place, id)).toBe(false);
    for (const each of [adapter, create()]) {
      await expect(each.upload(place, { name: "a.txt", data: Buffer.from("a") }, "f")).rejects.toThrow("deleted");
      await expect(each.post(place, { ...page("after"), respondsTo: [id] })).rejects.toThrow("deleted");
    }
    await adapter.post(next.place, { ...page("for ana"), respondsTo: [next.id] });
    expect(chat.everything()).toBe("before\nfor ana");
  });

  it("types in the channel until there is a thread, and often enough that it never lapses", async () => {
    const { chat, adapter, ask } = await setUp();
    const { place } = await ask("ops", "ben", "@bot hi");
    await adapter.showActivity?.(place, "working");
    await adapter.post(place, page("a step"));
    await adapter.showActivity?.(place, "working");
    const typedIn = chat.calls.flatMap(({ method }) => /(\d+)\/typing$/.exec(method)?.[1] ?? []);
    expect(typedIn).toEqual([place.channel.id, place.thread]);
    expect(adapter.activityTiming?.(place).renewMs).toBeLessThan(10_000);
  });

  it("leaves a locked public thread for its channel, but never a private one", async () => {
    const { chat, adapter, ask } = await setUp();
    const open = await ask("ops", "ben", "@bot hi");
    const secret = await ask(chat.privateThread("ops"), "ben", "@bot hi");
    chat.archive(open.thread, true);
    chat.archive(secret.thread, true);
    await adapter.post(open.place, page("public"));
    await expect(adapter.post(secret.place, page("secret"))).rejects.toMatchObject({ fault: "refused" });
    expect(chat.everything()).toBe("public");
  });

  it("reopens an archived thread to edit in it", async () => {
    const { chat, adapter, ask } = await setUp();
    const { place, thread } = await ask("ops", "ben", "@bot hi");
    const ref = await adapter.post(place, page("waiting"));
    chat.archive(thread);
    await adapter.edit(place, ref, page("approved"));
    expect(chat.replies(thread)).toEqual(["approved"]);
  });

  it("opens a post at a forum's top level", async () => {
    const { adapter, ask, chat } = await setUp();
    const { channel } = (await ask("forum", "ben", "@bot hi")).place;
    const ref = await adapter.post({ channel }, page("Weekly report"));
    await adapter.post(adapter.threadUnder(channel, ref, "Weekly report"), page("All well"));
    expect(chat.everything()).toBe("Weekly report\nAll well");
  });

  it("makes one attempt, and names each fault", async () => {
    const { chat, adapter, ask, callsDuring } = await setUp();
    const { place, thread } = await ask("dm", "ben", "hi");
    const ref = await adapter.post(place, page("first"));
    for (const [fault, expected] of [
      ["throttle", { fault: "throttled", retryAfterMs: expect.toSatisfy((ms) => ms >= 1000) }],
      ["error", { fault: "unclear" }],
      ["forbid", { fault: "refused", message: expect.stringContaining("Send Messages in Threads") }],
    ] as const) {
      chat.fault = () => fault;
      const calls = await callsDuring(() => expect(adapter.post(place, page("x"))).rejects.toMatchObject(expected));
      expect(calls).toHaveLength(1);
    }
    chat.fault = () => undefined;
    chat.erase(thread, "first");
    await expect(adapter.edit(place, ref, page("x"))).rejects.toMatchObject({ fault: "gone" });
  });

  it("finds a post or a file whose reply was lost, and not an earlier twin", async () => {
    const { chat, adapter, ask } = await setUp();
    const { place, thread } = await ask("ops", "ben", "@bot hi");
    await adapter.post(place, page("same"));
    const twin = page("same");
    const sent = { id: twin.id, since: Date.now(), text: "same" };
    expect(await adapter.find(place, sent)).toBeUndefined();
    chat.fault = () => "lose-reply";
    await expect(adapter.post(place, twin)).rejects.toMatchObject({ fault: "unclear" });
    await expect(adapter.upload(place, { name: "a b.txt", data: Buffer.from("hi") }, "f")).rejects.toThrow();
    chat.fault = () => undefined;
    expect(await adapter.find(place, sent)).toBe(await adapter.post(place, twin));
    expect(await adapter.find(place, { id: "f", since: sent.since, fileName: "a b.txt" })).toBeDefined();
    expect(chat.replies(thread)).toEqual(["same", "same"]);
  });
});

describe("reading", () => {
  it("spells out the starter, embeds and components, across pages", async () => {
    const { chat, create, ask } = await setUp();
    const thread = chat.post("ops", "monitor", "", { alert: "disk full" });
    for (let index = 0; index < 120; index++) chat.post(thread, "ben", `note ${index}`);
    chat.post(thread, "monitor", "", { fields: { components: [{ type: ComponentType.TextDisplay, content: "V2" }] } });
    const { place, id } = await ask(thread, "ben", "@bot why?");
    const read = (limit: number) => create().history(place, { before: id, limit });
    const [all, newest] = [await read(500), await read(2)];
    expect([all.messages.length, all.hasMore, newest.hasMore]).toEqual([122, false, true]);
    expect(newest.messages.map(({ text }) => text)).toEqual(["Alert\nDetail: disk full", "note 119", "V2"]);
    expect(newest.messages.at(-1)).toMatchObject({ isBot: true });
  });

  it("downloads from the file host alone", async () => {
    const { adapter, ask } = await setUp();
    const file = { name: "message.txt", type: "text/plain; charset=utf-8", bytes: Buffer.from("a long paste") };
    const { attachments } = await ask("ops", "ben", "@bot", { file });
    expect(attachments).toMatchObject([{ name: "message.txt", mediaType: "text/plain" }]);
    const other = await startDiscord();
    onTestFinished(other.close);
    for (const attachment of attachments) {
      expect(String(await adapter.download(attachment, 100))).toBe("a long paste");
      const elsewhere = { ...attachment, url: `${other.env.DISCORD_API_URL}/file` };
      await expect(adapter.download(elsewhere, 100)).rejects.toThrow("file hosts");
    }
    expect(other.calls).toEqual([]);
  });
});

it("a worker with no gateway tells roles from people, never pings @everyone, and finds the post again", async () => {
  const { chat, adapter, create, ask, callsDuring } = await setUp();
  const { place, thread } = await ask("ops", "ben", "@bot restart it");
  const request = { ...page("⏸ T1"), pings: [GUILD, ONCALL_ROLE, "U0SLACKID", chat.userId("ana")] };
  const ref = await create().post(place, request);
  expect(chat.replies(thread)).toEqual([`<@${chat.userId("ana")}> <@&${ONCALL_ROLE}>\n⏸ T1`]);
  expect([chat.pinged("ana"), chat.pinged("oncall")]).toEqual([1, 1]);
  expect(await create().find(place, { id: request.id, text: request.text, since: Date.now() })).toBe(ref);

  // A process that has the gateway knows the roles already.
  const calls = await callsDuring(() => adapter.post(place, { ...page("⏸ T2"), pings: [ONCALL_ROLE] }));
  expect(calls.join()).not.toContain("roles");
  expect(chat.pinged("oncall")).toBe(2);
});
