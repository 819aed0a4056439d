// The fake server's people, channels and messages.
import { type APIMessage, type APIUser, ChannelType, MessageType } from "discord.js";
import type { FakeFile, Someone } from "../chat.js";

export const BOT = "900000000000000001";
export const BOT_ROLE = "900000000000000003";
export const GUILD = "900000000000000002";
/** The server that a stranger invited the bot to. gus is its only member, and "lobby" its only channel. */
export const OTHER_GUILD = "900000000000000004";
/** chen holds it. */
export const ONCALL_ROLE = "900000000000000005";
/** Every post that a person makes in the forum has it. */
export const BUG_TAG = "900000000000000006";

const EPOCH = 1420070400000n;
const PEOPLE: Someone[] = ["ana", "ben", "chen", "gus", "monitor"];
const TEXT_CHANNELS = ["ops", "sales", ...Array.from({ length: 200 }, (_, index) => `room${index}`)];

const account = (id: string, name: string, bot: boolean): APIUser => ({
  id,
  bot,
  username: name,
  global_name: name,
  discriminator: "0",
  avatar: null,
});
export const botUser = account(BOT, "thinkthread", true);
export const userOf = (name: Someone) => account(`80000000000000000${PEOPLE.indexOf(name)}`, name, name === "monitor");
export const users = [botUser, ...PEOPLE.map(userOf)];
export const guildOf = ({ username }: APIUser) => (username === "gus" ? OTHER_GUILD : GUILD);

export function memberOf(user: APIUser) {
  const roles = user.id === BOT ? [BOT_ROLE] : user.username === "chen" ? [ONCALL_ROLE] : [];
  return { user, roles, joined_at: "2026-01-01T00:00:00Z", flags: 0 };
}

export interface Room {
  id: string;
  name: string;
  type: ChannelType;
  guild_id?: string;
  parent_id?: string;
  owner_id?: string;
  available_tags?: { id: string; name: string }[];
  applied_tags?: string[];
  permission_overwrites?: { id: string; allow: string; deny: string }[];
  last_message_id?: string;
  thread_metadata?: { archived: boolean; locked: boolean; auto_archive_duration: number; archive_timestamp: string };
}

export class World {
  readonly rooms = new Map<string, Room>();
  readonly messages = new Map<string, APIMessage>();
  /** By attachment id. */
  readonly files = new Map<string, FakeFile>();
  readonly #named = new Map<string, Room>();
  readonly #byRoom = new Map<string, APIMessage[]>();
  #serial = 0n;

  constructor(
    private readonly dispatch: (event: string, data: object) => void,
    private readonly origin: () => string,
  ) {
    const add = (name: string, type: ChannelType, guild_id?: string) => {
      const room = {
        id: String(700000000000000000n + BigInt(this.rooms.size)),
        name,
        type,
        guild_id,
        topic: `All about ${name}`,
      };
      this.rooms.set(room.id, room);
      this.#named.set(name, room);
    };
    for (const name of TEXT_CHANNELS) add(name, ChannelType.GuildText, GUILD);
    for (const name of PEOPLE) add(`dm:${name}`, ChannelType.DM);
    add("forum", ChannelType.GuildForum, GUILD);
    this.named("forum").available_tags = [{ id: BUG_TAG, name: "bug" }];
    add("voice", ChannelType.GuildVoice, GUILD);
    add("lobby", ChannelType.GuildText, OTHER_GUILD);
  }

  nextId(at = Date.now()): string {
    return String(((BigInt(Math.floor(at)) - EPOCH) << 22n) + (++this.#serial & 0x3fffffn));
  }

  named(name: string, user: Someone = "ana"): Room {
    const room = this.#named.get(name === "dm" ? `dm:${user}` : name);
    if (!room) throw new Error(`The fake Discord has no channel named ${name}`);
    return room;
  }

  /** Oldest first. */
  messagesIn(roomId: string): APIMessage[] {
    return this.#byRoom.get(roomId) ?? [];
  }

  openThread(parent: Room, id: string, name: string, more: Partial<Room> = {}): Room {
    const archive_timestamp = new Date().toISOString();
    const thread_metadata = { archived: false, locked: false, auto_archive_duration: 1440, archive_timestamp };
    const where = { guild_id: parent.guild_id, parent_id: parent.id };
    const thread = { id, name, type: ChannelType.PublicThread, ...where, thread_metadata, ...more };
    this.rooms.set(id, thread);
    this.dispatch("THREAD_CREATE", { ...thread, newly_created: true });
    return thread;
  }

  attach(file: FakeFile) {
    const id = this.nextId();
    const filename = file.name.replaceAll(" ", "_");
    const url = `${this.origin()}/attachments/${id}/${encodeURIComponent(filename)}`;
    this.files.set(id, file);
    return { id, filename, content_type: file.type, size: file.bytes.length, url, proxy_url: url };
  }

  /** A message that is in no channel's history. */
  compose(room: Room, author: APIUser, fields: Partial<APIMessage>): APIMessage {
    return {
      id: fields.id ?? this.nextId(),
      channel_id: room.id,
      author,
      type: MessageType.Default,
      content: "",
      timestamp: new Date().toISOString(),
      edited_timestamp: null,
      tts: false,
      pinned: false,
      mention_everyone: false,
      mentions: [],
      mention_roles: [],
      attachments: [],
      embeds: [],
      ...fields,
    };
  }

  add(room: Room, author: APIUser, fields: Partial<APIMessage>): APIMessage {
    const message = this.compose(room, author, fields);
    const list = this.#byRoom.get(room.id) ?? [];
    list.splice(list.findLastIndex(({ id }) => BigInt(id) < BigInt(message.id)) + 1, 0, message);
    this.#byRoom.set(room.id, list);
    this.messages.set(message.id, message);
    room.last_message_id = list.at(-1)?.id;
    this.announce(message);
    return message;
  }

  /** Only the gateway's copy of a message has its server and member. */
  announce(message: APIMessage, event = "MESSAGE_CREATE"): void {
    const { guild_id, type } = this.rooms.get(message.channel_id) ?? {};
    const inGuild = guild_id && { guild_id, member: memberOf(message.author) };
    this.dispatch(event, { ...message, ...inGuild, channel_type: type });
  }

  announceDeletion(id: string, { id: channel_id, guild_id }: Room): void {
    this.dispatch("MESSAGE_DELETE", { id, channel_id, guild_id });
  }

  remove(message: APIMessage): void {
    this.messages.delete(message.id);
    const list = this.messagesIn(message.channel_id);
    list.splice(list.lastIndexOf(message), 1);
  }

  guild(id: string) {
    const rooms = [...this.rooms.values()].filter((room) => room.guild_id === id);
    const role = (roleId: string, name: string) => ({ id: roleId, name, permissions: "309237763072", position: 0 });
    return {
      id,
      name: id === GUILD ? "Team" : "Strangers",
      owner_id: userOf(id === GUILD ? "ana" : "gus").id,
      joined_at: "2026-01-01T00:00:00Z",
      members: [memberOf(botUser)],
      roles: [
        role(id, "@everyone"),
        role(ONCALL_ROLE, "oncall"),
        { ...role(BOT_ROLE, "thinkthread"), managed: true, tags: { bot_id: BOT } },
      ],
      channels: rooms.filter((room) => !room.thread_metadata),
      threads: rooms.filter((room) => room.thread_metadata?.archived === false),
    };
  }
}
