// Finds Discord's channels, people, roles and servers, for `doctor`.

import {
  type APIGuildMember,
  type APIUser,
  ChannelType,
  RESTJSONErrorCodes as Code,
  type RouteLike,
  Routes,
} from "discord.js";
import { type Found, isNamed, type Lookup } from "../lookup.js";
import { Api, type DiscordCredentials, hasCode } from "./api.js";

interface Named {
  id: string;
  name?: string;
}
type Room = Named & { type: ChannelType; parent_id?: string };

const UNKNOWN = [
  Code.UnknownChannel,
  Code.UnknownUser,
  Code.UnknownWebhook,
  Code.MissingAccess,
  Code.InvalidFormBodyOrContentType,
];

export function discordLookup(credentials: DiscordCredentials): Lookup {
  const api = new Api(credentials);
  const answers = new Map<string, Promise<unknown>>();

  /** Asks once. Gives nothing for what Discord does not know, or hides from the bot. */
  function get<Result>(route: RouteLike, query?: Record<string, string>): Promise<Result | undefined> {
    const key = JSON.stringify([route, query]);
    const ask = () =>
      api.get(route, query).catch((error) => (hasCode(error, ...UNKNOWN) ? undefined : Promise.reject(error)));
    if (!answers.has(key)) answers.set(key, ask());
    return answers.get(key) as Promise<Result | undefined>;
  }

  const servers = async () => (await get<Named[]>(Routes.userGuilds())) ?? [];
  async function inEachServer<Item>(route: (id: string) => RouteLike, query?: Record<string, string>): Promise<Item[]> {
    const lists = await Promise.all((await servers()).map(({ id }) => get<Item[]>(route(id), query)));
    return lists.flatMap((list) => list ?? []);
  }

  async function personById(id: string): Promise<Found | undefined> {
    const role = (await inEachServer<Named>(Routes.guildRoles)).find((each) => each.id === id);
    if (role) return roleOf(role);
    const user = await get<APIUser>(Routes.user(id));
    if (user) return personOf(user);
    // An alert's sender may be a webhook. Discord refuses to show one to the bot, but only if it exists.
    const isWebhook = await get(Routes.webhook(id)).catch(
      (error) => hasCode(error, Code.MissingPermissions) || Promise.reject(error),
    );
    return isWebhook ? { id, name: "a webhook" } : undefined;
  }

  return {
    platform: "Discord",
    async byId(kind, id) {
      if (kind === "person") return personById(id);
      if (kind === "server") return (await servers()).filter((server) => server.id === id).map(serverOf)[0];
      const room = await get<Room>(Routes.channel(id));
      return room && channelOf(room);
    },
    async byName(kind, name) {
      const named = <Item extends Named>(items: Item[]) => items.filter((item) => isNamed(name, item.name));
      if (kind === "server") return named(await servers()).map(serverOf);
      if (kind === "channel")
        return named(await inEachServer<Room>(Routes.guildChannels))
          .map(channelOf)
          .filter(({ problem }) => !problem);
      const members = await inEachServer<APIGuildMember>(Routes.guildMembersSearch, { query: name, limit: "100" });
      const people = members.filter(({ nick, user }) => isNamed(name, nick, user.username, user.global_name));
      return [
        ...people.map(({ user }) => personOf(user)),
        ...named(await inEachServer<Named>(Routes.guildRoles)).map(roleOf),
      ];
    },
  };
}

const serverOf = ({ id, name = id }: Named): Found => ({ id, name });
const roleOf = ({ id, name = id }: Named): Found => ({ id, name: `@${name.replace(/^@/, "")}` });
const personOf = ({ id, username }: APIUser): Found => ({ id, name: `@${username}` });

function channelOf({ id, name, type, parent_id: parentId }: Room): Found {
  const found = { id, name: name ? `#${name}` : "a DM" };
  if (type === ChannelType.GuildCategory) return { ...found, problem: "It is a category. Give each of its channels." };
  const isPublicThread = type === ChannelType.PublicThread || type === ChannelType.AnnouncementThread;
  return isPublicThread ? { ...found, problem: `It is a thread. Give its channel, ${parentId}.` } : found;
}
