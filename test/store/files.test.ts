import { expect, test, vi } from "vitest";
import { largeMasks } from "../../src/secrets/large.js";
import { Secrets } from "../../src/secrets/mask.js";
import { ChannelData } from "../../src/store/channel.js";
import { Store } from "../../src/store/store.js";
import { alter, temporaryFolder, temporarySqlite } from "../support/sqlite.js";

function openFiles(quotaBytes = 1000, backend = temporarySqlite()) {
  const mask = largeMasks(Secrets.of(["hunter2-secret"])).file;
  const options = { store: new Store(backend), quotaBytes, mask, now: () => 5 };
  return (id: string, workspace = "W1", thread?: string) =>
    new ChannelData({ platform: "slack", workspace, id, isDirect: false }, options).filesFor(
      thread && `slack:W1:${id}/${thread}`,
    );
}

test("a file belongs to one channel of one workspace", async () => {
  const filesOf = openFiles();
  await filesOf("C1").write("plan.md", "ours");
  expect(await filesOf("C1").list()).toEqual([{ path: "plan.md", size: 4, modified: 5 }]);
  for (const other of [filesOf("C2"), filesOf("C1", "W2")]) {
    await expect(other.read("plan.md")).rejects.toThrow("It has no files yet.");
    await other.delete("plan.md");
  }
  expect(await filesOf("C1").readText("plan.md")).toBe("ours");
});

test("spellings of one path are one file, and a miss lists what there is", async () => {
  const files = openFiles()("C1");
  await files.write("./notes\\cafe\u0301.md ", "menu");
  expect(await files.readText("notes//café.md")).toBe("menu");
  await expect(files.read("café.md")).rejects.toThrow("It has: notes/café.md");
});

test("a path that is absolute, climbs out or is no name is refused by every method", async () => {
  const files = openFiles()("C1");
  const paths = ["/a.txt", "../a.txt", "a/../../b", "..\\a", "C:\\a", "~/a", "file:///a", "", ".", "a\0b"];
  for (const path of [...paths, "x".repeat(256)])
    for (const attempt of [() => files.read(path), () => files.write(path, "x"), () => files.delete(path)])
      await expect(attempt()).rejects.toThrow("is not a path in this channel's files");
  expect(await files.list()).toEqual([]);
});

test("the quota holds under concurrent writes, and a refused write loses nothing", async () => {
  const files = openFiles(100)("C1");
  const writes = await Promise.allSettled(["a", "b", "c"].map((path) => files.write(path, path.repeat(40))));
  expect(writes.map(({ status }) => status)).toEqual(["fulfilled", "fulfilled", "rejected"]);
  await expect(files.write("a", "x".repeat(61))).rejects.toThrow("past their limit of 100 B. Delete some");
  expect(await files.readText("a")).toBe("a".repeat(40));
  await files.delete("b");
  expect(await files.write("a", "x".repeat(100))).toMatchObject({ size: 100 });
});

test("files added under one name at once all survive, and a repeat makes no copy", async () => {
  const files = openFiles()("C1");
  const texts = ["one", "two", "six"];
  const paths = await Promise.all(texts.map((text) => files.add("app.log", Buffer.from(text))));
  expect(paths.toSorted()).toEqual(["app-2.log", "app-3.log", "app.log"]);
  expect(await Promise.all(paths.map(files.readText))).toEqual(texts);
  expect(await files.add("app.log", Buffer.from("two"))).toBe(paths[1]);
  expect(await files.list()).toHaveLength(3);
});

test("a file that could not be stored is not listed, and the one that it would replace is unchanged", async () => {
  const folder = temporaryFolder();
  const files = openFiles(1000, temporarySqlite(folder))("C1");
  await files.write("a.txt", "old");
  alter(
    folder,
    "CREATE TRIGGER no BEFORE INSERT ON records WHEN new.collection LIKE 'files/%' BEGIN SELECT raise(ABORT, 'full'); END",
  );
  await expect(files.write("a.txt", "much longer")).rejects.toThrow("full");
  await expect(files.write("b.txt", "new")).rejects.toThrow("full");
  await expect(files.add("a.txt", Buffer.from("new"))).rejects.toThrow("full");
  expect(await files.list()).toEqual([{ path: "a.txt", size: 3, modified: 5 }]);
  expect(await files.readText("a.txt")).toBe("old");
});

test("adding under a name that many files have takes as many reads and writes as a new name", async () => {
  const backend = temporarySqlite();
  const files = openFiles(10_000, backend)("C1");
  for (let copy = 1; copy < 50; copy++) await files.add("image.png", Buffer.from([0, copy]));
  const spies = [vi.spyOn(backend, "get"), vi.spyOn(backend, "swap"), vi.spyOn(backend, "put")];
  const add = async (name: string) => {
    for (const spy of spies) spy.mockClear();
    return [await files.add(name, Buffer.from([0, 50])), ...spies.map(({ mock }) => mock.calls.length)];
  };
  expect(await add("other.png")).toEqual(["other.png", 2, 1, 0]);
  expect(await add("image.png")).toEqual(["image-50.png", 2, 1, 0]);
});

test("many files are added in one write, each under a path of its own, or else none is", async () => {
  const backend = temporarySqlite();
  const open = openFiles(20, backend);
  const named = (...texts: string[]) => texts.map((text) => ({ name: "a.txt", bytes: Buffer.from(text) }));
  await open("C1", "W1", "t1").add("a.txt", Buffer.from("old"));
  const files = open("C1", "W1", "t2");
  const swap = vi.spyOn(backend, "swap");
  const paths = await files.addAll(named("new", "old", "new", "hunter2-secret"));
  expect([...paths, swap.mock.calls.length]).toEqual(["a-2.txt", "a.txt", "a-2.txt", "a-3.txt", 1]);
  expect(await files.readText("a-3.txt")).toBe("[masked]");
  await expect(files.addAll(named("fits", "does not"))).rejects.toThrow("past their limit");
  expect(await files.listOwn(() => false)).toEqual(["a-2.txt", "a-3.txt", "a.txt"]);
});

test("text is kept without its secrets, and other bytes exactly", async () => {
  const files = openFiles()("C1");
  await files.write("wide.txt", Buffer.from("\uFEFFkey=hunter2-secret", "utf16le"));
  expect(await files.readText("wide.txt")).toBe("key=[masked]");
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  await files.write("raw.bin", bytes);
  expect(await files.read("raw.bin")).toEqual(bytes);
  await expect(files.readText("raw.bin")).rejects.toThrow("not a text file");
});

test("earlier versions give way to the quota, oldest first, and their bytes go", async () => {
  const backend = temporarySqlite();
  const files = openFiles(30, backend)("C1");
  for (const letter of "abc") await files.write("f", letter.repeat(10));
  await expect(files.write("g", "x".repeat(21))).rejects.toThrow("past their limit");
  expect(await files.readText("f", { version: 1 })).toBe("a".repeat(10));
  expect(await files.write("f", "d".repeat(10))).toMatchObject({ earlierVersion: 3 });
  await expect(files.read("f", { version: 1 })).rejects.toThrow("kept: 2, 3, 4.");
  expect(await files.write("f", "e".repeat(25))).not.toHaveProperty("earlierVersion");
  expect(await backend.keys("files/slack:W1:C1")).toHaveLength(1);
});

test("retention erases earlier versions, and keeps none of an old file", async () => {
  const backend = temporarySqlite();
  const files = openFiles(1000, backend)("C1");
  for (const path of ["used", "used", "old", "old"]) await files.write(path, path);
  await files.eraseOld(5, ["old"]);
  expect(await backend.keys("files/slack:W1:C1")).toHaveLength(4);
  await files.eraseOld(6, ["old"]);
  expect(await backend.keys("files/slack:W1:C1")).toHaveLength(1);
  expect(await files.readText("used")).toBe("used");
});

test("a thread's files are erased with whatever was made from them, and nothing else is", async () => {
  const backend = temporarySqlite();
  const open = openFiles(1000, backend);
  const [ours, theirs] = [open("C1", "W1", "t1"), open("C1", "W1", "t2")];
  await ours.add("edited", Buffer.from("private"));
  // So many that the thread's own version is no longer kept.
  for (let edit = 0; edit < 102; edit++) await theirs.write("edited", "private");
  await theirs.write("overwritten", "theirs");
  await ours.write("overwritten", "private");
  await ours.write("reused", "private");
  await ours.delete("reused");
  await theirs.write("reused", "theirs");
  for (const files of [theirs, ours]) await files.add("both", Buffer.from("private"));

  expect(await ours.listOwn(() => false)).toEqual(["both", "edited", "overwritten", "reused"]);
  await ours.eraseOwn(() => false);
  expect((await ours.list()).map(({ path }) => path)).toEqual(["overwritten", "reused"]);
  const stored = await backend.entries("files/slack:W1:C1");
  expect(stored.map(([, json]) => atob(JSON.parse(json)))).toEqual(["theirs", "theirs"]);
});

test("a file from before versions were kept is its own first version", async () => {
  const backend = temporarySqlite();
  await backend.put("file-index/slack:W1:C1", "index", JSON.stringify([{ path: "a", size: 3, modified: 1 }]));
  await backend.put("files/slack:W1:C1", "a", JSON.stringify(btoa("old")));
  const open = openFiles(1000, backend);
  await open("C1").write("a", "new");
  expect([await open("C1").readText("a", { version: 1 }), await open("C1").readText("a")]).toEqual(["old", "new"]);
  await open("C1", "W1", "t1").eraseOwn((path) => path === "a");
  expect(await backend.keys("files/slack:W1:C1")).toEqual([]);
});
