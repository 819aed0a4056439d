// Looks up Slack's users, groups and channels. A name may fall back to the id, but a permission is never guessed.

import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import type { Person } from "../../domain/identity.js";
import type { Sender } from "../adapter.js";
import { ChannelInfoCache } from "../channel-info.js";
import { createCache, type SlackApi } from "./api.js";
import { codeOf, isPermanentFailure, toChatError } from "./errors.js";
import { type LookUp, toPlainText } from "./markup.js";

const MINUTE = 60_000;
/** Waits of 100, 400 and 1,600 ms. */
const BACKOFF = { retries: 3, minTimeout: 100, factor: 4 };
/** Slack hides some people of other organisations. */
const HIDDEN = ["user_not_found", "user_not_visible"];

interface Account {
  sender: Sender;
  isPerson: boolean;
  timezone?: string;
}

interface Group {
  id?: string;
  handle?: string;
  users?: string[];
}

interface SlackBot {
  name?: string;
  user_id?: string;
  app_id?: string;
}

const groupsWith = (person: Person, groups: Group[]) =>
  groups.flatMap(({ id, users }) => (id && users?.includes(person.id) ? id : []));

export class People implements LookUp {
  readonly #channels = createCache<string | undefined>(1000, 5 * MINUTE);
  readonly #users = createCache<Account>(5000, 5 * MINUTE);
  readonly #bots = createCache<SlackBot>(1000, 5 * MINUTE);
  readonly #groups = createCache<Group[]>(1, MINUTE);
  #lastGroups?: Group[];

  readonly channelInfo = new ChannelInfoCache(async (id) => {
    const self = await this.api.self();
    if (id.startsWith("D") || !(self.hasScope("channels:read") || self.hasScope("groups:read"))) return {};
    const { channel } = await this.api.call((client) => client.conversations.info({ channel: id }));
    const { text: topic } = await toPlainText(channel?.topic?.value || channel?.purpose?.value || "", this);
    return { name: channel?.name, topic };
  });

  constructor(private readonly api: SlackApi) {}

  /** Rejects when Slack will not say whether they are a guest. */
  async sender(id: string): Promise<Sender> {
    return (await this.#lookUpWithRetries(id)).sender;
  }

  /** False for a bot's account, and for one that Slack hides. */
  async isPerson(id: string): Promise<boolean> {
    return (await this.#lookUpWithRetries(id)).isPerson;
  }

  #lookUpWithRetries(id: string): Promise<Account> {
    return pRetry(() => this.#lookUp(id), {
      ...BACKOFF,
      shouldRetry({ error }) {
        const { retryAfterMs } = toChatError(error);
        return !isPermanentFailure(error) && retryAfterMs <= 3000 && sleep(retryAfterMs, true);
      },
    });
  }

  async person(id: string): Promise<Person> {
    const found = await this.#lookUp(id).catch(() => undefined);
    return { id, name: found?.sender.name ?? id };
  }

  /** An incoming webhook's message has only a bot id, which leads to its app's name and account. */
  bot(id: string): Promise<SlackBot> {
    return this.#bots(id, async () => {
      const { bot = {} } = await this.api
        .call((client) => client.bots.info({ bot: id }))
        .catch((error) => (isPermanentFailure(error) ? { bot: undefined } : Promise.reject(error)));
      return bot;
    });
  }

  async groups(): Promise<Group[]> {
    if (!(await this.api.self()).hasScope("usergroups:read")) return [];
    return this.#groups("all", async () => {
      const { usergroups = [] } = await this.api.call((client) => client.usergroups.list({ include_users: true }));
      this.#lastGroups = usergroups;
      return usergroups;
    });
  }

  async groupsOf(person: Person): Promise<string[]> {
    if (!(await this.api.self()).hasScope("usergroups:read"))
      throw new Error("A user group is named in the settings, and the Slack app lacks the scope usergroups:read.");
    return groupsWith(person, await this.groups());
  }

  lastGroupsOf(person: Person): string[] | undefined {
    return this.#lastGroups && groupsWith(person, this.#lastGroups);
  }

  async timezoneOf({ id }: Person): Promise<string | undefined> {
    return (await this.#lookUp(id)).timezone;
  }

  async group(id: string): Promise<string | undefined> {
    const groups = await this.groups().catch(() => []);
    return groups.find((group) => group.id === id)?.handle;
  }

  channel(id: string): Promise<string | undefined> {
    return this.#channels(id, async () => {
      if (!(await this.api.self()).hasScope("channels:read")) return undefined;
      const { channel } = await this.api
        .call((client) => client.conversations.info({ channel: id }))
        .catch((error) => (isPermanentFailure(error) ? { channel: undefined } : Promise.reject(error)));
      // Those who read the reply may not be in a private channel, and its name can say a lot.
      return channel?.is_private === false ? channel.name : undefined;
    }).catch(() => undefined);
  }

  #lookUp(id: string): Promise<Account> {
    return this.#users(id, async () => {
      const self = await this.api.self();
      const { user } = await this.api
        .call((client) => client.users.info({ user: id }))
        .catch((error) => (HIDDEN.includes(codeOf(error)) ? { user: undefined } : Promise.reject(error)));
      if (!user) return { sender: { id, name: id, isAdmin: false, isGuest: true }, isPerson: false };
      const isLocal = user.team_id === self.teamId || Boolean(user.enterprise_user?.teams?.includes(self.teamId));
      const sender = {
        id,
        name: user.profile?.display_name || user.profile?.real_name || user.name || id,
        isAdmin: isLocal && Boolean(user.is_admin || user.is_owner),
        isGuest: !isLocal || Boolean(user.is_restricted || user.is_ultra_restricted),
      };
      return { sender, isPerson: !user.is_bot, timezone: user.tz || undefined };
    });
  }
}
