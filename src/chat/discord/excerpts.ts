// Reads a channel or a thread page by page, and finds what a link points to. Discord reads any channel by its id alone,
// so the id of a thread is trusted only once Discord has said whose it is.

import {
  type APIChannel,
  type APIMessage,
  type APIThreadChannel,
  ChannelType,
  RESTJSONErrorCodes as Code,
  Routes,
  SnowflakeUtil,
} from "discord.js";
import type { Channel, Place } from "../../domain/identity.js";
import type { Adapter, Excerpt, ListedMessage } from "../adapter.js";
import { type Api, hasCode, isRefusal } from "./api.js";
import { IS_NOT_THERE, PAGE_SIZE, starterOf } from "./history.js";
import type { NameOf } from "./markup.js";
import { discordChannelOf, guildOf, intendedThreadOf, isPublicThread, linkOf } from "./places.js";
import { isChatMessage, pastMessageOf, timeOf } from "./plain-text.js";

type Read = NonNullable<Adapter["read"]>;

const HOST = /^(?:(?:ptb|canary|www)\.)?discord(?:app)?\.com$/;
const PATH = /^\/channels\/(\d+|@me)\/(\d+)(?:\/threads\/(\d+))?(?:\/(\d+))?\/?$/;
const PUBLIC_THREADS = [ChannelType.PublicThread, ChannelType.AnnouncementThread];

export async function resolveLink(api: Api, channel: Channel, { host, pathname }: URL): Promise<Excerpt | undefined> {
  const [, guild, outer, inner = outer, message] = PATH.exec(pathname) ?? [];
  if (!HOST.test(host) || !inner || guild !== (guildOf({ channel }) ?? "@me")) return undefined;
  const hasThreads = !channel.isDirect && !channel.parentId;
  if (inner === channel.id && !message) return { place: { channel } };
  if (inner === channel.id && message && !hasThreads)
    return { place: { channel, thread: inner }, since: timeOf(message) };
  if (!hasThreads) return undefined;

  const thread = (inner === channel.id && message) || inner;
  try {
    const found = await api.get<APIChannel>(Routes.channel(thread));
    const isOwn = PUBLIC_THREADS.includes(found.type) && "parent_id" in found && found.parent_id === channel.id;
    return isOwn ? { place: { channel, thread } } : undefined;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // A message of this channel need not have a thread.
    return inner === channel.id && hasCode(error, Code.UnknownChannel) ? { place: { channel, thread } } : undefined;
  }
}

/** The last id from before a time. */
const idBefore = (time: number) => (BigInt(Math.max(1, time - Number(SnowflakeUtil.epoch))) << 22n) - 1n;

export async function readExcerpt(
  api: Api,
  { place, since = 0 }: Excerpt,
  { cursor, limit }: Parameters<Read>[1],
  names: NameOf,
): ReturnType<Read> {
  const found = isPublicThread(place) && !cursor ? await starterOf(api, place) : undefined;
  // In a forum, the first message is in the thread itself.
  const starter = found && found.channel_id !== place.thread && timeOf(found.id) >= since ? [found] : [];
  const size = Math.min(limit - starter.length, PAGE_SIZE);
  const from = place.thread ? (cursor ?? String(idBefore(since))) : cursor;
  const range = from && { [place.thread ? "after" : "before"]: from };
  const newestFirst = await api
    .get<APIMessage[]>(Routes.channelMessages(discordChannelOf(place)), { limit: String(size), ...range })
    .catch((error: unknown) =>
      hasCode(error, ...IS_NOT_THERE, Code.CannotSendMessagesInNonTextChannel) ? [] : Promise.reject(error),
    );
  if (newestFirst.length === 0 && !place.thread && !cursor)
    return { messages: await forumPosts(api, place, since, limit) };

  const page = (place.thread ? newestFirst.toReversed() : newestFirst).filter(({ id }) => timeOf(id) >= since);
  const botId = await api.botId();
  const messages = [...starter, ...page].filter(isChatMessage).map((message) => ({
    ...pastMessageOf(message, names),
    link: linkOf(place, message.channel_id, message.id),
    thread:
      // Where the bot could not use a thread, it has answered in the channel.
      (message.channel_id === place.channel.id && message.author.id === botId && intendedThreadOf(message)) ||
      (place.thread ?? message.id),
  }));
  return { messages, next: page.length === size ? page.at(-1)?.id : undefined };
}

/** A forum has no messages of its own, so its open posts are listed by their titles. */
async function forumPosts(api: Api, place: Place, since: number, limit: number): Promise<ListedMessage[]> {
  const guild = guildOf(place);
  if (!guild) return [];
  const { threads } = await api.get<{ threads: APIThreadChannel[] }>(Routes.guildActiveThreads(guild));
  return threads
    .filter(
      ({ id, type, parent_id: parent }) =>
        parent === place.channel.id && PUBLIC_THREADS.includes(type) && timeOf(id) >= since,
    )
    .sort((one, other) => Number(BigInt(other.id) - BigInt(one.id)))
    .slice(0, limit)
    .map(({ id, name, owner_id: owner = "", message_count: replies }) => ({
      id,
      author: { id: owner, name: "a post" },
      text: name,
      at: timeOf(id),
      attachments: [],
      replies,
      link: linkOf(place, id),
      thread: id,
    }));
}
