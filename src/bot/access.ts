// Who may do what. It is checked for every message, command and click.

import type { Run } from "../agent/run.js";
import type { Sender } from "../chat/adapter.js";
import type { Config } from "../config/index.js";
import { type Channel, isListed } from "../domain/identity.js";
import type { Settings } from "../domain/settings.js";
import { ASKER } from "../domain/settings.js";
import type { ChannelData } from "../store/channel.js";
import { messageOf, UserError } from "../util/errors.js";
import type { CommandRequest } from "./feature.js";
import { adapterFor } from "./platform.js";
import type { Services } from "./services.js";

export const isAdmin = ({ admins }: Config, person: Sender) =>
  admins.length > 0 ? admins.includes(person.id) : person.isAdmin === true && !person.isGuest;

export const servesChannel = ({ allowedChannels }: Config, channel: Channel) =>
  allowedChannels.length === 0 || isListed(channel, allowedChannels);

/** Why this person cannot use the bot here, if they cannot. */
export function refusalFor(config: Config, channel: Channel, person: Sender): string | undefined {
  const ask = (variable: string) => `Whoever runs me can change that with ${variable}.`;
  // On Discord, a guest is someone from a server that is not allowed. Listing them as a user does not let them in.
  if (person.isGuest && channel.platform === "discord")
    return `I do not work for this server. ${ask("THINKTHREAD_ALLOWED_GUILDS")}`;
  if (!servesChannel(config, channel))
    return `I am not allowed in this channel. ${ask("THINKTHREAD_ALLOWED_CHANNELS")}`;
  if (config.allowedUsers.includes(person.id) || isAdmin(config, person)) return undefined;
  if (config.allowedUsers.length === 0 && !person.isGuest) return undefined;
  return `${person.isGuest ? "Outside guests are" : "You are"} not allowed to use me. ${ask("THINKTHREAD_ALLOWED_USERS")}`;
}

export async function isApprover(services: Services, channel: ChannelData, person: Sender, run: Run): Promise<boolean> {
  if (isAdmin(services.config, person)) return true;
  const approvers = (await channel.settings()).approvers.map(({ id }) => (id === ASKER ? run.asker.id : id));
  return isAmong(services, channel.channel, person, approvers);
}

/** If the groups cannot be looked up, the person counts as no helper, so that their question is still answered. */
export async function isHelper(services: Services, channel: ChannelData, person: Sender): Promise<boolean> {
  const helpers = (await channel.settings()).helpers.map(({ id }) => id);
  return isAmong(services, channel.channel, person, helpers).catch((error) => {
    services.logger.warn({ channel: channel.key }, `Could not tell who the helpers are: ${messageOf(error)}`);
    return false;
  });
}

/** Whether the ids name this person, or a role or a group of theirs. */
async function isAmong(services: Services, channel: Channel, person: Sender, ids: string[]): Promise<boolean> {
  if (ids.length === 0) return false;
  if (ids.includes(person.id)) return true;
  const groups = person.roles ?? (await adapterFor(services, channel).groupsOf?.(channel, person)) ?? [];
  return groups.some((id) => ids.includes(id));
}

/** The ids of the people and groups that the configuration names. The platform's own admins are not looked up. */
export const namedApprovers = ({ admins }: Config, { approvers }: Settings) =>
  [...new Set([...admins, ...approvers.map(({ id }) => id)])].filter((id) => id !== ASKER);

export async function requireApprover(
  { services, channel, author }: CommandRequest,
  run: Run,
  what: string,
): Promise<void> {
  if (!(await isApprover(services, channel, author, run)))
    throw new UserError(`Only an approver can ${what}. "config approvers" shows who they are.`);
}
