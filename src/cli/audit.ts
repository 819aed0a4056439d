import { pipeline } from "node:stream/promises";
import { DateTime } from "luxon";
import type { Config } from "../config/index.js";
import { AUDIT_FORMATS } from "../features/audit/formats.js";
import { readAudit } from "../features/audit/records.js";
import { closeStorage } from "../runtime/storage.js";
import { UserError } from "../util/errors.js";
import { knownSecrets, openExisting } from "./stored.js";

export async function audit(config: Config, options: { since?: string; format?: string }): Promise<void> {
  const format = options.format?.toLowerCase() ?? "jsonl";
  if (format !== "jsonl" && format !== "csv") throw new UserError("--format must be jsonl or csv.");
  const { header, line } = AUDIT_FORMATS[format];
  const since = options.since === undefined ? 0 : parseSince(options.since);
  const { mask } = await knownSecrets(config);
  const storages = await openExisting(config);
  if (storages.length === 0)
    console.error(`Nothing is stored in ${config.dataDir}. Run this in the bot's folder, with the bot's variables.`);

  function onUnreadable(thread: string, why: string): void {
    console.error(`Left out ${thread}, which could not be read: ${why}`);
    process.exitCode = 1;
  }

  async function* lines() {
    yield header;
    for (const { store } of storages)
      for await (const record of readAudit(store, { since, mask, onUnreadable })) yield line(record);
  }

  try {
    await pipeline(lines, process.stdout, { end: false });
  } catch (error) {
    // A reader such as `head` closes the pipe once it has what it wants.
    if (Object(error).code !== "EPIPE") throw error;
  } finally {
    await Promise.all(storages.map(closeStorage));
  }
}

function parseSince(text: string): number {
  const time = DateTime.fromISO(text.trim().replace(" ", "T"), { zone: "utc" });
  // ISO 8601 would also take "12" as an hour of today.
  if (time.isValid && /^\s*\d{4}-\d\d-\d\d/.test(text)) return time.toMillis();
  throw new UserError("--since must be a date such as 2026-11-01, or a time such as 2026-11-01T09:00+01:00.");
}
