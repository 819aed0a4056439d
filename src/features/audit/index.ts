// Gives a channel's admins its writes and decisions as a file. `thinkthread audit` lists every call of every channel.

import type { Command, Feature } from "../../bot/feature.js";
import { daysIn, givesDays } from "../../commands/command.js";
import { UserError } from "../../util/errors.js";
import { formatBytes, MB, plural } from "../../util/text.js";
import { DAY_MS, dayOf } from "../../util/time.js";
import { AUDIT_FORMATS } from "./formats.js";
import { type AuditRecord, readAudit } from "./records.js";

const UPLOAD_BYTES = 8 * MB;

/** A call that nobody was there to approve is denied with no decision. */
const isWriteOrDecision = ({ writes, decision, outcome }: AuditRecord) =>
  writes === true || decision !== null || outcome === "denied";

const command: Command = {
  name: "audit",
  args: "[days]",
  summary: "Gives this channel's writes and decisions as a CSV file",
  topic: "inspect",
  example: "audit 7",
  adminOnly: true,
  matches: givesDays,
  async run(args, { channel, services: { store, secrets, now } }) {
    const days = daysIn(args, "audit");
    const since = Math.max(0, now() - days * DAY_MS);
    const unreadable: string[] = [];
    const onUnreadable = (thread: string) => unreadable.push(thread);
    const { header, line } = AUDIT_FORMATS.csv;
    const lines: string[] = [];
    let size = 0;
    for await (const record of readAudit(store, { since, channel: channel.key, mask: secrets.mask, onUnreadable })) {
      if (!isWriteOrDecision(record)) continue;
      const text = line(record);
      lines.push(text);
      size += Buffer.byteLength(text);
      if (size > UPLOAD_BYTES) {
        throw new UserError(
          `That comes to over ${formatBytes(UPLOAD_BYTES)}, too much to upload. Ask for fewer days, or on the bot's machine run: thinkthread audit --since ${dayOf(since)} --format csv`,
        );
      }
    }

    const found = `In the last ${plural(days, "day")}, this channel had ${plural(lines.length, "call")} that wrote or needed approval.`;
    const missing = ` That leaves out ${plural(unreadable.length, "thread")} that could not be read, which "thinkthread audit" names.`;
    // Each line starts with its time, so this puts the calls of all threads in order.
    const data = Buffer.from(header + lines.sort().join(""));
    return {
      parts: [{ type: "text", text: unreadable.length > 0 ? found + missing : found }],
      files: lines.length > 0 ? [{ name: `audit-${dayOf(now())}.csv`, data }] : [],
    };
  },
};

export const audit: Feature = { commands: [command] };
