// A Word document as Markdown.
import mammoth from "mammoth";
import Turndown from "turndown";
import { markdownTable } from "./markdown-table.js";

/** Word allows no more columns than this, so a wider span is a lie. */
const MAX_SPAN = 63;

interface HtmlElement {
  nodeName: string;
  children: ArrayLike<HtmlElement>;
  getAttribute(name: string): string | null;
}

export async function docxText(bytes: Uint8Array): Promise<string> {
  const { value: html } = await mammoth.convertToHtml(
    { buffer: Buffer.from(bytes) },
    {
      // Bold and italics are dropped, because their marks would split a secret and hide it from masking.
      styleMap: [
        "b =>",
        "i =>",
        "r[style-name='Strong'] =>",
        "p[style-name='Title'] => h1:fresh",
        "comment-reference => sup",
      ],
      convertImage: mammoth.images.imgElement(async () => ({ src: "" })),
    },
  );
  return createConverter().turndown(html);
}

function createConverter(): Turndown {
  const cellTexts = new Map<HtmlElement, string>();
  const converter = new Turndown({ headingStyle: "atx", bulletListMarker: "-" });
  converter.escape = (text) => text;
  return converter
    .addRule("link", {
      filter: "a",
      replacement(label, link) {
        const href = link.getAttribute("href") ?? "#";
        return href.startsWith("#") ? label.replace(/^↑$/, "") : `[${label}](${href})`;
      },
    })
    .addRule("image", {
      filter: "img",
      replacement: (_, image) => `[Image: ${image.getAttribute("alt") || "not read"}]`,
    })
    .addRule("struckOut", { filter: "s", replacement: (text) => `~~${text}~~` })
    .addRule("cell", {
      filter: ["td", "th"],
      replacement(text, cell) {
        cellTexts.set(cell, text);
        return "";
      },
    })
    .addRule("table", {
      filter: "table",
      replacement: (_, table) => `\n\n${markdownTable(gridOf(table, cellTexts))}\n\n`,
    });
}

/** A merged cell is repeated in each place that it covers, so that every value stays under its heading. */
function gridOf(table: HtmlElement, cellTexts: Map<HtmlElement, string>): string[][] {
  const rows = Array.from(table.children).flatMap((part) =>
    part.nodeName === "TR" ? part : Array.from(part.children),
  );
  const grid = rows.map((): string[] => []);
  for (const [top, row] of rows.entries()) {
    let left = 0;
    for (const cell of Array.from(row.children)) {
      while (grid[top]?.[left] !== undefined) left++;
      const span = (name: string) => Number(cell.getAttribute(name)) || 1;
      for (const covered of grid.slice(top, top + span("rowspan")))
        for (let column = 0; column < Math.min(span("colspan"), MAX_SPAN); column++)
          covered[left + column] = cellTexts.get(cell) ?? "";
    }
  }
  return grid.map((cells) => Array.from(cells, (text = "") => text));
}
