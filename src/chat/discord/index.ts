import { type APITextChannel, Routes } from "discord.js";
import type { Place } from "../../domain/identity.js";
import { messageOf } from "../../util/errors.js";
import type { Adapter } from "../adapter.js";
import { ChannelInfoCache } from "../channel-info.js";
import { downloadFile } from "../download.js";
import { Api, toChatError } from "./api.js";
import { FILE_ORIGINS } from "./attachments.js";
import { readExcerpt, resolveLink } from "./excerpts.js";
import { type DiscordOptions, Gateway } from "./gateway.js";
import { exists, findSent, messagesSince, openingMessages, readThread, repliesTo } from "./history.js";
import { layout } from "./markdown.js";
import { Memberships } from "./memberships.js";
import { incomingOf, isForBot, unaddressedOf } from "./messages.js";
import { Outbox } from "./outbox.js";
import { mayReadHistory } from "./permissions.js";
import { discordChannelOf, guildOf, linkOf, refTo, threadUnder } from "./places.js";
import { pastMessageOf } from "./plain-text.js";

function rethrow(error: unknown): never {
  throw toChatError(error);
}

export function createDiscordAdapter(options: DiscordOptions): Adapter {
  const { apiUrl, network, logger } = options;
  const api = new Api(options);
  const outbox = new Outbox(api, logger, (guildId) => gateway?.directory?.roleIdsIn(guildId));
  const isFileHost = ({ origin }: URL) =>
    FILE_ORIGINS.includes(origin) || origin === (apiUrl && new URL(apiUrl).origin);
  let gateway: Gateway | undefined;
  const namesIn = (place: Place) => gateway?.directory?.namesIn(guildOf(place)) ?? (() => undefined);
  // For a process that only works, and so has no gateway.
  const channels = new ChannelInfoCache(async (id) => {
    const { name, topic } = await api.get<APITextChannel>(Routes.channel(id));
    return { name, topic: topic ?? undefined };
  });
  const memberships = new Memberships(api);

  return {
    platform: "discord",
    listen(inbox) {
      gateway = new Gateway(options, api, inbox);
      return gateway.open();
    },
    close: async () => gateway?.close(),
    isListening: () => gateway?.isListening ?? false,

    layout,
    threadUnder,
    rates: (operation, place) => outbox.rates(operation, place),
    post: (place, page) => outbox.post(place, page).catch(rethrow),
    edit: (place, ref, page) => outbox.edit(place, ref, page).catch(rethrow),
    remove: (place, ref) => outbox.remove(place, ref).catch(rethrow),
    upload: (place, file, id) => outbox.upload(place, file, id).catch(rethrow),
    find: (place, sent) => findSent(api, place, sent, (id) => outbox.nonceOf(id)).catch(rethrow),
    exists: (place, id) => exists(api, place, id).catch(rethrow),
    download: ({ url }, maxBytes) => downloadFile(url, { network, isAllowed: isFileHost, maxBytes }),
    link: async (place) => linkOf(place, discordChannelOf(place)),

    async history(place, range) {
      const { messages, hasMore, isOwn } = await readThread(api, place, range).catch(rethrow);
      const past = messages.map((message) => ({
        ...pastMessageOf(message, namesIn(place)),
        ...(isOwn(message) && { ownRef: refTo(place, message) }),
      }));
      return { messages: past, hasMore };
    },

    async missed(place, since, wants) {
      const directory = gateway?.directory;
      const channelId = discordChannelOf(place);
      if (!directory || directory.isQuietSince(channelId, since)) return [];
      const posts = directory.postsSince(channelId, since);
      const messages = await (posts ? openingMessages(api, posts) : messagesSince(api, channelId, since)).catch(
        rethrow,
      );
      const incoming = messages
        .map((message) => ({ ...message, guild_id: guildOf(place) }))
        .map((message) =>
          isForBot(message, directory)
            ? incomingOf(message, directory)
            : wants && unaddressedOf(message, directory, wants),
        );
      return (await Promise.all(incoming).catch(rethrow)).filter((message) => message !== undefined);
    },

    read: (excerpt, page) => readExcerpt(api, excerpt, page, namesIn(excerpt.place)).catch(rethrow),
    resolveLink: (channel, link) => resolveLink(api, channel, link).catch(rethrow),
    mayReadHistory: (channel, person) =>
      mayReadHistory(api, memberships, channel, person, gateway?.directory?.rolesIn(channel.workspace)).catch(rethrow),
    channelInfo: async ({ id, isDirect }) =>
      isDirect ? {} : (gateway?.directory?.channelInfo(id) ?? channels.get(id)),

    async groupsOf({ workspace, isDirect }, { id }) {
      if (!isDirect) return (await memberships.rolesOf(id, workspace)) ?? [];
      if (gateway?.directory) return gateway.directory.rolesOf(id);
      throw new Error("A process that does not listen cannot tell which servers the author of a DM is in.");
    },
    mayBeGroup: ({ workspace }, id) => gateway?.directory?.roleIdsIn(workspace)?.includes(id) ?? /^\d+$/.test(id),

    repliesTo: async (message) => (await repliesTo(api, message).catch(rethrow)).map(({ content }) => content),

    activityTiming: (place) => outbox.typingTiming(place),
    async showActivity(place, activity) {
      if (activity !== "working") return;
      await outbox.showTyping(place).catch((error: unknown) => {
        logger.debug({ cause: messageOf(error) }, "Could not show typing on Discord");
      });
    },
  };
}
