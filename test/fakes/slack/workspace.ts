// The people, channels and messages of the fake workspace, indexed by thread.
import type { FakeFile, Someone } from "../chat.js";
import type { Body } from "./rules.js";

/** The user group that chen is in. */
export const ONCALL_GROUP = "SONCALL01";
export const TEAM = "T00000001";
export const BOT = { user: "UBOT00001", bot_id: "B00000001" };
/** A second account with the display name "ben". */
export const OTHER_BEN = "UOTHERBEN";
export const PEOPLE: Someone[] = ["ana", "ben", "chen", "gus", "monitor"];

const idOf = (prefix: string, name: string) => prefix + name.toUpperCase().padEnd(8, "X");
export const userId = (name: Someone) => idOf("U", name);
export const channelId = (name: string, user: Someone = "ana") => (name === "dm" ? idOf("D", user) : idOf("C", name));

export interface Message extends Body {
  type: "message";
  channel: string;
  ts: string;
  thread_ts?: string;
  user?: string;
  bot_id?: string;
  username?: string;
  subtype?: string;
  metadata?: unknown;
  attachments?: unknown[];
  files?: { id: string; name: string; mimetype?: string; size: number; url_private_download: string }[];
}

export class Workspace {
  readonly files = new Map<string, FakeFile>();
  /** Every message, under its channel and timestamp. */
  readonly messages = new Map<string, Message>();
  /** Oldest first: a thread's replies, or a channel's top level. */
  readonly #lists = new Map<string, Message[]>();
  readonly #deletedRoots = new Set<string | undefined>();
  #micros = 0;
  #serial = 0;

  nextId(prefix: string) {
    return `${prefix}${++this.#serial}`;
  }

  nextTs(at?: number) {
    this.#micros = Math.max(this.#micros + 1, Date.now() * 1000);
    const micros = at === undefined ? this.#micros : Math.floor(at) * 1000 + (++this.#serial % 1000);
    return String(micros).replace(/\d{6}$/, ".$&");
  }

  list(channel: string, thread = "") {
    const list = this.#lists.get(`${channel}/${thread}`) ?? [];
    this.#lists.set(`${channel}/${thread}`, list);
    return list;
  }

  get(channel: string, ts: string) {
    return this.messages.get(`${channel}/${ts}`);
  }

  add(fields: Omit<Message, "type" | "ts">, at?: number) {
    const message: Message = { ...fields, type: "message", ts: this.nextTs(at) };
    // Slack does not refuse a reply to a message that is gone: it posts it in the channel.
    if (this.#deletedRoots.has(message.thread_ts)) message.thread_ts = undefined;
    const list = this.list(message.channel, message.thread_ts);
    list.splice(list.findLastIndex(({ ts }) => ts < message.ts) + 1, 0, message);
    this.messages.set(`${message.channel}/${message.ts}`, message);
    return message;
  }

  remove(message: Message) {
    const list = this.list(message.channel, message.thread_ts);
    list.splice(list.indexOf(message), 1);
    this.messages.delete(`${message.channel}/${message.ts}`);
  }

  /** A root that has replies becomes a tombstone, which is returned. */
  deleteRoot(channel: string, ts: string) {
    const root = this.get(channel, ts);
    if (!root) return undefined;
    this.remove(root);
    if (this.list(channel, ts).length === 0) return void this.#deletedRoots.add(ts);
    const tombstone: Message = { type: "message", subtype: "tombstone", user: "USLACKBOT", channel, ts };
    this.messages.set(`${channel}/${ts}`, tombstone);
    return tombstone;
  }

  move(from: string, to: string) {
    for (const message of [...this.messages.values()].filter(({ channel }) => channel === from)) {
      this.remove(message);
      message.channel = to;
      this.list(to, message.thread_ts).push(message);
      this.messages.set(`${to}/${message.ts}`, message);
    }
  }

  /** How a message refers to a stored file. */
  fileRef(id: string, origin: string): NonNullable<Message["files"]> {
    const file = this.files.get(id);
    if (!file) return [];
    const { name, type: mimetype, bytes, preview } = file;
    const url = `${origin}/files/${id}`;
    return [
      {
        id,
        name,
        mimetype,
        size: bytes.length,
        url_private_download: url,
        ...(preview && { thumb_1024: `${url}?thumb` }),
      },
    ];
  }

  filesOf(message: Message) {
    return (message.files ?? []).flatMap(({ id }) => this.files.get(id) ?? []);
  }
}
