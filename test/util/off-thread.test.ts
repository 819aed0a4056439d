import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { offThread } from "../../src/util/off-thread.js";

function jobs() {
  const folder = mkdtempSync(join(tmpdir(), "off-thread-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "jobs.mjs");
  writeFileSync(
    path,
    `import { threadId } from "node:worker_threads";
    export const id = () => threadId;
    export const fail = () => { throw new Error("No."); };
    export const spin = () => { for (;;); };
    export const exit = () => process.exit();`,
  );
  return pathToFileURL(path);
}

test("each call has a new thread, unless the module asks to reuse one", async () => {
  const fresh = offThread(jobs());
  expect(await fresh("id")).not.toBe(await fresh("id"));

  const reused = offThread(jobs(), { reusesThread: true });
  const first = await reused("id");
  await expect(reused("fail")).rejects.toThrow("No.");
  expect(await reused("id")).toBe(first);
  expect(new Set(await Promise.all([reused("id"), reused("id")])).size).toBe(2);
});

test("a thread that timed out or ended is not reused", async () => {
  const url = jobs();
  const call = offThread(url, { reusesThread: true });
  const first = await call("id");
  await expect(offThread(url, { reusesThread: true, timeoutMs: 20 })("spin")).rejects.toThrow("timed out");
  const second = await call("id");
  await expect(call("exit")).rejects.toThrow("ended without a result");
  expect(new Set([first, second, await call("id")]).size).toBe(3);
});
