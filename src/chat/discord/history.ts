// Reads the earlier messages of a Discord channel or thread.
import { type APIMessage, RESTJSONErrorCodes as Code, Routes } from "discord.js";
import type { Place } from "../../domain/identity.js";
import type { Adapter, IncomingMessage } from "../adapter.js";
import { type Api, hasCode, isRefusal } from "./api.js";
import { withoutPings } from "./pings.js";
import { discordChannelOf, intendedThreadOf, isPublicThread, messageIdOf, refTo } from "./places.js";
import { isChatMessage, timeOf } from "./plain-text.js";

type Range = Parameters<Adapter["history"]>[1];
type SentMessage = Parameters<Adapter["find"]>[1];

export const PAGE_SIZE = 100;
export const CLOCK_SKEW_MS = 5000;
export const IS_NOT_THERE = [Code.UnknownMessage, Code.UnknownChannel, Code.CannotExecuteActionOnThisChannelType];

/** A channel's messages, newest first. A thread that was never made has none, and neither has a forum. */
async function* backwards(api: Api, channelId: string, before?: string): AsyncGenerator<APIMessage> {
  const query = { limit: String(PAGE_SIZE), ...(before && { before }) };
  const page = await api.get<APIMessage[]>(Routes.channelMessages(channelId), query).catch((error: unknown) => {
    if (hasCode(error, Code.UnknownChannel, Code.CannotExecuteActionOnThisChannelType)) return [];
    throw error;
  });
  yield* page;
  if (page.length === PAGE_SIZE) yield* backwards(api, channelId, page.at(-1)?.id);
}

/** Oldest first. */
export async function messagesSince(api: Api, channelId: string, since: number): Promise<APIMessage[]> {
  const messages: APIMessage[] = [];
  for await (const message of backwards(api, channelId)) {
    if (timeOf(message.id) < since) break;
    messages.push(message);
  }
  return messages.reverse();
}

/** The first message of each of these forum posts, unless it has been deleted. */
export async function openingMessages(api: Api, postIds: string[]): Promise<APIMessage[]> {
  const messages: APIMessage[] = [];
  for (const id of postIds) {
    try {
      messages.push(await api.get<APIMessage>(Routes.channelMessage(id, id)));
    } catch (error) {
      if (!hasCode(error, ...IS_NOT_THERE)) throw error;
    }
  }
  return messages;
}

export async function readThread(api: Api, place: Place, { before, limit }: Range) {
  const botId = await api.botId();
  const isOwn = (message: APIMessage) => message.author.id === botId;
  // A response to a slash command or a click has no receipt, and would pass for a script's post.
  const isOwnResponse = (message: APIMessage) => isOwn(message) && message.webhook_id !== undefined;
  const messages: APIMessage[] = [];
  let starter: APIMessage | undefined;
  let others = 0;
  for await (const message of backwards(api, discordChannelOf(place), before && messageIdOf(before))) {
    if (message.id === place.thread) starter = message;
    else if (isChatMessage(message) && !isOwnResponse(message)) {
      if (!isOwn(message) && ++others > limit) break;
      messages.push(message);
    }
  }
  if (isPublicThread(place) && before !== place.thread) starter ??= await starterOf(api, place);
  if (starter && isChatMessage(starter)) messages.push(starter);
  return { messages: messages.reverse(), hasMore: others > limit, isOwn };
}

/**
 * Fetches the message that started a thread, if it still exists. It is in the parent channel, or in a forum post
 * itself.
 */
export async function starterOf(api: Api, place: Place): Promise<APIMessage | undefined> {
  for (const channelId of [place.channel.id, discordChannelOf(place)]) {
    try {
      return await api.get<APIMessage>(Routes.channelMessage(channelId, discordChannelOf(place)));
    } catch (error) {
      if (!isRefusal(error)) throw error;
    }
  }
  return undefined;
}

/** A message is in its thread, or in the channel above if it started the thread or the bot answers there. */
export async function exists(api: Api, place: Place, id: string): Promise<boolean> {
  const channelIds = [...new Set([discordChannelOf(place), place.channel.id])];
  for (const channelId of id === place.thread ? channelIds.reverse() : channelIds) {
    try {
      await api.get(Routes.channelMessage(channelId, id));
      return true;
    } catch (error) {
      if (!hasCode(error, ...IS_NOT_THERE)) throw error;
    }
  }
  return false;
}

/**
 * History has no nonces, so this matches on content. `nonceOf` rules out an identical message that we know is another
 * page.
 */
export async function findSent(
  api: Api,
  place: Place,
  sent: SentMessage,
  nonceOf: (messageId: string) => string | undefined,
) {
  const botId = await api.botId();
  const isMatch = (message: APIMessage) =>
    message.author.id === botId && (nonceOf(message.id) ?? sent.id) === sent.id && looksLike(message, sent);
  const recent = (channelId: string) => messagesSince(api, channelId, sent.since - CLOCK_SKEW_MS);

  let found = (await recent(discordChannelOf(place))).findLast(isMatch);
  if (!found && isPublicThread(place)) {
    found = (await recent(place.channel.id)).findLast(
      (each) => intendedThreadOf(each) === place.thread && isMatch(each),
    );
  }
  return found && refTo(place, found);
}

/**
 * The bot's messages that are Discord replies to this one. The message that a thread hangs under is in another channel
 * and cannot be replied to from the thread, so whatever the bot says there counts, unless it replies to another message.
 */
export async function repliesTo(api: Api, { id, at, place }: IncomingMessage): Promise<APIMessage[]> {
  const botId = await api.botId();
  const isOwn = (message: APIMessage) => message.author.id === botId && !message.webhook_id;
  const later = async (channelId: string) =>
    (await messagesSince(api, channelId, at)).filter((message) => BigInt(message.id) > BigInt(id));
  const isRoot = id === place.thread;
  const replies = (await later(discordChannelOf(place))).filter(
    (message) => isOwn(message) && (intendedThreadOf(message) ?? place.thread) === id,
  );
  if (replies.length > 0 || !isRoot) return replies;
  return (await later(place.channel.id)).filter((message) => isOwn(message) && intendedThreadOf(message) === id);
}

/** Discord trims text, and rewrites spaces and unusual characters in a file's name. */
function looksLike(message: APIMessage, { text, fileName }: SentMessage): boolean {
  if (fileName === undefined) return withoutPings(message.content).trim() === text?.trim();
  const simplified = (name: string) => name.normalize("NFD").replace(/[^a-z0-9]/gi, "");
  return message.attachments.some(({ filename }) => simplified(filename) === simplified(fileName));
}
