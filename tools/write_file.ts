import { defineTool, escapeIfCsv } from "thinkthread";
import { noteOnEarlier, noteOnMasking, pathSchema } from "./lib/files.js";

export default defineTool<{ path: string; content: string }>({
  name: "write_file",
  description:
    "Save a text file in this channel's files, where later threads can read it. It replaces any file at that path; " +
    "to change part of one, use edit_file. People get the file only when you call share_file.",
  input_schema: {
    type: "object",
    properties: { path: pathSchema, content: { type: "string", description: "The whole text of the file." } },
    required: ["path", "content"],
  },
  traits: { echoesInput: true },
  async execute({ path, content: given }, { files }) {
    const content = await escapeIfCsv(path, given);
    const before = await files.list();
    const file = await files.write(path, content);
    const existed = file.earlierVersion !== undefined || before.some((other) => other.path === file.path);
    return `${existed ? "Replaced" : "Created"} ${file.path} (${file.size} bytes).${existed ? noteOnEarlier(file.earlierVersion) : ""}${await noteOnMasking(files, path, content)}`;
  },
});
