// What the core relies on, held against every adapter. The fakes also fail a test on any ping or refused request.
import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import type { Click, IncomingCommand, IncomingMessage } from "../../src/chat/adapter.js";
import type { Button, Part } from "../../src/domain/content.js";
import { until } from "../support/until.js";
import { SEATS } from "./contract-support.js";

const NO_FIELDS = { buttons: [] as Button[], isLive: false };

describe.each(Object.entries(SEATS))("the %s adapter", (platform, takeSeat) => {
  async function converse() {
    const heard = { messages: [] as IncomingMessage[], commands: [] as IncomingCommand[], clicks: [] as Click[] };
    const seat = await takeSeat({
      commands: [{ name: "config", args: "[key [value]]", summary: "Shows settings" }],
      message: async (message) => void heard.messages.push(message),
      async command(command) {
        heard.commands.push(command);
        return { parts: [{ type: "text", text: "It is set" }] };
      },
      click: async (click) => void heard.clicks.push(click),
      preview() {},
      deleted() {},
      complete: async () => [],
      reconnected() {},
      fatal: (error) => expect.unreachable(error.message),
    });
    seat.ask("is 1 < 2 & naïve 👩‍💻?");
    const message = await until("the message", () => heard.messages[0]);
    if (!message) throw new Error("No message came.");
    const pages = (parts: Part[], fields = {}) =>
      seat.adapter.layout(parts).map((text) => ({ id: randomBytes(8).toString("hex"), text, ...NO_FIELDS, ...fields }));
    const page = (text: string, fields = {}) => pages([{ type: "text", text }], fields)[0] ?? expect.unreachable();
    const sees = (text: string) => until(text, () => seat.shown().includes(text));
    return { ...seat, heard, message, place: message.place, pages, page, sees };
  }

  test("hands over messages, commands and clicks as plain data", async () => {
    const { adapter, heard, message, place, command, press, page, sees } = await converse();
    const author = { name: "ben", id: message.author.id };
    expect(message).toMatchObject({ text: "is 1 < 2 & naïve 👩‍💻?", author, inThread: false, attachments: [] });
    expect(place).toMatchObject({ channel: { platform }, thread: expect.any(String) });
    expect(JSON.parse(JSON.stringify(place))).toEqual(place);

    command("config effort high");
    await sees("It is set");
    expect(heard.commands).toMatchObject([{ text: "config effort high", author, place: { channel: place.channel } }]);

    await adapter.post(place, page("Go ahead?", { buttons: [{ id: "approve:1", label: "Approve" }] }));
    press("Approve");
    const click = await until("the click", () => heard.clicks[0]);
    expect(click).toMatchObject({ button: "approve:1", author, place: { thread: place.thread } });
  });

  test("edits, removes and finds its own messages, and marks them in history", async () => {
    const { adapter, message, place, page, shown, sees } = await converse();
    const since = Date.now();
    const [draft, scrap] = [page("A draft", { isLive: true }), page("A scrap", { isLive: true })];
    const ref = await adapter.post(place, draft);
    expect(await adapter.find(place, { ...draft, since })).toBe(ref);
    expect(await adapter.find(place, { ...scrap, since })).toBeUndefined();
    await adapter.remove(place, await adapter.post(place, scrap));
    await adapter.edit(place, ref, { ...page("The final text"), id: draft.id });
    const answer = await adapter.post(place, page("The answer"));
    await sees("The answer");
    expect(shown()).toMatch(/The final text\s+The answer/);
    expect(shown()).not.toMatch(/draft|scrap/);

    const read = async (before?: string) =>
      (await adapter.history(place, { before, limit: 10 })).messages.map(({ id, ownRef }) => ownRef ?? id);
    // The terminal keeps no history.
    const earlier = platform === "terminal" ? [] : [message.id, ref, answer];
    expect(await read()).toEqual(earlier);
    expect(await read(answer)).toEqual(earlier.slice(0, -1));
  });

  test("shows every kind of part, however long, and pings nobody", async () => {
    const { adapter, ask, place, pages, shown, sees } = await converse();
    const loud = "<!channel> @everyone @here <@U0ANA> <@&123456789012345678> https://example.com/a";
    const words = Array.from({ length: 2500 }, (_, index) => `w${index}🙂`);
    const parts: Part[] = [
      { type: "thinking", text: `pondering ${loud}` },
      { type: "call", label: "T1", name: "lookup", args: loud, status: "ok", ms: 800, detail: `found ${loud}` },
      { type: "markdown", text: `${loud}\n\n| left | right |\n|---|---|\n| one | two |\n\n${words.join(" ")}` },
      { type: "code", text: `listing \`\`\` ${loud}` },
      { type: "text", text: `literal ${loud}` },
      { type: "footer", text: "small print" },
    ];
    expect(adapter.layout(parts)).toEqual(adapter.layout(parts));
    for (const each of pages(parts)) await adapter.post(place, each);
    ask("thanks");
    await sees("small print");
    expect(shown()).toMatch(/pondering.*T1.*lookup.*0\.8 s.*found.*left.*right.*one.*two.*listing.*literal/s);
    expect(shown().match(/w\d+🙂/g)).toEqual(words);
  });

  test("still sends after it has stopped listening", async () => {
    const { adapter, place, page, files, sees } = await converse();
    expect(adapter.isListening()).toBe(true);
    await adapter.close();
    expect(adapter.isListening()).toBe(false);

    const data = Buffer.from([0, 255, 13, 10, 128]);
    await adapter.upload(place, { name: "raw.bin", data }, "upload1");
    await adapter.post(place, page("Last words"));
    await sees("Last words");
    expect(files()).toEqual([data]);
  });
});
