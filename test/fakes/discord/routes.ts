// The REST routes for the application, channels and messages.
import { type APIMessage, ApplicationFlags, ChannelType, MessageType } from "discord.js";
import type { FakeFile } from "../chat.js";
import { demand, type MessageBody, Refusal } from "./rules.js";
import { BOT, botUser, GUILD, guildOf, memberOf, type Room, users, type World } from "./world.js";

export interface Call<Body> {
  params: string[];
  body: Body;
  files: FakeFile[];
  query: URLSearchParams;
}

export interface Route {
  pattern: RegExp;
  handle(call: Call<unknown>): unknown;
}

export const route = <Body>(pattern: string, handle: (call: Call<Body>) => unknown): Route => ({
  pattern: new RegExp(`^${pattern.replaceAll(":id", "([\\w@-]+)")}$`),
  handle,
});

/** Checks a message of the bot's, and reports it as shown. */
export type Show = (body: MessageBody, files: FakeFile[]) => void;

export function accountRoutes(
  gatewayUrl: () => string,
  hasMessageContent: () => boolean,
  shards: () => number,
): Route[] {
  const session_start_limit = { total: 1000, remaining: 1000, reset_after: 1, max_concurrency: 16 };
  return [
    route("GET /gateway/bot", () => ({ url: gatewayUrl(), shards: shards(), session_start_limit })),
    route("GET /users/@me", () => botUser),
    route("GET /applications/@me", () => ({
      id: BOT,
      name: botUser.username,
      bot_public: true,
      flags: hasMessageContent() ? ApplicationFlags.GatewayMessageContentLimited : 0,
    })),
    route("GET /users/@me/guilds", () => [{ id: GUILD, name: "Team" }]),
    route("GET /users/:id", ({ params: [id] }) => {
      const user = users.find((each) => each.id === id);
      if (!user) throw new Refusal(404, 10013, "Unknown User", true);
      return user;
    }),
    route("GET /webhooks/:id", () => {
      throw new Refusal(404, 10015, "Unknown Webhook", true);
    }),
    route("GET /guilds/:id/members/search", ({ params: [id], query }) =>
      users.filter((user) => guildOf(user) === id && user.username.startsWith(query.get("query") ?? "")).map(memberOf),
    ),
    route("GET /guilds/:id/members/:id", ({ params: [guildId, userId] }) => {
      const user = users.find(({ id }) => id === userId);
      if (!user || guildOf(user) !== guildId) throw new Refusal(404, 10007, "Unknown Member", true);
      return memberOf(user);
    }),
  ];
}

export function channelRoutes(world: World, show: Show): Route[] {
  const byNonce = new Map<string, APIMessage>();

  function room(id = "", isRead = false): Room {
    const found = world.rooms.get(id);
    if (!found) throw new Refusal(404, 10003, "Unknown Channel", isRead);
    return found;
  }

  function message([roomId, id = ""]: string[]): APIMessage {
    const found = world.messages.get(id);
    if (!found || found.channel_id !== roomId) throw new Refusal(404, 10008, "Unknown Message", true);
    return found;
  }

  function ownMessage(params: string[]): APIMessage {
    const found = message(params);
    if (found.author.id !== BOT) throw new Refusal(403, 50005, "Cannot edit a message authored by another user");
    if (room(found.channel_id).thread_metadata?.archived) throw new Refusal(400, 50083, "Thread is archived", true);
    return found;
  }

  function reopen({ thread_metadata: state }: Room): void {
    if (state?.locked) throw new Refusal(403, 160005, "Thread is locked", true);
    if (state) state.archived = false;
  }

  function post(target: Room, body: MessageBody, files: FakeFile[], id = world.nextId()): APIMessage {
    if (target.type === ChannelType.GuildForum) {
      throw new Refusal(400, 50008, "Cannot send messages in a non-text channel", true);
    }
    reopen(target);
    const earlier = body.enforce_nonce && byNonce.get(body.nonce ?? "");
    if (earlier && world.messages.has(earlier.id)) return earlier;
    const repliedTo = world.messages.get(body.message_reference?.message_id ?? "");
    const isReply = repliedTo?.channel_id === target.id;
    demand(!body.message_reference || isReply || body.message_reference.fail_if_not_exists === false, "unknown reply");
    show(body, files);
    const created = world.add(target, botUser, {
      id,
      content: body.content?.trim() ?? "",
      components: body.components,
      attachments: files.map((file) => world.attach(file)),
      ...(isReply && {
        type: MessageType.Reply,
        message_reference: { channel_id: target.id, message_id: repliedTo.id },
        referenced_message: repliedTo,
      }),
    });
    if (body.nonce) byNonce.set(body.nonce, created);
    return created;
  }

  function openThread(parent: Room, id: string, name: string): Room {
    demand(name.trim() && name.length <= 100, "a thread's name must be 1 to 100 characters");
    return world.openThread(parent, id, name, { owner_id: BOT });
  }

  return [
    route("GET /channels/:id", ({ params: [id] }) => room(id, true)),
    route("GET /guilds/:id/threads/active", ({ params: [id] }) => ({ threads: world.guild(id).threads })),
    route("PATCH /channels/:id", ({ params: [id] }) => reopen(room(id))),
    route("POST /channels/:id/typing", ({ params: [id] }) => void room(id)),
    route("GET /channels/:id/messages", ({ params: [id], query }) => {
      const [before, limit] = [query.get("before"), Number(query.get("limit") ?? 50)];
      demand(limit >= 1 && limit <= 100, "limit must be 1 to 100");
      const all = world.messagesIn(room(id, true).id);
      const after = query.get("after");
      const start = after ? all.findLastIndex((each) => BigInt(each.id) <= BigInt(after)) + 1 : undefined;
      const last = before ? all.findLastIndex((each) => BigInt(each.id) < BigInt(before)) + 1 : all.length;
      const end = start === undefined ? last : start + limit;
      const withThread = (each: APIMessage) => {
        const thread = world.rooms.get(each.id);
        return { ...each, thread: thread && { ...thread, message_count: world.messagesIn(each.id).length } };
      };
      return all
        .slice(Math.max(0, end - limit), end)
        .reverse()
        .map(withThread);
    }),
    route<MessageBody>("POST /channels/:id/messages", ({ params: [id], body, files }) => post(room(id), body, files)),
    route("GET /guilds/:id/channels", ({ params: [id = ""] }) => world.guild(id).channels),
    route("GET /guilds/:id", ({ params: [id = ""] }) => world.guild(id)),
    route("GET /guilds/:id/roles", ({ params: [id = ""] }) => world.guild(id).roles),
    route("GET /channels/:id/messages/:id", ({ params }) => message(params)),
    route<MessageBody>("PATCH /channels/:id/messages/:id", ({ params, body }) => {
      const edited = ownMessage(params);
      const { content = edited.content, components = edited.components } = body;
      show({ ...body, content, components }, []);
      return Object.assign(edited, { content: content.trim(), components });
    }),
    route("DELETE /channels/:id/messages/:id", ({ params }) => world.remove(ownMessage(params))),
    route<{ name: string }>("POST /channels/:id/messages/:id/threads", ({ params, body }) => {
      const parent = room(params[0]);
      if (parent.type !== ChannelType.GuildText) {
        throw new Refusal(400, 50024, "Cannot execute action on this channel type", true);
      }
      const { id } = message(params);
      if (world.rooms.has(id)) throw new Refusal(400, 160004, "A thread has already been created", true);
      return openThread(parent, id, body.name);
    }),
    route<{ name: string; message: MessageBody }>("POST /channels/:id/threads", ({ params: [id], body, files }) => {
      demand(room(id).type === ChannelType.GuildForum, "only a forum takes a thread with its first message");
      const thread = openThread(room(id), world.nextId(), body.name);
      return { ...thread, message: post(thread, body.message, files, thread.id) };
    }),
  ];
}
