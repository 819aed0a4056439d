// The channels that the bot has been used in.

import { escapeMarkdown, inlineCode } from "../chat/markdown/escape.js";
import type { Person } from "../domain/identity.js";
import { type Channel, channelKey, currentId } from "../domain/identity.js";
import { isHelpChannel } from "../domain/settings.js";
import type { ChannelData } from "../store/channel.js";
import { toolsetFor } from "../toolbox/toolset.js";
import { oneLine } from "../util/text.js";
import { adapterFor } from "./platform.js";
import type { Services } from "./services.js";

/** Stored for each channel: the platform's times of the first and the latest message that the bot handled there. */
export interface Cursor {
  channel: Channel;
  first: number;
  latest: number;
}

export const cursorsOf = ({ store }: Pick<Services, "store">, platform: string) =>
  store.collection<Cursor>(`cursors/${platform}`);

export async function knownChannels(services: Services): Promise<Channel[]> {
  const lists = await Promise.all(
    [...services.adapters.keys()].map((platform) => cursorsOf(services, platform).entries()),
  );
  return lists.flat().map(([, { channel }]) => channel);
}

/** As `knownChannels`, with those of platforms that this process has no token for. */
export async function storedChannels({ store }: Services): Promise<Channel[]> {
  const names = await store.backend.collections("cursors/");
  const lists = await Promise.all(names.map((name) => store.collection<Cursor>(name).entries()));
  return lists.flat().map(([, { channel }]) => channel);
}

export async function recordChannel(services: Services, channel: Channel, at: number): Promise<void> {
  const cursors = cursorsOf(services, channel.platform);
  const key = channelKey(channel);
  const { first = at, latest = 0 } = (await cursors.get(key)) ?? {};
  if (at > latest) await cursors.set(key, { channel, first, latest: at });
}

/** The tools that a channel may use now. */
export async function toolsIn({ inventoryOf }: Pick<Services, "inventoryOf">, channel: ChannelData) {
  const [inventory, settings] = await Promise.all([inventoryOf(channel), channel.settings()]);
  return { ...inventory, ...toolsetFor(inventory, settings.tools, isHelpChannel(channel.channel, settings)) };
}

/** The channel's zone, or else the person's. The built-in default is nobody's choice, so it does not count. */
export async function knownTimezone(services: Services, data: ChannelData, person: Person) {
  const { settings, sources } = await data.layeredSettings();
  if (sources.has("timezone")) return settings.timezone;
  return adapterFor(services, data.channel)
    .timezoneOf?.(data.channel, person)
    .catch(() => undefined);
}

/** Whether an admin who asks in `from` may be told of the channel with this key. */
export function isVisibleFrom({ config }: Services, from: ChannelData, key: string): boolean {
  if (config.admins.length > 0) return true;
  // The platform's admins see only their own workspace. A Discord DM is in no workspace, so it sees only itself.
  const workspace = from.key.slice(0, from.key.lastIndexOf(":") + 1);
  return from.channel.workspace === "dm" ? key === from.key : key.startsWith(workspace);
}

/** In Markdown, and only for a private reply, since a private channel's name can say a lot. `person` is a DM's owner. */
export async function channelName({ adapters }: Services, channel: Channel, person?: string): Promise<string> {
  const { name } = (await adapters.get(channel.platform)?.channelInfo?.(channel)) ?? {};
  const known = channel.isDirect ? person && `DM with ${person}` : name && `#${name}`;
  return known ? escapeMarkdown(oneLine(known, 100)) : inlineCode(`${channel.platform} ${currentId(channel)}`);
}
