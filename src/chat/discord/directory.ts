// Looks up people, roles and channels in the gateway's caches, and tracks which servers the bot may serve.

import { type AnyThreadChannel, type APIUser, ChannelType, type Client, PermissionFlagsBits } from "discord.js";
import type { ChannelInfo, Sender } from "../adapter.js";
import { type NameOf, personOf } from "./markup.js";
import { Memberships } from "./memberships.js";
import type { GuildRoles } from "./permissions.js";
import type { DiscordPlace } from "./places.js";
import { timeOf } from "./plain-text.js";

export class Directory {
  #allowed = Promise.resolve(new Set<string>());
  readonly #memberships: Memberships;

  constructor(
    private readonly client: Client<true>,
    private readonly allowedGuilds: (present: string[]) => Promise<string[]>,
  ) {
    this.#memberships = new Memberships(client.rest);
  }

  get botId(): string {
    return this.client.user.id;
  }

  /**
   * Asks again which servers are allowed. Events wait for the answer, and the previous answer is kept if this rejects.
   */
  async refreshAllowedGuilds(): Promise<void> {
    const last = this.#allowed;
    const next = last.then(async () => new Set(await this.allowedGuilds([...this.client.guilds.cache.keys()])));
    this.#allowed = next.catch(() => last);
    await next;
  }

  /** The bot's id, and that of the role that Discord made for it. The role has its name, so people pick it by mistake. */
  ownIdsIn(guildId?: string): string[] {
    return this.idsOfBot(this.botId, guildId);
  }

  idsOfBot(botId: string, guildId?: string): string[] {
    const role = this.#guild(guildId)?.roles.cache.find(({ tags }) => tags?.botId === botId);
    return role ? [botId, role.id] : [botId];
  }

  /** The gateway keeps this up to date. */
  channelInfo(id: string): ChannelInfo | undefined {
    const channel = this.client.channels.cache.get(id);
    if (!channel || channel.isDMBased()) return undefined;
    return { name: channel.name, topic: ("topic" in channel && channel.topic) || undefined };
  }

  /** Whether `lookUpPlace` can do without a request. */
  knowsPlace(id: string): boolean {
    return this.client.channels.cache.has(id);
  }

  /** Gives nothing until the server's details have arrived. Every server has at least the @everyone role. */
  roleIdsIn(guildId: string): string[] | undefined {
    const roles = this.#guild(guildId)?.roles.cache;
    return roles?.size ? [...roles.keys()] : undefined;
  }

  /** Gives nothing until the server's details have arrived. */
  rolesIn(guildId: string): GuildRoles | undefined {
    const guild = this.#guild(guildId);
    if (!guild?.roles.cache.size) return undefined;
    const roles = guild.roles.cache.map(({ id, permissions }) => ({ id, permissions: String(permissions.bitfield) }));
    return { owner_id: guild.ownerId, roles };
  }

  namesIn(guildId?: string): NameOf {
    const guild = this.#guild(guildId);
    return (id) => (guild?.roles.cache.get(id) ?? guild?.channels.cache.get(id))?.name;
  }

  /** True only when the cache shows that a channel has had no message since then. */
  isQuietSince(channelId: string, since: number): boolean {
    const channel = this.client.channels.cache.get(channelId);
    if (!channel?.isTextBased() || channel.isDMBased()) return false;
    return !channel.lastMessageId || timeOf(channel.lastMessageId) < since;
  }

  /** For a forum, the ids of its active posts that were made since then, oldest first. Nothing for any other channel. */
  postsSince(channelId: string, since: number): string[] | undefined {
    const channel = this.client.channels.cache.get(channelId);
    if (!channel?.isThreadOnly()) return undefined;
    const ids = [...channel.threads.cache.keys()].filter((id) => timeOf(id) >= since);
    return ids.sort((one, other) => timeOf(one) - timeOf(other));
  }

  async lookUpPlace(id: string, guildId?: string): Promise<DiscordPlace> {
    if (!guildId) return { id, type: ChannelType.DM };
    const channel = await this.client.channels.fetch(id, { allowUnknownGuild: true });
    return {
      id,
      guildId,
      type: channel?.type ?? ChannelType.GuildText,
      parentId: channel?.isThread() ? channel.parentId : null,
      title: this.titleOf(id),
    };
  }

  /** The name and tags of a cached thread, unless the bot made it and so named it after its question. */
  titleOf(id: string): string | undefined {
    const channel = this.client.channels.cache.get(id);
    return channel?.isThread() && channel.ownerId !== this.botId ? nameAndTags(channel) : undefined;
  }

  /** `roles` comes with a live event in a server. Otherwise Discord is asked. */
  async sender(user: APIUser, guildId?: string, roles?: string[]): Promise<Sender> {
    const allowed = [...(await this.#allowed)].filter((id) => !guildId || id === guildId);
    const lookups = allowed.map(async (id) => {
      const held = roles ?? (await this.#memberships.rolesOf(user.id, id));
      return held ? [{ roles: held, isAdmin: this.#canManage(user.id, id, held) }] : [];
    });
    const memberships = (await Promise.all(lookups)).flat();
    return {
      ...personOf(user),
      isGuest: memberships.length === 0,
      isAdmin: memberships.some(({ isAdmin }) => isAdmin),
      roles: memberships.flatMap((membership) => membership.roles),
    };
  }

  /** The roles that a person holds in all the allowed servers. */
  async rolesOf(userId: string): Promise<string[]> {
    const held = await Promise.all([...(await this.#allowed)].map((id) => this.#memberships.rolesOf(userId, id)));
    return held.flatMap((roles) => roles ?? []);
  }

  #guild(id?: string) {
    return id ? this.client.guilds.cache.get(id) : undefined;
  }

  #canManage(userId: string, guildId: string, roles: string[]): boolean {
    const guild = this.#guild(guildId);
    const manages = (id: string) => guild?.roles.cache.get(id)?.permissions.has(PermissionFlagsBits.ManageGuild);
    // The @everyone role has the server's id, and is never listed.
    return guild?.ownerId === userId || [guildId, ...roles].some(manages);
  }
}

function nameAndTags({ name, parent, appliedTags }: AnyThreadChannel): string {
  const tags = parent?.isThreadOnly() ? parent.availableTags.filter(({ id }) => appliedTags.includes(id)) : [];
  return tags.length > 0 ? `${name}\nTags: ${tags.map((tag) => tag.name).join(", ")}` : name;
}
