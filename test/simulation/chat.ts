// A chat platform in memory. It outlives the bots that connect to it, and never refuses a second copy of a post.

import { type Adapter, ChatError, type Inbox, type IncomingMessage, type Page } from "../../src/chat/adapter.js";
import { parseButtonId } from "../../src/chat/buttons.js";
import type { Part } from "../../src/domain/content.js";
import type { Channel, Place } from "../../src/domain/identity.js";
import type { Clock } from "./clock.js";
import { Dice } from "./dice.js";
import type { Life } from "./life.js";
import { SECRET, type Story } from "./story.js";

export const PLATFORM = "memory";
/** Each story's second thread is in a channel of its own. */
export const channelOf = (thread: string): Channel => ({
  platform: PLATFORM,
  workspace: "team",
  id: thread.endsWith("1") ? "sales" : "ops",
});
export const UPLOAD_HANGS_MS = 40_000;
export const PAGE_BREAK = "\f";
const admin = (name: string) => ({ id: name, name, isAdmin: true });

const spell = (part: Part) =>
  part.type === "call" ? `<${part.label} ${part.status}> ${part.detail ?? ""}` : part.text;
const unused = (): never => {
  throw new Error("No story has a use for this.");
};

/** A stop as it was said or pressed, and each time that it reached a process. */
export interface SaidStop {
  thread: string;
  at: number;
  /** For a button, its run. */
  run?: number;
  reached: { life: Life; order: number }[];
}

export class Chat {
  readonly stops = new Map<string, SaidStop>();
  readonly broken: string[] = [];
  readonly said: IncomingMessage[] = [];
  readonly #posts = new Map<string, Page & { thread?: string; at: number }>();
  readonly #unacknowledged = new Set<IncomingMessage>();
  readonly #dice: Dice;
  #connection?: { life: Life; inbox: Inbox; lastIn: Map<string | undefined, Promise<void>> };
  #serial = 0;

  constructor(
    private readonly story: Story,
    private readonly clock: Clock,
  ) {
    this.#dice = new Dice(`chat ${story.seed}`);
  }

  replies(thread: string) {
    return [...this.#posts.values()].filter((post) => post.thread === thread);
  }

  /** The first message of a thread is the one that it hangs under. */
  say(thread: string, text: string, by = "ana"): void {
    const inThread = this.said.some(({ id }) => id === thread);
    const id = inThread ? `m${++this.#serial}` : thread;
    const place = { channel: channelOf(thread), thread };
    // As on a real platform, no two messages of a thread have the same time.
    const at = Math.max(this.clock.now(), (this.said.findLast((each) => each.place.thread === thread)?.at ?? 0) + 1);
    const message = { id, author: admin(by), text, at, attachments: [], place, inThread };
    this.said.push(message);
    if (text === "stop") this.stops.set(id, { thread, at: message.at, reached: [] });
    this.#deliver(message);
  }

  /** Gives the id of the button, if there was one. A click is lost when no bot hears it. */
  press(thread: string, label: string, by = "ana"): string | undefined {
    const button = this.replies(thread)
      .flatMap(({ buttons }) => buttons)
      .find((each) => each.label === label)?.id;
    const click = { id: `c${++this.#serial}`, place: { channel: channelOf(thread), thread }, author: admin(by) };
    if (!button || !this.#connection) return button;
    const reached = [{ life: this.#connection.life, order: this.clock.order() }];
    if (label === "Stop")
      this.stops.set(click.id, { thread, at: this.clock.now(), run: Number(parseButtonId(button).subject), reached });
    void this.#connection.inbox.click({ ...click, button });
    return button;
  }

  /** An edit is lost when no bot hears it, or when the store fails. */
  edit(message: IncomingMessage, text: string): void {
    const edited = { ...message, text, editedAt: this.clock.now() };
    this.#connection?.inbox.edited?.(edited, { wasAddressed: true }).catch(() => {});
  }

  disconnect(): void {
    this.#connection = undefined;
  }

  adapterFor(life: Life): Adapter {
    return {
      ...{ platform: PLATFORM, close: async () => this.disconnect(), threadUnder: unused, download: unused },
      listen: (inbox) =>
        life.look(() => {
          this.#connection = { life, inbox, lastIn: new Map() };
          if (this.story.redelivers) for (const message of this.#unacknowledged) this.#deliver(message);
        }),
      isListening: () => true,
      layout: (parts) => parts.map(spell).join("\n").split(PAGE_BREAK),
      rates: (key) => (key === "post" || key === "edit" ? [{ key, perSecond: 1, burst: 5 }] : []),
      post: (place, page) => this.#request(life, "post", (ref) => this.#show(ref, place, page)),
      upload: async (place, { name, data }, id) => {
        const { uploads } = this.story;
        if (uploads === "are refused") throw new ChatError("refused", "No files.");
        if (uploads === "hang") await this.clock.sleep(UPLOAD_HANGS_MS);
        if (uploads === "fail" && !this.#dice.oneIn(4)) throw new ChatError("unclear", "No answer.");
        const page = { id, text: `file(${name}) ${data}`, buttons: [], isLive: false };
        await this.#request(life, "upload", (ref) => this.#show(ref, place, page));
      },
      edit: async (_, ref, { text, buttons, isLive }) => {
        const post = await life.look(() => this.#existing(ref));
        await this.#request(life, "edit", () => Object.assign(post, { text: this.#checked(text), buttons, isLive }));
      },
      remove: async (_, ref) => {
        await life.look(() => this.#existing(ref));
        await this.#request(life, "remove", () => this.#posts.delete(ref));
      },
      find: (_, { id }) => life.look(() => [...this.#posts].find(([, post]) => post.id === id)?.[0]),
      history: () => life.look(() => ({ messages: [], hasMore: false })),
      repliesTo: ({ id }) =>
        life.look(() =>
          [...this.#posts.values()].flatMap(({ respondsTo, text }) => (respondsTo?.includes(id) ? text : [])),
        ),
      missed: ({ channel, thread }, since) =>
        life.look(() =>
          this.said.filter(
            ({ at, inThread, place }) =>
              at >= since && place.channel.id === channel.id && thread === (inThread ? place.thread : undefined),
          ),
        ),
    };
  }

  #show(ref: string, { channel, thread = "" }: Place, page: Page): void {
    if (channel.id !== channelOf(thread).id) this.broken.push(`a reply for ${thread} went to ${channel.id}`);
    this.#posts.set(ref, { ...page, text: this.#checked(page.text), thread, at: this.clock.now() });
  }

  #checked(text: string): string {
    if (text.includes(SECRET)) this.broken.push("a secret was posted");
    return text;
  }

  #deliver(message: IncomingMessage): void {
    if (!this.#connection) return;
    this.#unacknowledged.add(message);
    const later = () => void this.clock.sleep(this.#dice.below(4000)).then(() => this.#handOver(message));
    const fate =
      this.story.isLate && message.place.thread?.startsWith("t") ? this.#dice.pick("late", "twice", "once") : "once";
    if (fate !== "late") this.#handOver(message);
    if (fate !== "once") later();
  }

  /** As the real adapters do: a thread's messages go in order. One that fails comes again, from Slack or from the adapter. */
  #handOver(message: IncomingMessage): void {
    const connection = this.#connection;
    if (!connection || connection.life.crashedAt) return;
    const { life, inbox, lastIn } = connection;
    this.stops.get(message.id)?.reached.push({ life, order: this.clock.order() });
    inbox.preview(message);
    const attempt = async (): Promise<void> => {
      try {
        await inbox.message(message);
        this.#unacknowledged.delete(message);
      } catch {
        const again = this.clock.sleep(1000);
        if (this.story.redelivers) void again.then(() => this.#handOver(message));
        else await again.then(() => (this.#connection === connection ? attempt() : undefined));
      }
    };
    const { thread } = message.place;
    lastIn.set(thread, Promise.resolve(lastIn.get(thread)).then(attempt));
  }

  #existing(ref: string): Page {
    const post = this.#posts.get(ref);
    if (!post) throw new ChatError("gone", "No such message.");
    return post;
  }

  async #request(life: Life, name: string, effect: (ref: string) => unknown): Promise<string> {
    const fault = this.story.isFlaky && this.#dice.oneIn(5) && this.#dice.pick("throttle", "error", "lose reply");
    const ref = `r${++this.#serial}`;
    await this.clock.sleep(this.#dice.below(150));
    if (fault === "throttle") throw new ChatError("throttled", "Too fast.", 500);
    if (fault !== "error") await life.act(name, () => effect(ref));
    if (fault) throw new ChatError("unclear", "No answer.");
    return ref;
  }
}
