// Checks each id that the operator has written against its platform, and gives the id for a name.

import pLimit from "p-limit";
import type { Kind, Lookup } from "../../chat/lookup.js";
import { PERSON_ID } from "../../commands/people.js";
import type { Config } from "../../config/index.js";
import { VARIABLES } from "../../config/variables.js";
import type { Diagnosis } from "../../domain/diagnosis.js";
import type { Reference } from "../../features/policy/mistake.js";
import { CHANNEL_ID, PLATFORM_ID } from "../../features/policy/parse.js";
import type { ServerStatus } from "../../toolbox/port.js";
import { messageOf } from "../../util/errors.js";
import { silentLogger } from "../../util/logger.js";
import { fault, passed, warning } from "./checks.js";

const AT_ONCE = 5;
const LISTS = {
  admins: "person",
  allowedUsers: "person",
  allowedChannels: "channel",
  allowedGuilds: "server",
} as const;
const NOUNS: Record<Kind, string> = { channel: "channel", person: "person, role or group", server: "server" };

export const platformOfId = (id: string) => (/^\d+$/.test(id) ? "Discord" : "Slack");

export async function openLookups(config: Config): Promise<Lookup[]> {
  const { slackBotToken: botToken, discordToken: token, network } = config;
  const lookups = [];
  if (botToken) {
    const { slackLookup } = await import("../../chat/slack/lookup.js");
    lookups.push(slackLookup({ botToken, apiUrl: config.slackApiUrl, network, logger: silentLogger }));
  }
  if (token) {
    const { discordLookup } = await import("../../chat/discord/lookup.js");
    lookups.push(discordLookup({ token, apiUrl: config.discordApiUrl, network }));
  }
  return lookups;
}

/** The ids in the access variables and the MCP config. */
export const otherReferences = (config: Config, servers: readonly ServerStatus[]): Reference[] => [
  ...(Object.keys(LISTS) as (keyof typeof LISTS)[]).flatMap((key) =>
    config[key].map((text) => ({ kind: LISTS[key], text, where: VARIABLES[key].name })),
  ),
  ...servers.flatMap(({ name, channels = [] }) =>
    channels
      .filter((text) => text !== "*")
      .map((text) => ({ kind: "channel" as const, text, where: `MCP server ${name}` })),
  ),
];

/** One finding for each id, however often it is used. Adds the name of each that it finds to `names`. */
export function checkIds(references: Reference[], lookups: Lookup[], names: Map<string, string>): Promise<Diagnosis[]> {
  const uses = new Map<string, Reference[]>();
  for (const each of references) uses.set(each.kind + each.text, [...(uses.get(each.kind + each.text) ?? []), each]);

  return pLimit(AT_ONCE).map(uses.values(), async (same) => {
    const [{ kind, text }] = same as [Reference];
    const subject = `${text} in ${[...new Set(same.map(({ where }) => where))].join(", ")}`;
    if (PLATFORM_ID.test(text)) return warning(subject, "Not checked, because it is not Slack's or Discord's.");
    try {
      const isId = CHANNEL_ID.test(text) || PERSON_ID.test(text);
      if (!isId) return fault(subject, `This is not an id. ${await suggest(kind, text, lookups)}`);
      const platform = kind === "server" ? "Discord" : platformOfId(text);
      const lookup = lookups.find((each) => each.platform === platform);
      if (!lookup) return warning(subject, `Not checked, because there is no token for ${platform}.`);
      const found = await lookup.byId(kind, text);
      if (!found)
        return fault(
          subject,
          `${platform} shows the bot no such ${NOUNS[kind]}. Copy the id again, or invite the bot.`,
        );
      names.set(text, found.name);
      return found.problem ? fault(subject, `${found.name}. ${found.problem}`) : passed(subject, `${found.name}.`);
    } catch (error) {
      return warning(subject, `Not checked: ${messageOf(error)}`);
    }
  });
}

async function suggest(kind: Kind, text: string, lookups: Lookup[]): Promise<string> {
  if (lookups.length === 0) return "Looking a name up needs a Slack or Discord token.";
  const name = text.replace(/^[#@]/, "");
  const advice = lookups.map(({ platform, byName }) =>
    byName(kind, name).then(
      (found) =>
        found.map(({ id, name }) => `${name} on ${platform} is ${id}.`).join(" ") ||
        `${platform} shows the bot no ${NOUNS[kind]} of that name.`,
      (error) => `${platform} could not be searched: ${messageOf(error)}`,
    ),
  );
  return (await Promise.all(advice)).join(" ");
}
