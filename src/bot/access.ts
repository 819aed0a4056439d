// Who may do what. It is checked for every message, command and click.

import type { Run } from "../agent/run.js";
import type { Sender } from "../chat/adapter.js";
import type { Config } from "../config/index.js";
import { type Channel, idsOf, isListed } from "../domain/identity.js";
import { blockedOn } from "../domain/policy.js";
import type { Settings } from "../domain/settings.js";
import { ASKER } from "../domain/settings.js";
import type { ChannelData } from "../store/channel.js";
import { UserError } from "../util/errors.js";
import type { CommandRequest, Role } from "./feature.js";
import { isAmong, knownMembership, lookUpMembership, type Membership } from "./membership.js";
import type { Services } from "./services.js";

export interface Refusal {
  /** "unknown" means that the person's roles or groups could not be looked up, and so may pass. */
  cause: "blocked" | "not allowed" | "unknown";
  text: string;
}

const BLOCKED: Refusal = { cause: "blocked", text: "You are not allowed to use me." };
const UNKNOWN: Refusal = {
  cause: "unknown",
  text: "I could not look up your roles or groups, so I did nothing. Try again shortly. If this goes on, whoever runs me will find the cause in my log.",
};

const notAllowed = (why: string, setting: string): Refusal => ({
  cause: "not allowed",
  text: `${why} Whoever runs me can change that with ${setting}.`,
});

const isPlatformAdmin = (person: Sender) => person.isAdmin === true && !person.isGuest;

export async function isAdmin(services: Services, channel: Channel, person: Sender): Promise<boolean> {
  const { admins } = services.config;
  return admins.length > 0 ? isAmong(services, channel, person, admins) : isPlatformAdmin(person);
}

export async function roleOf(services: Services, data: ChannelData, person: Sender): Promise<Role> {
  const { channel } = data;
  if (await isAdmin(services, channel, person)) return "admin";
  const isOwner = channel.isDirect || (await isAmong(services, channel, person, idsOf((await data.settings()).owners)));
  return isOwner ? "owner" : "member";
}

const isAllowedChannel = ({ allowedChannels }: Config, channel: Channel) =>
  allowedChannels.length === 0 || isListed(channel, allowedChannels);

/** The terminal is a DM too, but whoever types there runs the bot. */
const isClosedDm = ({ policy }: Services, { isDirect, platform }: Channel) =>
  isDirect === true && platform !== "terminal" && policy().areDmsOff;

export const servesChannel = (services: Services, channel: Channel) =>
  isAllowedChannel(services.config, channel) && !isClosedDm(services, channel);

/** Why this person cannot use the bot here, if they cannot. */
export async function refusalFor(services: Services, channel: Channel, person: Sender): Promise<Refusal | undefined> {
  const { admins, allowedUsers } = services.config;
  const named = [...blockedOn(services.policy(), channel.platform), ...allowedUsers, ...admins];
  const refusal = refusalGiven(services, channel, person, await lookUpMembership(services, channel, person, named));
  if (refusal || !isClosedDm(services, channel)) return refusal;
  return { cause: "not allowed", text: "Direct messages are off. Mention me in a channel instead." };
}

/** Asks neither the store nor the platform, and so goes by the groups that were last read, if any have been. */
export function isKnownToBeRefused(services: Services, channel: Channel, person: Sender): boolean {
  const refusal = refusalGiven(services, channel, person, knownMembership(services, channel, person));
  return refusal !== undefined && refusal.cause !== "unknown";
}

function refusalGiven({ config, policy }: Services, channel: Channel, person: Sender, isIn: Membership) {
  const { admins, allowedUsers } = config;
  const isBlocked = isIn(blockedOn(policy(), channel.platform));
  if (isBlocked) return BLOCKED;
  // On Discord, a guest is someone from a server that is not allowed. Listing them as a user does not let them in.
  if (person.isGuest && channel.platform === "discord")
    return notAllowed("I do not work for this server.", "THINKTHREAD_ALLOWED_GUILDS");
  if (!isAllowedChannel(config, channel))
    return notAllowed("I am not allowed in this channel.", "THINKTHREAD_ALLOWED_CHANNELS");
  const isOpen = (allowedUsers.length === 0 && !person.isGuest) || (admins.length === 0 && isPlatformAdmin(person));
  const isAllowed = isOpen || isIn([...allowedUsers, ...admins]);
  const who = person.isGuest ? "Outside guests are" : "You are";
  if (isAllowed === false) return notAllowed(`${who} not allowed to use me.`, "THINKTHREAD_ALLOWED_USERS");
  return isAllowed && isBlocked === false ? undefined : UNKNOWN;
}

/** Gives nothing if that depends on groups that could not be looked up. */
export async function isBlocked(services: Services, channel: Channel, person: Sender): Promise<boolean | undefined> {
  const blocked = blockedOn(services.policy(), channel.platform);
  return (await lookUpMembership(services, channel, person, blocked))(blocked);
}

/** Admins and `approvers`, who may also let a run go past a budget. */
export async function isChosenApprover(services: Services, data: ChannelData, person: Sender, run: Run) {
  if (await isAdmin(services, data.channel, person)) return true;
  const approvers = idsOf((await data.settings()).approvers).map((id) => (id === ASKER ? run.asker.id : id));
  return isAmong(services, data.channel, person, approvers);
}

/** Those in `owners` approve calls too. Owning one's own DM does not count. */
export async function isApprover(services: Services, data: ChannelData, person: Sender, run: Run): Promise<boolean> {
  if (await isChosenApprover(services, data, person, run)) return true;
  return isAmong(services, data.channel, person, idsOf((await data.settings()).owners));
}

export const isHelper = async (services: Services, data: ChannelData, person: Sender) =>
  isAmong(services, data.channel, person, idsOf((await data.settings()).helpers));

/** The ids of the people and groups that the configuration names. The platform's own admins are not looked up. */
export const namedApprovers = ({ admins }: Config, { approvers, owners }: Settings) =>
  [...new Set([...admins, ...idsOf(approvers), ...idsOf(owners)])].filter((id) => id !== ASKER);

export async function requireApprover(
  { services, channel, author }: CommandRequest,
  run: Run,
  what: string,
): Promise<void> {
  if (!(await isApprover(services, channel, author, run)))
    throw new UserError(`Only an approver can ${what}. "config approvers" shows who they are.`);
}

/** Whether the channel's `restrict` keeps this command from whoever made the request. */
export const isRestricted = async ({ isAdmin, channel }: CommandRequest, command: string) =>
  !isAdmin && (await channel.settings()).restrict.includes(command);

export async function requireUnrestricted(request: CommandRequest, command: string): Promise<void> {
  if (await isRestricted(request, command))
    throw new UserError(`Only an admin or an owner can use ${command} in this channel.`);
}

/** Why a tool that does the same as `command` may not run for these people, if it may not. */
export async function whyRestricted(services: Services, channel: ChannelData, command: string, people: Sender[]) {
  if (!(await channel.settings()).restrict.includes(command)) return undefined;
  for (const person of people) {
    if ((await roleOf(services, channel, person)) === "member")
      return `This channel keeps "${command}" for its owners and admins, and ${person.name} is neither.`;
  }
  return undefined;
}
