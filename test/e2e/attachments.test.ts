import { readFileSync } from "node:fs";
import { Resvg } from "@resvg/resvg-js";
import { expect } from "vitest";
import type { FakeFile } from "../fakes/chat.js";
import { allBlocks } from "../fakes/claude/wire.js";
import { type ClaudeRequest, call, say } from "../fakes/claude.js";
import { until } from "../support/until.js";
import { count, scenario, type World } from "../support/world.js";

const png = (width: number) =>
  new Resvg(`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="2"/>`).render().asPng();
const file = (name: string, content: string | Buffer): FakeFile => ({ name, bytes: Buffer.from(content) });

/** Attaches a file in a channel, and gives what the model was sent and what the thread shows. */
async function attach(world: World, channel: string, attached: FakeFile) {
  const question = `see ${channel} ${attached.name} ${attached.bytes.length}`;
  const thread = world.chat.post(channel, "ben", `@bot ${question}`, { file: attached });
  await world.sees(thread, "Read.");
  const request = world.model.requests.findLast(({ text }) => text.includes(question));
  const blocks = request ? allBlocks(request.body) : [];
  const shown = world.shown(thread).replaceAll("\\", "");
  return { blocks, shown, sent: blocks.map(({ text }) => text).join("\n") };
}

scenario("each kind of attachment reaches the model, or is named in the thread", async (world) => {
  const { chat, model } = world;
  model.script([say("Read.")]);
  await world.start({ THINKTHREAD_MAX_ATTACHMENT_MB: "1", THINKTHREAD_MAX_ATTACHMENTS: "1" });
  let rooms = 0;
  const send = (name: string, content: string | Buffer) => attach(world, `room${rooms++}`, file(name, content));

  const pdfBytes = Buffer.from("%PDF-1.4\n%%EOF\n");
  const [image, pdf, paste, log, wide] = await Promise.all([
    send("misnamed.jpg", png(2)),
    send("report.pdf", pdfBytes),
    send("message.txt", "Why is checkout slow?"),
    send("app.log", `first line\n${"noise\n".repeat(20_000)}last line`),
    send("wide.png", png(8001)),
  ]);
  const sourceOf = ({ blocks }: typeof image) => blocks.find(({ source }) => source)?.source;
  expect(sourceOf(image)).toMatchObject({ media_type: "image/png", data: png(2).toString("base64") });
  expect(sourceOf(pdf)).toMatchObject({ media_type: "application/pdf", data: pdfBytes.toString("base64") });
  expect(sourceOf(wide)).toMatchObject({ media_type: "image/jpeg" });
  const opening = chat.platform === "discord" ? 'team_message from="ben" id="\\w+"' : "attached_file .*";
  expect(paste.sent).toMatch(new RegExp(`<${opening}>\nWhy is checkout slow`));
  expect(log.sent).toMatch(/first line[\s\S]*characters are left out here[\s\S]*last line/);

  const preview = png(3);
  const huge = Buffer.alloc(2 * 2 ** 20);
  const [heic, large, video] = await Promise.all([
    attach(world, `room${rooms++}`, { ...file("IMG_1.HEIC", "\0\0\0\x18ftypheic"), preview }),
    attach(world, `room${rooms++}`, { ...file("large.jpg", huge), type: "image/jpeg", preview }),
    attach(world, `room${rooms++}`, { ...file("clip.mp4", huge), type: "video/mp4", preview }),
  ]);
  const previewed = preview.toString("base64");
  expect([heic, large, video].map((each) => sourceOf(each)?.data)).toEqual([previewed, previewed, undefined]);

  const refused: [string, string | Buffer, RegExp][] = [
    ["huge.log", "x".repeat(2 * 2 ** 20), /huge\.log\. It is 2 MB, and the limit for an attachment is 1 MB/],
    ["app.bin", "\x7FELF\0\0\0\x01\0\0\x02", /app\.bin\. Its type is not supported.*files as app\.bin/],
    ["photo.heic", "\0\0\0\x18ftypheic", /photo\.heic\. .*Attach it as a smaller JPEG/],
    ["blank.txt", "", /blank\.txt\. It is empty/],
  ];
  await Promise.all(
    refused.map(async ([name, content, reason]) => {
      const { shown, sent } = await send(name, content);
      expect(shown).toMatch(reason);
      expect(sent).toMatch(reason);
    }),
  );

  await attach(world, "ops", file("q.txt", "a\n1\n"));
  expect((await attach(world, "ops", file("q.txt", "a\n22\n"))).sent).toContain('path="q-2.txt"');
  expect((await attach(world, "ops", file("q.txt", "a\n1\n"))).sent).toContain('path="q.txt"');

  const busy = chat.post("sales", "ana", "the old numbers", { file: file("old.txt", "stale") });
  chat.post(busy, "ben", "@bot compare", { file: file("new.txt", "fresh") });
  await world.sees(busy, "Read.");
  expect(model.requests.at(-1)?.text).toMatch(/not read: old\.txt[\s\S]*fresh/);
  await world.sees(busy, /at most 1 file at a time, so I left out old/);
});

scenario("an attached CSV of 50,000 rows is totalled, charted and handed back", async (world) => {
  const { chat, model } = world;
  const rows = Array.from({ length: 50_000 }, (_, row) => `${row % 2 ? "Süd" : "Nord"};${row}`);
  const sales = file("sales.csv", ["region;amount", ...rows].join("\r\n"));
  const code = `const totals = {};
    for (const { region, amount } of parseCsv(readFile("sales.csv"))) totals[region] = (totals[region] ?? 0) + +amount;
    JSON.stringify(totals)`;
  model.script(
    [call("run_js", { code })],
    ({ results }) => {
      const totals: Record<string, number> = JSON.parse(results[0]?.text.match(/\{.*\}/)?.[0] ?? "{}");
      const series = [{ values: Object.values(totals) }];
      return [
        call("chart", { type: "bar", title: "Sales", x: Object.keys(totals), series }),
        call("write_file", { path: "out/totals.csv", content: Object.entries(totals).join("\n") }),
        call("share_file", { path: "out/totals.csv" }),
      ];
    },
    [say("Done.")],
  );
  await world.start();
  const thread = chat.post("ops", "ben", "@bot total these", { file: sales });
  await world.sees(thread, "Done.");
  await until("both uploads", () => chat.files(thread).length === 2);

  const [chart, totals] = chat.files(thread);
  expect([chart?.name, totals?.name]).toEqual(["sales.png", "totals.csv"]);
  expect(String(totals?.bytes)).toBe("Nord,624975000\nSüd,625000000");
  expect(model.requests.at(-1)?.text).toContain(chart?.bytes.toString("base64"));
  expect(model.requests[0]?.text.length).toBeLessThan(100_000);
  await until("every call to show as finished", () => count(world.shown(thread), "✅") === 4);

  model.script([call("read_file", { path: "sales.csv" })], [say("Not here.")]);
  await world.sees(chat.post("sales", "ben", "@bot read the sales"), "Not here.");
  expect(model.requests.at(-1)?.results[0]?.text).toContain("This channel has no file sales.csv");
});

scenario(
  "an archive's entries and a document become files that tools read, with secrets masked",
  async (world) => {
    const { chat, model } = world;
    const fixture = (name: string) => file(name, readFileSync(`test/fixtures/files/${name}`));
    model.script([say("Read.")]);
    await world.start();
    const [archive] = await Promise.all(
      ["export.zip", "runbook.docx"].map((name) => attach(world, "ops", fixture(name))),
    );
    expect(archive?.sent).toMatch(/3 files from it\.\nexport\/orders\.csv .*\nnotes\.txt .*\ninner\.zip/);
    expect(archive?.sent).toContain("Table orders: 200 rows.");
    expect(archive?.shown).toContain("inner.zip in export.zip. It is an archive inside an archive");

    const edit = call("edit_file", { path: "runbook.docx", old_text: "Drain", new_text: "Fill" });
    model.script([...["notes.txt", "runbook.docx"].map((path) => call("read_file", { path })), edit], [say("Done.")]);
    await world.sees(chat.post("ops", "ben", "@bot open them"), "Done.");
    expect(model.requests.at(-1)?.results.map(({ text }) => text)).toEqual([
      expect.stringContaining("The token is [masked]."),
      expect.stringContaining("with [masked] in Köln"),
      expect.stringContaining("Only text files can be edited"),
    ]);
    expect(model.requests.map(({ text }) => text).join()).not.toContain("xoxb-1234");
  },
  { on: ["slack"] },
);

scenario(
  "when PDFs do not fit, the older go first, and the thread is told",
  async (world) => {
    const { chat, model } = world;
    const pdf = (name: string) => ({ file: { name, bytes: Buffer.from(`%PDF-1.4 ${name}`) } });
    const sent = (request: ClaudeRequest) =>
      [...JSON.stringify(request.body.messages).matchAll(/"data":"(.*?)"/g)].map(([, data = ""]) =>
        atob(data).slice(9),
      );
    let room = 1;
    model.script((request) =>
      sent(request).length > room
        ? { status: 413, type: "request_too_large" }
        : [say(`Read: ${sent(request).join() || "none"}`)],
    );
    await world.start();
    const thread = chat.post("ops", "ben", "@bot read", pdf("q1.pdf"));
    await world.sees(thread, "Read: q1");
    chat.post(thread, "ben", "@bot and this", pdf("q2.pdf"));
    await world.sees(thread, /without q1\.pdf\.[\s\S]*Read: q2/);
    room = 0;
    await world.sees(chat.post("ops", "ben", "@bot read", pdf("q3.pdf")), /without q3\.pdf\.[\s\S]*Read: none/);
  },
  { on: ["slack"] },
);
