// Whether a list of people, Discord roles and Slack user groups names someone.

import type { Sender } from "../chat/adapter.js";
import type { Channel } from "../domain/identity.js";
import { messageOf } from "../util/errors.js";
import type { Services } from "./services.js";

/** Says whether a list of ids names one person. Gives nothing if that depends on groups that are not known. */
export type Membership = (ids: readonly string[]) => boolean | undefined;

/** A lookup that fails grants nothing. */
export async function isAmong(services: Services, channel: Channel, person: Sender, ids: readonly string[]) {
  return ids.includes(person.id) || (await lookUpMembership(services, channel, person, ids))(ids) === true;
}

/** Asks the platform only if `named`, which holds every id that will be asked about, may have a group in it. */
export async function lookUpMembership(services: Services, channel: Channel, person: Sender, named: readonly string[]) {
  const isNeeded = !person.roles && namesGroup(services, channel, named);
  const groups = isNeeded ? await groupsOf(services, channel, person) : person.roles;
  return membership(services, channel, person, groups);
}

/** From memory alone. */
export function knownMembership(services: Services, channel: Channel, person: Sender): Membership {
  const groups = person.roles ?? services.adapters.get(channel.platform)?.lastGroupsOf?.(person);
  return membership(services, channel, person, groups);
}

function membership(services: Services, channel: Channel, person: Sender, groups: string[] | undefined): Membership {
  return (ids) => {
    if ([person.id, ...(groups ?? [])].some((id) => ids.includes(id))) return true;
    return !groups && namesGroup(services, channel, ids) ? undefined : false;
  };
}

function namesGroup({ adapters }: Services, channel: Channel, ids: readonly string[]): boolean {
  const adapter = adapters.get(channel.platform);
  return adapter?.groupsOf !== undefined && ids.some((id) => adapter.mayBeGroup?.(channel, id) ?? true);
}

async function groupsOf({ adapters, logger }: Services, channel: Channel, person: Sender) {
  try {
    return await adapters.get(channel.platform)?.groupsOf?.(channel, person);
  } catch (error) {
    logger.warn({ user: person.id }, `Could not look up a person's roles or groups: ${messageOf(error)}`);
    return undefined;
  }
}
