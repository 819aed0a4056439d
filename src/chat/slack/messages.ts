// Slack's messages, from events and from history, in the bot's own terms.

import type { Quote } from "../../domain/identity.js";
import type { IncomingMessage, PastMessage, UnaddressedInbox, UnaddressedMessage } from "../adapter.js";
import type { Self, SlackApi } from "./api.js";
import { cardMarkup, lines, markupOf, picturesIn, type SlackCard, type SlackContent, typeOf } from "./blocks.js";
import { contentOfFile, type SlackFile, withDetails } from "./files.js";
import { toPlainText } from "./markup.js";
import { mentionsBot, withoutAddress } from "./mentions.js";
import type { People } from "./people.js";

export interface SlackMessage extends SlackContent {
  ts: string;
  thread_ts?: string;
  subtype?: string;
  user?: string;
  username?: string;
  app_id?: string;
  bot_profile?: { name?: string };
  reply_count?: number;
  files?: SlackFile[];
  edited?: { ts?: string };
}

/** The other subtypes are notices: joins, edits, deletions and the like. */
const CHAT_MESSAGE_TYPES = [undefined, "file_share", "thread_broadcast", "me_message", "bot_message"];
/** Slack's own notices come from these, and may look like a person's message in every other way. */
const SLACK_ITSELF = ["USLACK", "USLACKBOT"];
/** The blocks that hold a person's words. An app that they post through adds others, such as "Sent using…". */
const TYPED_BLOCKS = ["rich_text", "section", "markdown"];

export const toMs = (ts: string) => Math.floor(Number(ts) * 1000);

export const isChatMessage = ({ subtype }: SlackMessage) => CHAT_MESSAGE_TYPES.includes(subtype);

export const isOwn = (message: Partial<SlackMessage>, self: Self) =>
  message.user === self.userId || (Boolean(self.botId) && message.bot_id === self.botId);

const mayBeFromPerson = ({ user, subtype }: SlackMessage) =>
  user !== undefined && subtype !== "bot_message" && !SLACK_ITSELF.includes(user);
const isTyped = (block: unknown) => TYPED_BLOCKS.includes(typeOf(block));
const isFromElsewhere = (card: SlackCard) =>
  Boolean(card.is_share || card.is_msg_unfurl || card.is_app_unfurl || card.from_url || card.original_url);

/** What a person typed, in Slack's markup. */
export const typedIn = ({ text, blocks, bot_id }: SlackContent) =>
  markupOf({ text, bot_id, blocks: blocks?.filter(isTyped) });

/** Whether it is a DM or a mention of the bot. `Translator.incoming` then tells a person's from an app's. */
export function isAddressed(message: SlackMessage, channel: string, self: Self): boolean {
  if (!isChatMessage(message) || !mayBeFromPerson(message) || isOwn(message, self)) return false;
  return channel.startsWith("D") || mentionsBot(typedIn(message), self.userId);
}

/** All that a message says, without the previews that Slack may add later. */
export const saidIn = (message: SlackMessage) =>
  markupOf({ ...message, attachments: message.attachments?.filter((card) => !isFromElsewhere(card)) });

const isReply = ({ ts, thread_ts: thread = ts }: SlackMessage) => thread !== ts;

/** Slack's permalinks all have this form, so making one here saves a request. */
export const linkOf = ({ url }: Self, channel: string, message: SlackMessage) =>
  `${url}archives/${channel}/p${message.ts.replace(".", "")}${isReply(message) ? `?thread_ts=${message.thread_ts}` : ""}`;

export class Translator {
  constructor(
    private readonly api: SlackApi,
    private readonly people: People,
    private readonly fileOrigins: string[],
  ) {}

  toPlainText(markup: string) {
    return toPlainText(markup, this.people);
  }

  async past(message: SlackMessage): Promise<PastMessage> {
    const { ts, user, bot_id: bot = "", username, bot_profile: profile, reply_count: replies } = message;
    const own = isOwn(message, await this.api.self());
    const isBot = own || !(await this.#isFromPerson(message).catch(() => false));
    const botName = isBot && bot && (username ?? profile?.name);
    const [author, { mentions: _, ...said }] = await Promise.all([
      user && !botName ? this.people.person(user) : { id: user ?? bot, name: botName || "an app" },
      isBot ? this.#fromApp(message) : this.#fromPerson(message, typedIn(message)),
    ]);
    return { ...said, author, isBot, ...(own && { ownRef: ts }), ...(replies && { replies }) };
  }

  /** Gives nothing for an app's own message. */
  async incoming(message: SlackMessage, channel: string): Promise<IncomingMessage | undefined> {
    // The run will need this, and asking beside the other look-ups adds no wait.
    void this.people.channelInfo.get(channel);
    if (!(await this.#isFromPerson(message))) return undefined;
    const self = await this.api.self();
    const [author, said] = await Promise.all([
      this.people.sender(message.user ?? ""),
      this.#fromPerson(message, withoutAddress(typedIn(message), self.userId)),
    ]);
    const mentions = said.mentions.filter(({ id }) => id !== self.userId);
    return { ...said, mentions, author, ...this.#whereIs(message, channel, self) };
  }

  /** Gives nothing for a person's mention, or for a message that nothing wants. Only then is Slack asked anything. */
  async unaddressed(
    message: SlackMessage,
    channel: string,
    wants: UnaddressedInbox["wants"],
  ): Promise<UnaddressedMessage | undefined> {
    const self = await this.api.self();
    const where = this.#whereIs(message, channel, self);
    if (!isChatMessage(message) || isOwn(message, self) || where.place.channel.isDirect) return undefined;
    const isWanted = (isBot: boolean) => wants({ isBot, inThread: where.inThread }, where.place.channel);
    const [asBot, asPerson] = await Promise.all([
      message.bot_id !== undefined && isWanted(true),
      mayBeFromPerson(message) && !isAddressed(message, channel, self) && isWanted(false),
    ]);
    if (!asBot && !asPerson) return undefined;
    const isBot = !(await this.#isFromPerson(message));
    if (!(isBot ? asBot : asPerson)) return undefined;
    void this.people.channelInfo.get(channel);
    const [sender, said] = await Promise.all([
      isBot ? this.#app(message) : this.people.sender(message.user ?? "").then((author) => ({ author })),
      isBot ? this.#fromApp(message) : this.#fromPerson(message, typedIn(message)),
    ]);
    return {
      ...said,
      ...sender,
      ...where,
      isUnaddressed: true,
      isBot,
      link: linkOf(self, channel, message),
      replies: message.reply_count,
      isBroadcast: message.subtype === "thread_broadcast",
    };
  }

  #whereIs(message: SlackMessage, channel: string, self: Self) {
    const inThread = isReply(message);
    const thread = message.thread_ts ?? message.ts;
    const place = { channel: this.api.channelOf(self, channel), thread, ...(!inThread && { hint: { at: "top" } }) };
    return { place, inThread };
  }

  async #app(message: SlackMessage): Promise<Pick<UnaddressedMessage, "author" | "aliases">> {
    const { user, bot_id: botId = "", app_id: appId, username, bot_profile: profile } = message;
    const account = user && mayBeFromPerson(message) ? await this.people.sender(user) : undefined;
    const bot = account ? undefined : await this.people.bot(botId);
    const ids = [botId, account?.id, appId, bot?.user_id, bot?.app_id].flatMap((id) => id ?? []);
    const names = [username, profile?.name, account?.name, bot?.name].flatMap((name) => name || []);
    return { author: { id: botId, name: names[0] ?? "an app", isGuest: account?.isGuest }, aliases: { ids, names } };
  }

  /** A person's post through an app has the same fields as a bot's, so only the account tells them apart. */
  async #isFromPerson(message: SlackMessage): Promise<boolean> {
    return mayBeFromPerson(message) && (!message.bot_id || this.people.isPerson(message.user ?? ""));
  }

  #fromPerson(message: SlackMessage, typed: string) {
    const { blocks = [], attachments = [] } = message;
    const cards = [{ blocks: blocks.filter((block) => !isTyped(block)) }, ...attachments];
    return this.#content(message, typed, blocks.filter(isTyped), cards);
  }

  /** An app's cards are its own words, as in most alerts. */
  #fromApp(message: SlackMessage) {
    const { blocks, attachments = [] } = message;
    const own = attachments.filter((card) => !isFromElsewhere(card));
    return this.#content(message, saidIn(message), [blocks, own], attachments.filter(isFromElsewhere));
  }

  async #content({ ts, edited, files = [] }: SlackMessage, markup: string, blocks: unknown[], cards: SlackCard[]) {
    const [plain, attached, quoted] = await Promise.all([
      this.toPlainText(markup),
      this.#files([...files, ...this.#hostedPictures(blocks)]),
      Promise.all(cards.map((card) => this.#quote(card))),
    ]);
    const aboutFiles: Quote = { kind: "attached", text: attached.text, attachments: [] };
    const quotes = [...quoted, aboutFiles].filter(({ text, attachments }) => text || attachments.length > 0);
    return {
      id: ts,
      at: toMs(ts),
      ...plain,
      attachments: attached.attachments,
      ...(quotes.length > 0 && { quotes }),
      ...(edited?.ts && { editedAt: toMs(edited.ts) }),
    };
  }

  async #quote(card: SlackCard): Promise<Quote> {
    const kind = card.is_share ? "forward" : isFromElsewhere(card) ? "preview" : "attached";
    const { author_id: id = "", author_name: name, files = [] } = card;
    const isMessage = card.is_share || card.is_msg_unfurl;
    // A web page chooses its preview's picture, and could name a file of another channel.
    const pictures = kind === "preview" && !isMessage ? [] : this.#hostedPictures(card);
    const [{ text }, attached, author] = await Promise.all([
      this.toPlainText(cardMarkup(isMessage ? { ...card, author_name: undefined } : card)),
      this.#files([...files, ...pictures]),
      isMessage && (name ? { id, name } : id && this.people.person(id)),
    ]);
    return { kind, ...(author && { author }), text: lines([text, attached.text]), attachments: attached.attachments };
  }

  /** Any other picture is given by its address, since the bot downloads only from Slack. */
  #hostedPictures(node: unknown): SlackFile[] {
    const isHosted = (url: string) => this.fileOrigins.some((origin) => url.startsWith(`${origin}/`));
    return picturesIn(node).filter(({ url_private: url }) => url === undefined || isHosted(url));
  }

  async #files(files: SlackFile[]) {
    const contents = await Promise.all(files.map(async (file) => contentOfFile(await withDetails(this.api, file))));
    return {
      text: lines(contents.map(({ text }) => text)),
      attachments: contents.flatMap(({ attachments }) => attachments),
    };
  }
}
