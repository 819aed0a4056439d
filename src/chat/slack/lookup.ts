// Finds Slack's channels, people and user groups, for `doctor`.

import { type ConversationsListResponse, type UsersListResponse, WebClient } from "@slack/web-api";
import { type Found, isNamed, type Lookup } from "../lookup.js";
import { clientOptions, type SlackOptions } from "./api.js";
import { codeOf } from "./errors.js";

const UNKNOWN = ["channel_not_found", "user_not_found", "user_not_visible"];

type Member = NonNullable<UsersListResponse["members"]>[number];

export function slackLookup(options: SlackOptions): Lookup {
  // Nobody is waiting for an answer here, so the SDK may wait out a rate limit.
  const patient = { ...clientOptions(options), rejectRateLimitedCalls: false, retryConfig: { retries: 1 } };
  const client = new WebClient(options.botToken, patient);
  const lists = new Map<string, Promise<unknown[]>>();

  /** Reads every page, once. */
  function pagesOf<Page>(method: string, args: object): Promise<Page[]> {
    const read = async () => {
      const pages = [];
      for await (const page of client.paginate(method, { ...args })) pages.push(page);
      return pages;
    };
    if (!lists.has(method)) lists.set(method, read());
    return lists.get(method) as Promise<Page[]>;
  }

  const groups = async () =>
    (await pagesOf<{ usergroups?: { id: string; handle: string; name?: string }[] }>("usergroups.list", {})).flatMap(
      ({ usergroups = [] }) => usergroups,
    );

  async function byId(isChannel: boolean, id: string): Promise<Found | undefined> {
    if (isChannel) {
      const { channel } = await client.conversations.info({ channel: id });
      return channel && channelOf(channel);
    }
    if (id.startsWith("S")) return (await groups()).filter((group) => group.id === id).map(groupOf)[0];
    const { user } = await client.users.info({ user: id });
    return user && personOf(user);
  }

  return {
    platform: "Slack",
    byId: (kind, id) =>
      byId(kind === "channel", id).catch((error) =>
        UNKNOWN.includes(codeOf(error)) ? undefined : Promise.reject(error),
      ),
    async byName(kind, name) {
      if (kind === "server") return [];
      if (kind === "channel") {
        const args = { types: "public_channel,private_channel", exclude_archived: true, limit: 1000 };
        const pages = await pagesOf<ConversationsListResponse>("conversations.list", args);
        return pages.flatMap(({ channels = [] }) => channels.filter((each) => isNamed(name, each.name))).map(channelOf);
      }
      const members = (await pagesOf<UsersListResponse>("users.list", { limit: 1000 })).flatMap(
        ({ members = [] }) => members,
      );
      const people = members.filter(
        (each) => !each.deleted && isNamed(name, each.name, each.profile?.display_name, each.profile?.real_name),
      );
      // The scope for groups is optional.
      const named = (await groups().catch(() => [])).filter((group) => isNamed(name, group.handle, group.name));
      return [...people.map(personOf), ...named.map(groupOf)];
    },
  };
}

const channelOf = ({ id = "", name }: { id?: string; name?: string }): Found => ({
  id,
  name: name ? `#${name}` : "a DM",
});

const groupOf = ({ id, handle }: { id: string; handle: string }): Found => ({ id, name: `@${handle}` });

const personOf = ({
  id = "",
  name,
  profile,
}: Pick<Member, "id" | "name"> & { profile?: { real_name?: string } }): Found => ({
  id,
  name: `@${profile?.real_name || name}`,
});
