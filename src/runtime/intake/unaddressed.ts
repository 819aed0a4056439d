// Gives features the messages that do not address the bot. Those that a feature takes for questions go on as mentions do.

import { isKnownToBeRefused, servesChannel } from "../../bot/access.js";
import { recordChannel } from "../../bot/channels.js";
import type { UnaddressedListener } from "../../bot/feature.js";
import type { Services } from "../../bot/services.js";
import type { Inbox, MessageKind, UnaddressedInbox, UnaddressedMessage } from "../../chat/adapter.js";
import { type Channel, channelKey } from "../../domain/identity.js";
import { FEATURES } from "../features.js";
import { isBeyondMarks, type SeenMessages } from "./seen.js";

const takersOf = (kind: MessageKind) =>
  FEATURES.flatMap(({ unaddressed }) => (unaddressed?.takes(kind) ? unaddressed : []));

const BY_PEOPLE: MessageKind = { isBot: false, inThread: false };

export class UnaddressedIntake implements UnaddressedInbox {
  constructor(
    private readonly services: Services,
    private readonly seen: SeenMessages,
    private readonly mentions: Pick<Inbox, "message" | "edited">,
  ) {}

  readonly wants: UnaddressedInbox["wants"] = async (kind, channel) =>
    (channel ? await this.#listenersIn(channel, kind) : takersOf(kind)).length > 0;

  readonly message: UnaddressedInbox["message"] = async (message) => {
    if (!message.isBot && !message.isEdit) await this.noteListening(message.place.channel, message.at);
    await this.#take(message);
  };

  /** For one that is read from history. The message itself may have been heard, and only its edit missed. */
  async missed(message: UnaddressedMessage, isUnanswered: () => Promise<boolean>): Promise<void> {
    if (!message.isBot && message.at < (await this.noteListening(message.place.channel))) return;
    await this.#take(message, isUnanswered);
    if (message.editedAt) await this.#take({ ...message, isEdit: true });
  }

  /**
   * Keeps, and gives, the time since which people's messages have been wanted in a channel. Earlier ones left no mark, so
   * catching up would take them for missed questions. Call it wherever the settings may have changed.
   */
  async noteListening(channel: Channel, at = this.services.now()): Promise<number> {
    const starts = this.services.store.collection<number>("listening");
    const key = channelKey(channel);
    const [since, isWanted] = await Promise.all([starts.get(key), this.wants(BY_PEOPLE, channel)]);
    if (isWanted && (since === undefined || at < since)) return starts.update(key, (first = at) => Math.min(first, at));
    if (!isWanted && since !== undefined) await starts.delete(key);
    return (isWanted && since) || Number.POSITIVE_INFINITY;
  }

  async #take(message: UnaddressedMessage, isUnanswered = async () => true): Promise<void> {
    const { services, mentions } = this;
    const { id, place, isEdit, editedAt = message.at } = message;
    // The mark differs from a mention's, since an edit may yet turn this message into one.
    const mark = { ...message, id: `unaddressed ${id}`, ...(isEdit && { id: `edit ${id} ${editedAt}`, at: editedAt }) };
    if (isBeyondMarks(mark, services.now())) return;
    const listeners = await this.#listenersIn(place.channel, message);
    if (listeners.length === 0 || !this.#isAllowed(message)) return;
    await this.seen.once(mark, async () => {
      const channel = services.channelData(place.channel);
      for (const { receive, isQuestion } of listeners) {
        await receive(message, channel, services);
        if (!(await isQuestion?.(message, channel, services))) continue;
        if (isEdit) await mentions.edited?.({ ...message, editedAt }, { wasAddressed: true });
        else if (await isUnanswered()) await mentions.message(message);
      }
      await recordChannel(services, place.channel, message.at);
    });
  }

  async #listenersIn(channel: Channel, kind: MessageKind): Promise<UnaddressedListener[]> {
    const takers = takersOf(kind);
    if (takers.length === 0 || !servesChannel(this.services, channel)) return [];
    const settings = await this.services.channelData(channel).settings();
    return takers.filter(({ isOn }) => isOn(settings));
  }

  /** This asks the platform nothing. A question is checked again in full, as a mention is. */
  #isAllowed({ author, place }: UnaddressedMessage): boolean {
    const { services } = this;
    const config = { ...services.config, allowedUsers: [author.id] };
    return !isKnownToBeRefused({ ...services, config }, place.channel, author);
  }
}
