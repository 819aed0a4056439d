// The read_chat tool. It reads from the platform each time, and nothing but its result is stored.

import { Sourced } from "../../agent/run-tool.js";
import { knownTimezone } from "../../bot/channels.js";
import type { CallScope, FeatureTool } from "../../bot/feature.js";
import { requireHistoryAccess } from "../../bot/history-access.js";
import { callPlatform } from "../../bot/platform.js";
import type { Excerpt, ListedMessage } from "../../chat/adapter.js";
import { messageOf } from "../../util/errors.js";
import { clip, oneLine, plural } from "../../util/text.js";
import { DAY_MS, localTime } from "../../util/time.js";
import { erasuresIn } from "../retention/erase.js";
import { BlockedFilter } from "../roles/blocked.js";

/** Past this wait for a further page, the model gets what has been read so far. Slack allows some apps one a minute. */
const PATIENCE_MS = 15_000;
/** A channel's list only shows what was said. A message's link gives the rest. */
const LISTED_LENGTH = 600;

interface ChatQuery {
  since?: string;
  link?: string;
  cursor?: string;
}

export const readChatTool: FeatureTool<ChatQuery> = {
  name: "read_chat",
  description: "Reads this channel's top-level messages since a time, or the thread behind a link in this channel.",
  input_schema: {
    type: "object",
    properties: {
      since: { type: "string", description: "ISO time. Default: a day ago." },
      link: { type: "string" },
      cursor: { type: "string", description: "From the last result, to read on." },
    },
  },
  readOnly: true,
  // The bot's own posts are among the messages, so the result can hold text that the model wrote.
  traits: { echoesInput: true },
  async execute(query, { signal }, scope) {
    const { services, channel, call } = scope;
    await requireHistoryAccess(services, call.run, signal);
    if (query.cursor && !/^[\w.-]{1,100}$/.test(query.cursor))
      throw new Error("Give cursor just as the last result did.");
    const zone = (await knownTimezone(services, channel, call.run.asker)) ?? "UTC";
    const excerpt = await excerptFor(query, zone, scope, signal);
    const { messages: all, next, problem } = await readPages(excerpt, query.cursor || undefined, scope, signal);
    const blocked = new BlockedFilter(services, channel.channel);
    const messages = await blocked.messages(all);
    const isThread = excerpt.place.thread !== undefined;
    if (isThread && all.length === 0 && !next && !query.cursor && !query.since)
      throw new Error("This channel has no such message, or it has been deleted or purged.");

    const since = excerpt.since ? ` since ${localTime(excerpt.since, zone)}` : "";
    const again = JSON.stringify({
      ...query,
      ...(!isThread && excerpt.since && { since: new Date(excerpt.since).toISOString() }),
      cursor: next,
    });
    // This comes first, since a long result is cut at its end.
    const heading = [
      `${plural(messages.length, "message")} in this ${isThread ? "thread" : "channel"}${since}, oldest first. Times are in ${zone}.`,
      problem,
      blocked.problem,
      next && `There may be ${isThread ? "later" : "earlier"} ones. For those, call read_chat with ${again}.`,
    ];
    const length = isThread ? Number.POSITIVE_INFINITY : LISTED_LENGTH;
    const parts = (isThread ? messages : messages.toReversed()).map((message) =>
      describe(message, zone, (text) => clip(services.secrets.mask(text), length)),
    );
    // A claim that matches no one message is a summary, and its citation falls to the first part.
    const whole = isThread ? { title: "a thread here", url: messages[0]?.link } : { title: "this channel" };
    return new Sourced([{ ...whole, text: heading.filter(Boolean).join(" ") }, ...parts], "\n");
  },
};

async function excerptFor(
  { since, link }: ChatQuery,
  zone: string,
  scope: CallScope,
  signal: AbortSignal,
): Promise<Excerpt> {
  const { services } = scope;
  const { channel } = scope.channel;
  const adapter = services.adapters.get(channel.platform);
  if (!adapter?.read || (link && !adapter.resolveLink))
    throw new Error(
      `The bot cannot read ${adapter?.read ? "links" : "a channel's messages"} on this platform (${channel.platform}).`,
    );
  const start = since ? await parseSince(since, zone, services.now()) : undefined;
  if (!link) return { place: { channel }, since: start ?? services.now() - DAY_MS };

  const url = URL.parse(link.trim().replace(/^<|(\|.*)?>$/g, ""));
  const resolve = async () => (url && adapter.resolveLink?.(channel, url)) || undefined;
  const linked = await callPlatform(services, "read", { channel }, resolve, { signal });
  if (linked) return { ...linked, since: start ?? linked.since };
  throw new Error(
    "That is not a link to a message in this channel. Other channels, workspaces, DMs and private threads cannot be read from here.",
  );
}

async function parseSince(text: string, zone: string, now: number): Promise<number> {
  const { DateTime } = await import("luxon");
  const time = DateTime.fromISO(text.trim().replace(/^(.{10}) /, "$1T"), { zone });
  if (!time.isValid) throw new Error(`"${oneLine(text, 60)}" is not an ISO time. Write it as in 2030-01-31T09:00.`);
  if (time.toMillis() <= now) return time.toMillis();
  throw new Error(`${localTime(time.toMillis(), zone)} is in the future. It is now ${localTime(now, zone)}.`);
}

/** In the adapter's order, and without what has been purged. */
async function readPages(
  excerpt: Excerpt,
  cursor: string | undefined,
  { services, channel }: CallScope,
  stopped: AbortSignal,
) {
  const adapter = services.adapters.get(channel.channel.platform);
  const most = services.config.maxChatMessages;
  const erased = await erasuresIn(services, channel);
  // A DM's conversations, and a private thread, are not the platform's threads, so any purge there hides all before it.
  const isFlat = channel.channel.isDirect || channel.channel.parentId;
  const since = Math.max(
    excerpt.since ?? 0,
    erased.channel + 1,
    ...(isFlat ? [...erased.threads.values()].map((at) => at + 1) : []),
  );

  const messages: ListedMessage[] = [];
  let next = cursor;
  let signal = stopped;
  do {
    const page = { cursor: next, limit: most - messages.length };
    const read = async () => (await adapter?.read?.({ ...excerpt, since }, page)) ?? { messages: [] };
    try {
      const result = await callPlatform(services, "read", excerpt.place, read, { signal, priority: "progress" });
      messages.push(
        ...result.messages.filter(({ at, thread }) => at >= since && at > (erased.threads.get(thread) ?? 0)),
      );
      next = result.next;
    } catch (error) {
      if (signal === stopped || stopped.aborted) throw error;
      const cause = signal.aborted ? "The platform limits how fast it can be read." : messageOf(error);
      return { messages, next, problem: `Reading stopped early. ${cause}` };
    }
    if (signal === stopped) signal = AbortSignal.any([stopped, AbortSignal.timeout(PATIENCE_MS)]);
  } while (next && messages.length < most);
  return { messages, next };
}

/** A message's own lines are indented, so that none can pass for another message. */
function describe(message: ListedMessage, zone: string, shorten: (text: string) => string) {
  const { author, isBot, at, text, attachments, quotes = [], replies, link } = message;
  // A reply's quote and a link's preview may show a message that was purged, or one from another channel.
  const quoted = quotes.flatMap(({ kind, text }) =>
    kind === "forward" || kind === "attached" ? `(${kind}) ${text}` : [],
  );
  const files = attachments.map(({ name }) => `(file) ${name}`);
  const body = shorten([text, ...quoted, ...files].filter(Boolean).join("\n"));
  const [name, time] = [oneLine(author.name, 80), localTime(at, zone).split(" ").slice(1, 3).join(" ")];
  const facts = [
    time,
    `${name}${isBot ? " (a bot)" : ""}`,
    replies && (replies === 1 ? "1 reply" : `${replies} replies`),
    link,
  ];
  const indented = body.replace(/\r\n|[\n\r\u2028\u2029]/g, "\n  ");
  return { title: `${name}, ${time}`, url: link, text: `${facts.filter(Boolean).join(" · ")}\n  ${indented}` };
}
