// Asks Discord which roles a person holds in a server, and remembers the answer for a minute.

import { type APIGuildMember, RESTJSONErrorCodes as Code, LimitedCollection, type RouteLike, Routes } from "discord.js";
import { hasCode } from "./api.js";

const LIFETIME_MS = 60_000;

export class Memberships {
  readonly #known = new LimitedCollection<string, { roles?: string[]; until: number }>({ maxSize: 1000 });

  constructor(private readonly rest: { get(route: RouteLike): Promise<unknown> }) {}

  /** Returns undefined for someone who is not a member. */
  async rolesOf(userId: string, guildId: string): Promise<string[] | undefined> {
    const key = `${guildId}:${userId}`;
    const known = this.#known.get(key);
    if (known && known.until > Date.now()) return known.roles;
    const roles = await this.rest.get(Routes.guildMember(guildId, userId)).then(
      (member) => (member as APIGuildMember).roles,
      (error: unknown) => {
        if (hasCode(error, Code.UnknownMember, Code.UnknownUser, Code.UnknownGuild, Code.MissingAccess))
          return undefined;
        throw error;
      },
    );
    this.#known.set(key, { roles, until: Date.now() + LIFETIME_MS });
    return roles;
  }
}
