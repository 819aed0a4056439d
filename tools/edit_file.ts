import { defineTool, escapeIfCsv } from "thinkthread";
import edit, { type Edit } from "./lib/edit.js";
import { isPacked, isPdf, noteOnEarlier, noteOnMasking, pathSchema } from "./lib/files.js";
import { runInWorker } from "./lib/worker.js";

/** Past either of these, the search could block the bot, so it runs in a worker. */
const QUICK_LENGTH = 200_000;
const QUICK_COMPARISONS = 2e7;

export default defineTool<Omit<Edit, "text">>({
  name: "edit_file",
  onDemand: true,
  description:
    "Replace a passage in one of this channel's text files. Read the file first: old_text must match exactly, " +
    "and in one place only unless replace_all is true.",
  input_schema: {
    type: "object",
    properties: {
      path: pathSchema,
      old_text: { type: "string", minLength: 1, description: "The text to replace, with its spaces and line breaks." },
      new_text: { type: "string", description: "What takes its place. Empty to delete it." },
      replace_all: { type: "boolean", description: "Replace every match. False by default." },
    },
    required: ["path", "old_text", "new_text"],
  },
  traits: { echoesInput: true },
  async execute(input, { files, signal, channel }) {
    const { path } = input;
    const bytes = await files.read(path);
    if (isPdf(bytes)) throw new Error(`${path} is a PDF. Only text files can be edited.`);
    if (isPacked(bytes))
      throw new Error(`${path} is a document or an archive. Only text files can be edited, so write a new one.`);
    const text = await files.readText(path);

    const job = { ...input, text };
    const isQuick = text.length <= QUICK_LENGTH && text.length * input.old_text.length <= QUICK_COMPARISONS;
    const options = { signal, channel: channel.key, timeoutMs: 20_000, memoryMb: 1024 };
    const { edited, where } = isQuick
      ? edit(job)
      : await runInWorker<ReturnType<typeof edit>>(new URL("./lib/edit.js", import.meta.url), job, options);
    const escaped = await escapeIfCsv(path, edited, text);
    const content = needsByteOrderMark(bytes, text) ? `\uFEFF${escaped}` : escaped;
    const file = await files.write(path, content);
    return `Edited ${file.path} ${where}.${noteOnEarlier(file.earlierVersion)}${await noteOnMasking(files, path, content)}`;
  },
});

/** Edits are saved as UTF-8. If the file had a byte order mark or another encoding, Excel needs a mark to read it. */
const needsByteOrderMark = (bytes: Uint8Array, text: string) => !Buffer.from(text).equals(bytes);
