import { defineTool } from "thinkthread";
import { fileName, isImage, pathSchema } from "./lib/files.js";
import { offsetSchema, pageOf } from "./lib/paging.js";

export default defineTool<{ path: string; offset?: number; version?: number }>({
  name: "read_file",
  description:
    "Read a text file (gzipped or not), a PDF, DOCX, PPTX or an image from this channel's files, which include what " +
    "people have attached. For an XLSX or Parquet file, use sql. " +
    "Long text comes a page at a time. To search, count or total a large file, use run_js.",
  input_schema: {
    type: "object",
    properties: {
      path: pathSchema,
      offset: offsetSchema,
      version: {
        type: "integer",
        minimum: 1,
        description: "An earlier version of a file that was replaced or deleted. 1 is the first.",
      },
    },
    required: ["path"],
  },
  readOnly: true,
  traits: { echoesInput: true },
  async execute({ path, offset = 0, version }, { files }) {
    const data = await files.read(path, { version });
    if (isImage(data)) return { text: `${path} is an image.`, images: [{ name: fileName(path), data }] };
    return pageOf(await files.readText(path, { version }), offset) || `${path} is empty.`;
  },
});
