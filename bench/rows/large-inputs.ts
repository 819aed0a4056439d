// Row 8: the longest pause of the bot's event loop while it takes one large input, from the mention until the reply and
// its files are shown. Each input is given at a tenth of its limit, and then at the limit. On Linux the main thread's CPU
// time in a pause is given too, which a busy machine changes less. The floor has no part in this row.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { FakeFile, FakeThread } from "../../test/fakes/chat.js";
import { call, say } from "../../test/fakes/claude.js";
import { Thread } from "../../test/features/export/threads.js";
import { type Contender, scratchFolder, startProduct, UNLIMITED, using } from "../contender.js";
import type { Figure, Measurement } from "../figures.js";

const TARGET_MS = 250;
const MB = 2 ** 20;
const LINE = "2026-03-01T06:52:27Z INFO GET https://a.example/x?q=a%20b&amp;y=1 200 12ms\n";
const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const log = (bytes: number): FakeFile => ({ name: "app.log", bytes: Buffer.from(LINE.repeat(bytes / LINE.length)) });

function exportOf(bytes: number): FakeFile {
  const thread = new Thread().ask("What happened?");
  const text = LINE.repeat(300);
  for (let size = 0; size < bytes; size += text.length + 1200) thread.call("logs", {}, { text });
  const json = { format: "thinkthread-thread", version: 2, entries: thread.answer("Done.").entries, blobs: [] };
  return { name: "thread.json", bytes: Buffer.from(JSON.stringify(json)) };
}

export function driver({ chat, model, within, nextChannel }: Contender) {
  async function until(what: string, isDone: () => boolean) {
    let isOver = false;
    const poll = async () => {
      while (!isOver && !isDone()) await sleep(50);
    };
    await within(180_000, what, poll()).finally(() => {
      isOver = true;
    });
  }
  const sees = (thread: FakeThread, text: string) =>
    until(text, () => chat.replies(thread).some((reply) => reply.includes(text)));
  return {
    sees,
    nextChannel,
    post: (where: string | FakeThread, text: string, file?: FakeFile) =>
      chat.post(where, "ben", `@bot ${text}`, { file }),
    getsFile: (thread: FakeThread) => until("a file", () => chat.files(thread).length > 0),
    async ask(
      calls: ReturnType<typeof call>[],
      { channel = nextChannel(), answer = "", file = undefined as FakeFile | undefined } = {},
    ) {
      let turn = 0;
      model.script(() => (turn++ === 0 && calls.length > 0 ? calls : [say(`${answer}\n\nFINISHED`)]));
      const thread = chat.post(channel, "ben", "@bot look", { file });
      await sees(thread, "FINISHED");
      return thread;
    },
  };
}

/** Each prepares its input at a share of the limit, and gives the work to be watched. */
const INPUTS: Record<string, (bot: ReturnType<typeof driver>, share: number) => Promise<() => Promise<unknown>>> = {
  "An attached log, 20 MB": async (bot, share) => () => bot.ask([], { file: log(20 * MB * share) }),
  "A result that is cut to 5 MB, 50 MB": async (bot, share) => () =>
    bot.ask([call("logs", { bytes: 50 * MB * share })]),
  "A tool's file, 20 MB": async (bot, share) => async () =>
    bot.getsFile(await bot.ask([call("logs", { bytes: 20 * MB * share, asFile: true })])),
  async "edit_file, one refused and one made, 20 MB"(bot, share) {
    const channel = bot.nextChannel();
    await bot.ask([], { channel, file: log(20 * MB * share) });
    const edit = (new_text: string) =>
      call("edit_file", { path: "app.log", old_text: "INFO", new_text, replace_all: true });
    return () => bot.ask([edit("x".repeat(1000)), edit("WARN")], { channel });
  },
  async "export json, 20 MB"(bot, share) {
    const thread = await bot.ask(Array.from({ length: 4 }, () => call("logs", { bytes: 3.9 * MB * share })));
    return () => {
      bot.post(thread, "export json");
      return bot.getsFile(thread);
    };
  },
  async "import, 20 MB"(bot, share) {
    const file = exportOf(19 * MB * share);
    return () => bot.sees(bot.post(bot.nextChannel(), "import", file), "Imported into");
  },
  "An answer that is all globs, 50,000 characters": async (bot, share) => () =>
    bot.ask([], { answer: "**/*.tsx, ".repeat(5000 * share) }),
};

export const largeInputs: Measurement = {
  name: "large-inputs",
  rows: [8],
  run(setting) {
    const pauses = join(scratchFolder(), "pauses");
    const env = { ...UNLIMITED, THINKTHREAD_TOOLS_DIR: here("../large-tools"), BENCH_PAUSES: pauses };
    return using(startProduct(setting, { env, flags: ["--import", here("../watch-loop.mjs")] }), async (bot) => {
      const figures: Figure[] = [];
      for (const [name, prepare] of Object.entries(INPUTS)) {
        for (const share of setting.isQuick ? [0.1] : [0.1, 1]) {
          const work = await prepare(driver(bot), share);
          writeFileSync(pauses, "");
          await work();
          await sleep(500);
          const lines = readFileSync(pauses, "utf8").trim().split("\n");
          const longest = (column: number) => Math.max(0, ...lines.map((line) => Number(line.split(" ")[column] ?? 0)));
          const measure = `${name}${share < 1 ? ", a tenth" : ""}: longest pause (CPU ${Math.round(longest(1))} ms)`;
          const target = { text: `under ${TARGET_MS}`, isMet: longest(0) < TARGET_MS };
          console.error(`${measure}: ${Math.round(longest(0))} ms`);
          figures.push({ row: 8, measure, unit: "ms", product: longest(0), target });
        }
      }
      return figures;
    });
  },
};
