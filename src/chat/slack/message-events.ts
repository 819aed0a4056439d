// Passes on the messages that people and other bots post, edit and delete.

import type { App } from "@slack/bolt";
import type { Inbox, IncomingMessage } from "../adapter.js";
import { createOrder } from "../order.js";
import { createCache, type Self, type SlackApi } from "./api.js";
import type { GoneThreads } from "./gone-threads.js";
import { isAddressed, isOwn, type SlackMessage, saidIn, type Translator, toMs, typedIn } from "./messages.js";

type SlackMessageEvent = SlackMessage & { channel: string };

export function routeMessages(
  app: App,
  inbox: Inbox,
  self: Self,
  { api, translator, gone }: { api: SlackApi; translator: Translator; gone: GoneThreads },
) {
  const once = createCache<void>(1000, 60_000);
  const inOrder = createOrder();

  /** A "stop" must not overtake its question. In a DM it may be typed at the top level, so the whole DM is in order. */
  function handOver(message: SlackMessage, channel: string, take: (incoming: IncomingMessage) => unknown) {
    const key = channel.startsWith("D") ? channel : `${channel}/${message.thread_ts ?? message.ts}`;
    const translated = translator.incoming(message, channel);
    // If this fails, the line below reports it. An edit is not previewed, as it has its message's id and time.
    translated.then((incoming) => incoming && !message.edited && inbox.preview(incoming)).catch(() => {});
    return inOrder(key, async () => {
      const incoming = await translated;
      if (incoming) await take(incoming);
    });
  }

  // A mention comes as two events. The second shares the outcome of the first, so neither is acknowledged early.
  async function onPosted(message: SlackMessageEvent) {
    const { channel, ts, edited } = message;
    // A mention that is edited in also comes as a change, which says what the text was before.
    if (edited || !isAddressed(message, channel, self)) return;
    await once(`${channel}/${ts}`, () => handOver(message, channel, (incoming) => inbox.message(incoming)));
  }

  async function onChanged({ channel, ts }: SlackMessageEvent, message: SlackMessage, before?: SlackMessage) {
    // A link's preview and a new count of replies come as changes too, and leave the text as it was.
    if (before ? typedIn(before) === typedIn(message) : !message.edited) return;
    const wasAddressed = before && isAddressed(before, channel, self);
    if (!wasAddressed && !isAddressed(message, channel, self)) return;
    const edited = { ts: message.edited?.ts ?? ts };
    await handOver({ ...message, edited }, channel, (incoming) =>
      inbox.edited?.({ ...incoming, editedAt: toMs(edited.ts) }, { wasAddressed }),
    );
  }

  /** An alert's end must not overtake the alert, so these are in order across the whole channel. */
  async function handOverUnaddressed(message: SlackMessage, channel: string, editedAt?: number) {
    const { unaddressed } = inbox;
    if (!unaddressed) return;
    // A person's reply must not overtake the mention that its thread hangs under.
    if (message.thread_ts && !message.bot_id) await inOrder(`${channel}/${message.thread_ts}`, async () => {});
    await inOrder(`unaddressed ${channel}`, async () => {
      const heard = await translator.unaddressed(message, channel, unaddressed.wants);
      if (heard) await unaddressed.message(editedAt ? { ...heard, editedAt, isEdit: true } : heard);
    });
  }

  function onDeleted({ channel }: SlackMessageEvent, id: string, was: Partial<SlackMessage>, isTombstone: boolean) {
    const place = { channel: api.channelOf(self, channel), thread: was.thread_ts ?? id };
    const isThreadGone = !isTombstone && place.thread === id;
    if (isThreadGone) gone.add(place);
    if (isThreadGone || !isOwn(was, self)) inbox.deleted({ id, place, isThreadGone });
  }

  app.event("app_mention", ({ event }) => onPosted(event));
  app.event("message", async ({ event }) => {
    if (event.subtype === "message_deleted")
      return onDeleted(event, event.deleted_ts, Object(event.previous_message), false);
    if (event.subtype !== "message_changed")
      return void (await Promise.all([onPosted(event), handOverUnaddressed(event, event.channel)]));
    const { message, previous_message: before }: { message: SlackMessage; previous_message?: SlackMessage } = event;
    // A root that has replies is not deleted, but changed into a tombstone, and its thread stays.
    if (message.subtype === "tombstone") return onDeleted(event, message.ts, before ?? {}, true);
    const isRewritten = before ? saidIn(before) !== saidIn(message) : message.edited !== undefined;
    await Promise.all([
      onChanged(event, message, before),
      isRewritten && handOverUnaddressed(message, event.channel, toMs(event.ts)),
    ]);
  });
}
