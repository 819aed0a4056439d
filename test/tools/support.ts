// Calls a shipped tool as the loop does, over a channel's real files in SQLite.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { ToolContext, ToolOutput } from "../../src/domain/tool.js";
import { largeMasks } from "../../src/secrets/large.js";
import { Secrets } from "../../src/secrets/mask.js";
import { channelFiles } from "../../src/store/files.js";
import { openSqlite } from "../../src/store/sqlite/index.js";
import { Store } from "../../src/store/store.js";
import { toTool } from "../../src/toolbox/to-tool.js";

interface Options {
  /** The whole results of earlier calls, by label. */
  results?: Record<string, string>;
  quotaBytes?: number;
  signal?: AbortSignal;
}

export function openChannel({
  results = {},
  quotaBytes = 2 ** 26,
  signal = new AbortController().signal,
}: Options = {}) {
  const dir = mkdtempSync(join(tmpdir(), "thinkthread-tools-"));
  const store = new Store(openSqlite(dir, { exclusive: false }));
  onTestFinished(async () => {
    await store.backend.close();
    rmSync(dir, { recursive: true });
  });
  const files = channelFiles({
    contents: store.collection("files"),
    index: store.collection("file-index"),
    quotaBytes,
    mask: largeMasks(new Secrets()).file,
    now: () => Date.UTC(2026, 2, 14, 9, 30),
  });
  const data = store.collection<never>("tool-data");
  const context: ToolContext = {
    signal,
    files,
    store: data,
    user: { id: "U1", name: "ana" },
    askers: [{ id: "U1", name: "ana" }],
    callId: "thread/0",
    channel: { key: "terminal/ops", id: "ops", platform: "terminal", timezone: "Europe/Paris" },
    progress() {},
    callTool: () => Promise.reject(new Error("There are no other tools.")),
    ask: async () => ({ action: "cancel" }),
    thread: {
      calls: () => Object.keys(results),
      result: async (label) => results[label] ?? Promise.reject(new Error(`No finished call ${label}.`)),
      hasSeenUrl: async () => false,
    },
  };
  async function call<Output extends ToolOutput = string>(definition: unknown, input: object): Promise<Output> {
    const tool = toTool(definition, "built-in");
    const parsed = tool.parse(input);
    if ("problem" in parsed) throw new Error(parsed.problem);
    return (await tool.execute(parsed.input, context)) as Output;
  }
  return { files, call, context };
}
