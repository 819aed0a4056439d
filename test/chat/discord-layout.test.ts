import fc from "fast-check";
import { expect, it } from "vitest";
import { layout } from "../../src/chat/discord/markdown.js";

const render = (text: string) => layout([{ type: "markdown", text }]);

it.each([
  ["a table", "| a | b |\n|---|---|\n| 1 | 22 |\n\nafter", "```\na | b\n--+---\n1 | 22\n```\n\nafter"],
  ["ranges in a table", "| a |\n|---|\n| 1~2, 3~4 |", "```\na\n--------\n1~2, 3~4\n```"],
  ["deep headings", "### Kept\n#### Bold\ntext", "### Kept\n**Bold**\ntext"],
  ["a rule", "a\n\n---\n\nb", `a\n\n${"─".repeat(16)}\n\nb`],
  ["tasks", "- [x] done\n- [ ] open", "- ☑ done\n- ☐ open"],
  ["loose tasks", "- [x] done\n\n- [ ] open", "- ☑ done\n- ☐ open"],
  ["nested lists", "3. a\n   - b\n4. c\n\nafter", "3. a\n   - b\n4. c\n\nafter"],
  ["code in a list", "- run\n  ```sh\n  ls\n  ```\n  then", "- run\n```sh\nls\n```\n  then"],
  ["an image", "![chart](https://example.com/a.png)", "[chart](https://example.com/a.png)"],
  ["a link to a file", "[notes](./notes.md)", "notes (./notes.md)"],
  ["underscores", "__in bold__, _italic_ and snake_case", "**in bold**, *italic* and snake_case"],
  ["emphasis beside letters", "**B**old, **a**/**.b**. 这是**重点**内容", "**B**old, **a**/**.b**. 这是**重点**内容"],
  ["spoilers and entities", "a || b || c &amp; `d || e`", "a \\|\\| b \\|\\| c & `d || e`"],
  ["other fences", "~~~js\nx\n~~~\n\n````\n```\n````", "```js\nx\n```\n\n```\n``\u200B`\n```"],
  ["quotes", "> a\n> b\n\nafter", "> a\n> b\n\nafter"],
])("converts %s", (_, markdown, expected) => {
  expect(render(markdown)).toEqual([expected]);
});

it.each([
  ["20*30*40", "20\\*30\\*40"],
  ["2**8 or 2**16", "2\\*\\*8 or 2\\*\\*16"],
  ["count(*), sum(*)", "count(\\*), sum(\\*)"],
  ["logs/*/*.gz", "logs/\\*/\\*.gz"],
  ["*.ts and *.js", "\\*.ts and \\*.js"],
  ["pkg/__init__.py", "pkg/\\_\\_init\\_\\_.py"],
  ["_draft_.md", "\\_draft\\_.md"],
  ["a__b__c q3_sales_.csv", "a\\_\\_b\\_\\_c q3_sales\\_.csv"],
  ["it`s", "it\\`s"],
  ["a||b||c", "a\\|\\|b\\|\\|c"],
  ["-# of rows", "\\-# of rows"],
  ["#1 is -5", "#1 is -5"],
  ["https://example.com/__a__/b", "https://example.com/__a__/b"],
])("keeps %s literal in prose, a table, a notice, a footer and a call", (text, escaped) => {
  expect(render(text)).toEqual([escaped]);
  expect(render(`| a |\n|---|\n| ${text.replaceAll("|", "\\|")} |`)[0]).toContain(`\n${text}\n`);
  expect(layout([{ type: "text", text }])).toEqual([escaped]);
  expect(layout([{ type: "footer", text }])).toEqual([`-# ${escaped}`]);
  const call = { type: "call", label: "T1", name: "f", args: "", status: "ok", detail: text } as const;
  expect(layout([call])).toEqual([`✅ **T1** f\n> ${escaped}`]);
});

it("shows footers as small print", () => {
  expect(layout([{ type: "footer", text: "3 calls\n**$0.04**" }])).toEqual(["-# 3 calls\n-# \\*\\*$0.04\\*\\*"]);
});

it("survives quotes nested thousands deep", () => {
  expect(render(`${">".repeat(5000)} core`).join("")).toContain("core");
});

it("fits every page and keeps every word", () => {
  const openers = [
    "",
    "# ",
    "##### ",
    "- ",
    "  - [ ] ",
    "1. ",
    "> ",
    "    ",
    "```\n",
    "~~~\n",
    "---\n",
    "\n",
    "**",
    "<div>",
  ];
  const line = fc.tuple(fc.constantFrom(...openers), fc.integer({ min: 1, max: 120 }));
  const keepsWords = fc.property(fc.array(line, { maxLength: 30 }), (lines) => {
    let count = 0;
    const words = (length: number) => Array.from({ length }, () => `w${count++}`).join(" ");
    const pages = render(lines.map(([opener, length]) => opener + words(length)).join("\n"));
    expect(pages.filter((page) => page.length > 2000)).toEqual([]);
    expect(pages.join(" ").match(/w\d+/g) ?? []).toEqual(Array.from({ length: count }, (_, index) => `w${index}`));
  });
  fc.assert(keepsWords, { seed: 1, numRuns: 150 });
});
