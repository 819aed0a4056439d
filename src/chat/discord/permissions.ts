// Works out a member's permissions as Discord does. discord.js can do so only from a gateway's caches, which a worker lacks.

import { type APIGuild, type APITextChannel, PermissionFlagsBits, Routes } from "discord.js";
import type { Channel, Person } from "../../domain/identity.js";
import type { Api } from "./api.js";
import type { Memberships } from "./memberships.js";

export interface GuildRoles {
  owner_id: string;
  roles: { id: string; permissions: string }[];
}

const { Administrator, ReadMessageHistory } = PermissionFlagsBits;
const has = (bits: string, flag: bigint) => (BigInt(bits) & flag) !== 0n;

/** A private thread has its parent's permissions. `known` saves a request. */
export async function mayReadHistory(
  api: Api,
  memberships: Memberships,
  channel: Channel,
  { id }: Person,
  known?: GuildRoles,
): Promise<boolean> {
  // The @everyone role has the server's id.
  const everyone = channel.workspace;
  const [guild, { permission_overwrites: overwrites = [] }, held = []] = await Promise.all([
    known ?? api.get<APIGuild>(Routes.guild(channel.workspace)),
    api.get<APITextChannel>(Routes.channel(channel.parentId ?? channel.id)),
    // A hook has no id on Discord, and so no roles.
    /^\d+$/.test(id) ? memberships.rolesOf(id, channel.workspace) : undefined,
  ]);
  const roles: GuildRoles["roles"] = guild.roles.filter((role) => role.id === everyone || held.includes(role.id));
  if (guild.owner_id === id || roles.some(({ permissions }) => has(permissions, Administrator))) return true;

  // The most specific overwrite decides. Among a member's roles, one that allows beats one that denies.
  for (const ids of [[id], held, [everyone]]) {
    const level = overwrites.filter((overwrite) => ids.includes(overwrite.id));
    if (level.some(({ allow }) => has(allow, ReadMessageHistory))) return true;
    if (level.some(({ deny }) => has(deny, ReadMessageHistory))) return false;
  }
  return roles.some(({ permissions }) => has(permissions, ReadMessageHistory));
}
