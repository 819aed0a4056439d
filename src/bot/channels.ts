// The channels that the bot has been used in.

import type { Person } from "../domain/identity.js";
import { type Channel, channelKey } from "../domain/identity.js";
import { isHelpChannel } from "../domain/settings.js";
import type { ChannelData } from "../store/channel.js";
import { toolsetFor } from "../toolbox/toolset.js";
import { adapterFor } from "./platform.js";
import type { Services } from "./services.js";

/** Stored for each channel: the platform's times of the first and the latest message that the bot handled there. */
export interface Cursor {
  channel: Channel;
  first: number;
  latest: number;
}

export const cursorsOf = ({ store }: Services, platform: string) => store.collection<Cursor>(`cursors/${platform}`);

export async function knownChannels(services: Services): Promise<Channel[]> {
  const lists = await Promise.all(
    [...services.adapters.keys()].map((platform) => cursorsOf(services, platform).entries()),
  );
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
