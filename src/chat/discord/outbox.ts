// Posts, edits and uploads on Discord. The caches here only save requests, so any process can post to any place.

import {
  type APIMessage,
  type APIRole,
  RESTJSONErrorCodes as Code,
  LimitedCollection,
  type RawFile,
  Routes,
} from "discord.js";
import type { OutgoingFile } from "../../domain/content.js";
import type { Place } from "../../domain/identity.js";
import type { Rate } from "../../store/buckets.js";
import type { Logger } from "../../util/logger.js";
import { type ActivityTiming, ChatError, type Operation, type Page } from "../adapter.js";
import { type Api, GLOBAL_RATE, hasCode, isRefusal, toChatError } from "./api.js";
import { exists } from "./history.js";
import { messageBody, rawFile } from "./payloads.js";
import { withPings } from "./pings.js";
import { channelIdOf, discordChannelOf, guildOf, isPublicThread, messageIdOf, refTo, threadName } from "./places.js";

const CHANNEL_RATE = { perSecond: 0.9, burst: 5 };
const REMEMBERED = { maxSize: 2000 };
const RETRY_THREAD_AFTER_MS = 60_000;
/** Making threads has a limit of its own, with waits of minutes. Past this, the answer goes in the channel. */
const LONGEST_THREAD_WAIT_MS = 5000;
/** Discord shows typing for ten seconds. */
const RENEW_TYPING_MS = 8000;
const NEW_THREAD_TYPING_DELAY_MS = 1000;
const THREAD_IS_UNUSABLE = [
  Code.ThreadLocked,
  Code.InvalidActionOnArchivedThread,
  Code.MissingAccess,
  Code.MissingPermissions,
];
const IS_A_FORUM = [Code.CannotSendMessagesInNonTextChannel, Code.CannotSendAMessageInAForumChannel];

interface DiscordMessage {
  body: ReturnType<typeof messageBody> & { nonce: string; enforce_nonce: true };
  files?: RawFile[];
}

export class Outbox {
  readonly #existingThreads = new LimitedCollection<string, true>(REMEMBERED);
  /** When each unusable thread is worth another try. */
  readonly #unusableUntil = new LimitedCollection<string, number>(REMEMBERED);
  readonly #nonces = new LimitedCollection<string, string>(REMEMBERED);
  readonly #repliedTo = new LimitedCollection<string, "live" | "lasting">(REMEMBERED);
  /** What each thread's latest page responded to. An upload does not say, and belongs to the page before it. */
  readonly #questions = new LimitedCollection<string, string[]>(REMEMBERED);

  constructor(
    private readonly api: Api,
    private readonly logger: Logger,
    /** Gives nothing in a process that does not hold this server's gateway connection. */
    private readonly cachedRoles: (guildId: string) => string[] | undefined,
  ) {}

  rates(operation: Operation, place: Place): Rate[] {
    if (operation === "read" || operation === "status") return [GLOBAL_RATE];
    const bucket = operation === "upload" ? "post" : operation;
    const rates = [GLOBAL_RATE, { key: `discord:${bucket}:${discordChannelOf(place)}`, ...CHANNEL_RATE }];
    // Making the thread is a request of its own.
    return bucket === "post" && this.#needsThread(place) ? [GLOBAL_RATE, ...rates] : rates;
  }

  /** A message has no metadata, so it records what it responds to by being a reply, which pings nobody. */
  async post(place: Place, { id, text, buttons, pings = [], isLive, respondsTo = [] }: Page): Promise<string> {
    const mentions = await withPings(text, pings, guildOf(place), (guildId) => this.#rolesIn(guildId));
    const body = { ...messageBody(text, buttons), ...mentions, nonce: id, enforce_nonce: true as const };
    if (respondsTo.length > 0) this.#questions.set(discordChannelOf(place), respondsTo);
    const asked = respondsTo.filter((each) => each !== place.thread);
    // One reply to each is enough, but a live page may be removed, so a lasting one replies again.
    const target =
      asked.find((each) => !this.#repliedTo.has(each)) ??
      asked.findLast((each) => !isLive && this.#repliedTo.get(each) === "live");
    if (!target) return this.#send(place, { body });
    const reply = { ...body, message_reference: { message_id: target, fail_if_not_exists: false } };
    const ref = await this.#send(place, { body: reply }).catch((error: unknown) => {
      if (!hasCode(error, Code.CannotReplyWithoutPermissionToReadMessageHistory)) throw error;
      return this.#send(place, { body });
    });
    this.#repliedTo.set(target, isLive ? "live" : "lasting");
    return ref;
  }

  async upload(place: Place, file: OutgoingFile, id: string): Promise<void> {
    await this.#send(place, { body: { ...messageBody(""), nonce: id, enforce_nonce: true }, files: [rawFile(file)] });
  }

  edit(place: Place, ref: string, { text, buttons }: Page): Promise<void> {
    return this.#change(place, ref, (route) => this.api.patch(route, messageBody(text, buttons)));
  }

  remove(place: Place, ref: string): Promise<void> {
    return this.#change(place, ref, (route) => this.api.delete(route));
  }

  /** With no thread to type in, the bot types in the channel where it was asked. */
  async showTyping(place: Place): Promise<void> {
    const hasThread = !this.#needsThread(place) && !this.#isUnusable(place);
    await this.api.post(Routes.channelTyping(hasThread ? discordChannelOf(place) : place.channel.id));
  }

  /**
   * A run's first progress message usually creates the thread. Typing waits for it, or it would linger in the channel.
   */
  typingTiming(place: Place): ActivityTiming {
    return { delayMs: this.#needsThread(place) ? NEW_THREAD_TYPING_DELAY_MS : 0, renewMs: RENEW_TYPING_MS };
  }

  /** The id under which this process sent a message, if it did so lately. */
  nonceOf(messageId: string): string | undefined {
    return this.#nonces.get(messageId);
  }

  async #rolesIn(guildId: string): Promise<string[]> {
    try {
      return (
        this.cachedRoles(guildId) ?? (await this.api.get<APIRole[]>(Routes.guildRoles(guildId))).map(({ id }) => id)
      );
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // The message matters more than its pings.
      this.logger.warn({ cause: toChatError(error).message }, "Could not list the server's roles, so none is pinged");
      return [];
    }
  }

  #needsThread(place: Place): boolean {
    return (
      place.hint?.title !== undefined && isPublicThread(place) && !this.#existingThreads.has(discordChannelOf(place))
    );
  }

  #isUnusable(place: Place): boolean {
    return (this.#unusableUntil.get(discordChannelOf(place)) ?? 0) > Date.now();
  }

  async #send(place: Place, draft: DiscordMessage): Promise<string> {
    const message = await (isPublicThread(place) ? this.#toThread(place, draft) : this.#toChannel(place, draft));
    this.#nonces.set(message.id, draft.body.nonce);
    return refTo(place, message);
  }

  async #toChannel({ channel }: Place, draft: DiscordMessage): Promise<APIMessage> {
    try {
      return await this.api.post(Routes.channelMessages(channel.id), draft);
    } catch (error) {
      if (!hasCode(error, ...IS_A_FORUM)) throw error;
      const { nonce, enforce_nonce, ...message } = draft.body;
      const body = { name: threadName(message.content), message };
      const post = await this.api.post<{ message: APIMessage }>(Routes.threads(channel.id), { ...draft, body });
      return post.message;
    }
  }

  async #toThread(place: Place, draft: DiscordMessage): Promise<APIMessage> {
    const thread = discordChannelOf(place);
    if (this.#isUnusable(place)) return this.#asReply(place, draft);
    try {
      if (this.#needsThread(place)) await this.#startThread(place);
      return await this.api.post(Routes.channelMessages(thread), draft);
    } catch (error) {
      const { message: cause, retryAfterMs } = toChatError(error);
      const isUnusable = this.#needsThread(place)
        ? isRefusal(error) || retryAfterMs > LONGEST_THREAD_WAIT_MS
        : hasCode(error, ...THREAD_IS_UNUSABLE);
      if (!isUnusable) throw error;
      const reply = await this.#asReply(place, draft).catch((second: unknown) => {
        throw isRefusal(second) ? error : second;
      });
      this.#unusableUntil.set(thread, Date.now() + Math.max(RETRY_THREAD_AFTER_MS, retryAfterMs));
      this.logger.warn({ thread, cause }, "Replying in the channel, for want of a thread");
      return reply;
    }
  }

  async #startThread(place: Place): Promise<void> {
    const body = { name: place.hint?.title, auto_archive_duration: 1440 };
    try {
      await this.api.post(Routes.threads(place.channel.id, discordChannelOf(place)), { body });
    } catch (error) {
      // A thread outlives the message that it hangs under, so it may be there all the same.
      if (hasCode(error, Code.UnknownMessage)) return;
      if (!hasCode(error, Code.ThreadAlreadyCreatedForMessage)) throw error;
    }
    this.#existingThreads.set(discordChannelOf(place), true);
  }

  async #asReply(place: Place, draft: DiscordMessage): Promise<APIMessage> {
    if (await this.#isQuestionDeleted(place)) throw new ChatError("gone", "The question has been deleted.");
    const body = {
      ...draft.body,
      message_reference: { message_id: discordChannelOf(place), fail_if_not_exists: false },
    };
    return this.api.post(Routes.channelMessages(place.channel.id), { ...draft, body });
  }

  /** Discord is asked each time, since the bot may have been down when the question was deleted. */
  async #isQuestionDeleted(place: Place): Promise<boolean> {
    const thread = discordChannelOf(place);
    const questions = this.#questions.get(thread) ?? (place.hint ? [thread] : []);
    try {
      for (const id of questions) if (await exists(this.api, place, id)) return false;
      return questions.length > 0;
    } catch (error) {
      if (isRefusal(error)) return false;
      throw error;
    }
  }

  async #change(place: Place, ref: string, act: (route: `/${string}`) => Promise<unknown>): Promise<void> {
    const channelId = channelIdOf(place, ref);
    const route = Routes.channelMessage(channelId, messageIdOf(ref));
    try {
      await act(route).catch(async (error: unknown) => {
        // A post reopens an archived thread, but an edit does not.
        if (!hasCode(error, Code.InvalidActionOnArchivedThread)) throw error;
        await this.api.patch(Routes.channel(channelId), { archived: false });
        await act(route);
      });
    } catch (error) {
      if (!hasCode(error, Code.UnknownMessage, Code.UnknownChannel)) throw error;
      throw new ChatError("gone", "The Discord message no longer exists.");
    }
  }
}
