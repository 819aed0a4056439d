import fc from "fast-check";
import { expect, test } from "vitest";
import deleteFile from "../../tools/delete_file.js";
import editFile from "../../tools/edit_file.js";
import { pageOf } from "../../tools/lib/paging.js";
import listFiles from "../../tools/list_files.js";
import readFile from "../../tools/read_file.js";
import readResult from "../../tools/read_result.js";
import shareFile from "../../tools/share_file.js";
import writeFile from "../../tools/write_file.js";
import { openChannel } from "./support.js";

test("a file is written, listed, read, shared and deleted", async () => {
  const { call } = openChannel();
  const path = "notes/plan.md";
  expect(await call(listFiles, {})).toBe("This channel has no files yet.");
  expect(await call(writeFile, { path: `./${path}`, content: "" })).toBe("Created notes/plan.md (0 bytes).");
  expect(await call(readFile, { path })).toBe("notes/plan.md is empty.");
  await expect(call(shareFile, { path })).rejects.toThrow("is empty");
  expect(await call(writeFile, { path, content: "café" })).toBe(
    "Replaced notes/plan.md (5 bytes). What it held before is kept as version 1, which read_file can read.",
  );
  expect(await call(listFiles, { contains: ".MD" })).toContain("notes/plan.md\t5\t2026-03-14T09:30Z");
  expect(await call(listFiles, { contains: ".csv" })).toContain("No path contains");
  expect(await call(readFile, { path })).toBe("café");
  expect(await call(shareFile, { path })).toEqual({ files: [{ name: "plan.md", data: Buffer.from("café") }] });
  await expect(call(deleteFile, { path: "plan.md" })).rejects.toThrow("It has: notes/plan.md");
  expect(await call(editFile, { path, old_text: "caf", new_text: "th" })).toContain("kept as version 2");
  expect(await call(deleteFile, { path })).toContain("kept as version 3");
  await expect(call(readFile, { path })).rejects.toThrow(/has no file.*kept: 1, 2, 3/);
  expect(await call(readFile, { path, version: 2 })).toBe("café");
  expect(await call(readFile, { path, version: 3 })).toBe("thé");
  await expect(call(readFile, { path, version: 4 })).rejects.toThrow("has no version 4");
});

test("deleting makes room in a full channel, and a path cannot leave it", async () => {
  const { call } = openChannel({ quotaBytes: 10 });
  await call(writeFile, { path: "a", content: "12345678" });
  await expect(call(writeFile, { path: "b", content: "12345678" })).rejects.toThrow("limit");
  await call(deleteFile, { path: "a" });
  expect(await call(writeFile, { path: "b", content: "12345678" })).toContain("Created");
  for (const tool of [readFile, writeFile, editFile, shareFile, deleteFile])
    await expect(call(tool, { path: "../b", content: "", old_text: "1", new_text: "" })).rejects.toThrow("not a path");
});

test("an image is known by its bytes, and other binary files are named as such", async () => {
  const { call, files } = openChannel();
  const data = Buffer.from("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=", "base64");
  await files.write("shots/dot.txt", data);
  await files.write("a.bin", Buffer.from([0, 0, 1, 2, 3, 4]));
  expect(await call(readFile, { path: "shots/dot.txt" })).toMatchObject({ images: [{ name: "dot.txt", data }] });
  await expect(call(readFile, { path: "a.bin" })).rejects.toThrow("not a text file");
});

test("following the offsets gives all of a text, in pages that are short and whole", () => {
  const run = fc.tuple(fc.constantFrom("a", "😀", "a line\r\n", "\n"), fc.integer({ min: 1, max: 20_000 }));
  const property = fc.property(fc.array(run, { maxLength: 6 }), (runs) => {
    const text = runs.map(([piece, times]) => piece.repeat(times)).join("");
    let joined = "";
    for (let offset = 0; !Number.isNaN(offset); ) {
      const page = pageOf(text, offset);
      expect(page.length < 24_000 && page.isWellFormed()).toBe(true);
      joined += page.replace(/\n\[Characters .*\]$/, "");
      offset = Number(page.match(/offset (\d+)\.\]$/)?.[1]);
    }
    expect(joined).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("files and results are read from an offset in UTF-16 units", async () => {
  const text = `${"😀".repeat(12_500)}the rest`;
  const { call, files } = openChannel({ results: { T3: text } });
  await files.write("long.txt", text);
  const last = "the rest\n[Characters 25000 to 25008 of 25008. That is the end.]";
  expect(await call(readResult, { call: "T3", offset: 25_000 })).toBe(last);
  expect(await call(readFile, { path: "long.txt", offset: 25_000 })).toBe(last);
  await expect(call(readResult, { call: "T3", offset: 30_000 })).rejects.toThrow("only 25008 characters");
});

test.each([
  ["dollar signs", "cost: (x)", { old_text: "(x)", new_text: "$& $1 $$5" }, "cost: $& $1 $$5"],
  ["CRLF", "a\r\nb\r\nc\r\n", { old_text: "\nb\n", new_text: "\nx\ny\n" }, "a\r\nx\r\ny\r\nc\r\n"],
  ["mixed line ends", "a\nb\r\nc\n", { old_text: "c", new_text: "d" }, "a\nb\r\nd\n"],
  ["a byte order mark", "\uFEFFé,b", { old_text: "b", new_text: "c" }, "\uFEFFé,c"],
  ["Windows-1252", Buffer.from("café,b", "latin1"), { old_text: "b", new_text: "c" }, "\uFEFFcafé,c"],
  ["every match", "a-a-a", { old_text: "a", new_text: "", replace_all: true }, "--"],
])("edit_file handles %s", async (_name, before, edit, after) => {
  const { call, files } = openChannel();
  await files.write("f", before);
  await call(editFile, { path: "f", ...edit });
  expect(Buffer.from(await files.read("f")).toString()).toBe(after);
});

test("an edit that misses or is ambiguous says what to try, and changes nothing", async () => {
  const { call, files } = openChannel();
  const text = "one\n\tTwo  words\none\naaa";
  await files.write("f", text);
  const edit = (old_text: string) => call(editFile, { path: "f", old_text, new_text: "x" });
  await expect(edit("one")).rejects.toThrow("at lines 1, 3. Include more");
  await expect(edit("aa")).rejects.toThrow("more than once");
  await expect(edit("two words")).rejects.toThrow('line 2 differs only in spacing or case: "Two  words"');
  await expect(edit("three")).rejects.toThrow("Read the file again");
  expect(await files.readText("f")).toBe(text);
});

test("the model is told when a file is saved with a secret masked", async () => {
  const { call } = openChannel();
  const [path, url] = ["app.env", "db://shop:plum-Orchard@db"];
  expect(await call(writeFile, { path, content: `A=${url}` })).toContain("was saved as [masked]");
  expect(await call(editFile, { path, old_text: "A=", new_text: "B=" })).toMatch(
    /^Edited app.env at line 1.(?!.*masked)/,
  );
  expect(await call(editFile, { path, old_text: "B=", new_text: `${url} B=` })).toContain("was saved as [masked]");
});
