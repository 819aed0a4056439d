// Tells the model the time, in the zone that "today" most likely means.

import { setTimeout as sleep } from "node:timers/promises";
import { frame } from "../../agent/wording.js";
import { adapterFor } from "../../bot/platform.js";
import type { Services } from "../../bot/services.js";
import type { Person } from "../../domain/identity.js";
import type { ChannelData } from "../../store/channel.js";
import { localTime } from "../../util/time.js";

/** The asker is nearly always cached, since their message was just read. A slow platform must not hold up the run. */
const LOOK_UP_MS = 250;

export async function timeNotice(services: Services, channel: ChannelData, asker?: Person): Promise<string> {
  const { settings, sources } = await channel.layeredSettings();
  const isSet = sources.has("timezone");
  const forAsker = !isSet && asker && (await askersTime(services, channel, asker).catch(() => undefined));
  return frame(
    "bot_notice",
    forAsker || `It is ${localTime(services.now(), settings.timezone)}, this channel's time zone.`,
  );
}

async function askersTime(services: Services, { channel }: ChannelData, asker: Person): Promise<string | undefined> {
  const lookUp = adapterFor(services, channel).timezoneOf?.(channel, asker);
  const zone = lookUp && (await Promise.race([lookUp, sleep(LOOK_UP_MS, undefined, { ref: false })]));
  if (!zone || zone === "UTC") return undefined;
  return `It is ${localTime(services.now(), zone)}, the asker's time zone. This channel has set none, so tools use UTC.`;
}
