// Gives features the messages that do not address the bot. Nobody asked for anything, so nothing is ever refused aloud.

import { refusalFor, servesChannel } from "../../bot/access.js";
import { recordChannel } from "../../bot/channels.js";
import type { UnaddressedListener } from "../../bot/feature.js";
import type { Services } from "../../bot/services.js";
import type { MessageKind, UnaddressedInbox, UnaddressedMessage } from "../../chat/adapter.js";
import type { Channel } from "../../domain/identity.js";
import { FEATURES } from "../features.js";
import { isBeyondMarks, type SeenMessages } from "./seen.js";

const takersOf = (kind: MessageKind) =>
  FEATURES.flatMap(({ unaddressed }) => (unaddressed?.takes(kind) ? unaddressed : []));

export class UnaddressedIntake implements UnaddressedInbox {
  constructor(
    private readonly services: Services,
    private readonly seen: SeenMessages,
  ) {}

  readonly wants: UnaddressedInbox["wants"] = async (kind, channel) =>
    (channel ? await this.#listenersIn(channel, kind) : takersOf(kind)).length > 0;

  readonly message: UnaddressedInbox["message"] = async (message) => {
    const { services } = this;
    const { id, place, isEdit, editedAt = message.at } = message;
    // The mark differs from a mention's, since an edit may yet turn this message into one.
    const mark = { ...message, id: `unaddressed ${id}`, ...(isEdit && { id: `edit ${id} ${editedAt}`, at: editedAt }) };
    if (!this.#isAllowed(message) || isBeyondMarks(mark, services.now())) return;
    const listeners = await this.#listenersIn(place.channel, message);
    if (listeners.length === 0) return;
    await this.seen.once(mark, async () => {
      for (const { receive } of listeners) await receive(message, services.channelData(place.channel), services);
      await recordChannel(services, place.channel, message.at);
    });
  };

  /** For one that is read from history. The message itself may have been heard, and only its edit missed. */
  async missed(message: UnaddressedMessage): Promise<void> {
    await this.message(message);
    if (message.editedAt) await this.message({ ...message, isEdit: true });
  }

  async #listenersIn(channel: Channel, kind: MessageKind): Promise<UnaddressedListener[]> {
    const takers = takersOf(kind);
    if (takers.length === 0 || !servesChannel(this.services.config, channel)) return [];
    const settings = await this.services.channelData(channel).settings();
    return takers.filter(({ isOn }) => isOn(settings));
  }

  /** The list of allowed users is about people, but a bot is still turned away with its Discord server. */
  #isAllowed({ isBot, author, place }: UnaddressedMessage): boolean {
    const { config } = this.services;
    return !refusalFor(isBot ? { ...config, allowedUsers: [author.id] } : config, place.channel, author);
  }
}
