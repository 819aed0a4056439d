// Makes the terminal, which is otherwise a DM, show one thread of a team's channel.

import { randomUUID } from "node:crypto";
import type { Adapter, Inbox, Sender } from "../../chat/adapter.js";
import type { TerminalAdapter } from "../../chat/terminal/index.js";
import type { Channel, Place } from "../../domain/identity.js";

const CHANNEL: Channel = { platform: "terminal", workspace: "demo", id: "ops" };

/** The thread that `recall` finds. It is not shown. */
const EARLIER: Place = { channel: CHANNEL, thread: "earlier" };

export const isEarlier = (thread = "") => thread.endsWith("earlier");

export function demoChannel(terminal: TerminalAdapter, now: () => number) {
  let inbox: Inbox;
  /** The alert's thread, once it has one. */
  let place: Place = { channel: CHANNEL };

  const adapter: Adapter = {
    ...terminal,
    listen(given) {
      inbox = given;
      return terminal.listen({
        ...given,
        message: (message) => given.message({ ...message, place, inThread: true, at: now() }),
        command: (command) => given.command({ ...command, place }),
        click: (click) => given.click({ ...click, place }),
      });
    },
    threadUnder(channel, ref) {
      place = { channel, thread: ref };
      return place;
    },
    post: async (where, page) => (isEarlier(where.thread) ? randomUUID() : terminal.post(where, page)),
    edit: async (where, ref, page) => (isEarlier(where.thread) ? undefined : terminal.edit(where, ref, page)),
  };

  return {
    adapter,
    /** Gives a command at the channel's top level, and shows no response. */
    configure: (author: Sender, text: string) =>
      inbox.command({ id: randomUUID(), place: { channel: CHANNEL }, author, text }),
    sayEarlier: (author: Sender, text: string) =>
      inbox.message({ id: randomUUID(), place: EARLIER, inThread: true, at: now(), author, text, attachments: [] }),
  };
}
