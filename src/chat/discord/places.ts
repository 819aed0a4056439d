// Discord's channels, threads and messages as places and references.
import { type APIMessage, ChannelType, MessageType } from "discord.js";
import type { Channel, Place } from "../../domain/identity.js";
import { oneLine } from "../../util/text.js";

const THREAD_NAME_LIMIT = 100;

/** Where an event happened. */
export interface DiscordPlace {
  id: string;
  type: ChannelType;
  guildId?: string;
  parentId?: string | null;
  /** The name and tags of a thread that someone else made. */
  title?: string;
}

export function placeOf({ id, type, guildId, parentId }: DiscordPlace): Place {
  if (!guildId) return { channel: { platform: "discord", workspace: "dm", id, isDirect: true }, thread: id };
  const channel = { platform: "discord", workspace: guildId, id };
  if (!parentId) return { channel };
  if (type === ChannelType.PrivateThread) return { channel: { ...channel, parentId }, thread: id };
  const isPublicThread = type === ChannelType.PublicThread || type === ChannelType.AnnouncementThread;
  return isPublicThread ? { channel: { ...channel, id: parentId }, thread: id } : { channel };
}

/** The id of the Discord channel that holds a place's messages. To Discord, a thread is a channel too. */
export const discordChannelOf = (place: Place) => place.thread ?? place.channel.id;

export const guildOf = ({ channel }: Place) => (channel.isDirect ? undefined : channel.workspace);

/** False for a channel's top level, a DM and a private thread, which have no parent channel to fall back on. */
export const isPublicThread = (place: Place) => discordChannelOf(place) !== place.channel.id;

export const linkOf = ({ channel }: Place, ...ids: string[]) =>
  `https://discord.com/channels/${channel.isDirect ? "@me" : channel.workspace}/${ids.join("/")}`;

export const threadName = (title: string) => oneLine(title, THREAD_NAME_LIMIT) || "Question";

/** A thread shares its id with the message it hangs under. The hint marks one that may not exist yet. */
export function threadUnder(channel: Channel, ref: string, title: string): Place {
  if (channel.isDirect || channel.parentId) return { channel, thread: channel.id };
  // A top-level message that lives in another channel is a forum post, which is a thread already.
  if (ref.includes("/")) return { channel, thread: messageIdOf(ref) };
  return { channel, thread: ref, hint: { title: threadName(title) } };
}

/** For a message that the bot posted as a reply because it could not use a thread: that thread's id. */
export const intendedThreadOf = (message: APIMessage) =>
  message.type === MessageType.Reply ? message.message_reference?.message_id : undefined;

/** A reference is the message's id, after its channel's id when that is not the place's own. */
export const refTo = (place: Place, message: APIMessage) =>
  message.channel_id === discordChannelOf(place) ? message.id : `${message.channel_id}/${message.id}`;

export const messageIdOf = (ref: string) => ref.slice(ref.indexOf("/") + 1);

export const channelIdOf = (place: Place, ref: string) =>
  ref.includes("/") ? ref.slice(0, ref.indexOf("/")) : discordChannelOf(place);
