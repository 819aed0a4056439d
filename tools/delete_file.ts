import { defineTool } from "thinkthread";
import { noteOnEarlier, pathSchema } from "./lib/files.js";

export default defineTool<{ path: string }>({
  name: "delete_file",
  onDemand: true,
  description:
    "Delete one of this channel's files. It is kept as an earlier version until its room is needed. Use it when someone asks, or to clear away your own scratch files " +
    "when the channel is out of space.",
  input_schema: { type: "object", properties: { path: pathSchema }, required: ["path"] },
  traits: { echoesInput: true },
  async execute({ path }, { files }) {
    // Reading first makes a mistyped path an error, where deleting alone would succeed.
    const { length } = await files.read(path);
    const version = await files.delete(path);
    return `Deleted ${path} (${length} bytes).${noteOnEarlier(version)}`;
  },
});
