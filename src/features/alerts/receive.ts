// What to do with a message from an alerting bot: investigate it, count it as a repeat, or report that it has ended.

import type { Services } from "../../bot/services.js";
import { appendEvent } from "../../bot/threads.js";
import type { UnaddressedMessage } from "../../chat/adapter.js";
import type { AlertUpdatedEvent } from "../../domain/events.js";
import { threadId } from "../../domain/identity.js";
import type { ChannelData } from "../../store/channel.js";
import { digest } from "../../util/digest.js";
import { clip, formatDuration, head } from "../../util/text.js";
import { erasedAt } from "../retention/erase.js";
import { normalise, subjectOf } from "./compare.js";
import { type Alert, type AlertMessage, recentAlerts, recordAlert, recordResolution } from "./history.js";
import { investigate } from "./investigate.js";
import { isFromAlertSender } from "./senders.js";
import { statusOf } from "./status.js";

const SUBJECT_LENGTH = 1000;
/** Grafana uploads its graphs under the alert a moment after it. Later files are read when someone asks. */
const FILES_FOLLOW_MS = 2 * 60_000;

export async function receiveAlert(message: UnaddressedMessage, channel: ChannelData, services: Services) {
  const { author, place, inThread, isEdit, isBroadcast, attachments, quotes = [] } = message;
  if (!isFromAlertSender(message, (await channel.settings()).alerts)) return;
  // An email's words are in a quote, and a message that is only a picture has nothing but the file's name.
  const attached = quotes.flatMap(({ kind, text }) => (kind === "attached" ? text : []));
  const said = [message.text, ...attached].join("\n").trim() || attachments.map(({ name }) => name).join("\n");
  const at = (isEdit && message.editedAt) || message.at;
  if (!said || at <= (await erasedAt(services, threadId(place.channel, place.thread ?? "")))) return;

  const text = services.secrets.mask(said);
  const id = isEdit ? `${message.id} ${at}` : message.id;
  const heard = { id, sender: author.id, at, subject: head(subjectOf(text), SUBJECT_LENGTH) };
  const status = statusOf(text);
  const receiver = new Receiver(services, channel, message);

  const repliedTo = quotes.find(({ kind }) => kind === "reply")?.id;
  const thread = inThread || isEdit ? place.thread : repliedTo;
  const about = thread ? (await recentAlerts(channel)).findLast((alert) => alert.place.thread === thread) : undefined;
  if (status === "resolved") {
    if (about || !inThread) await receiver.resolve(heard, about);
    return;
  }
  const isNewPost = !isEdit && (!inThread || isBroadcast);
  const hasFiredAgain = status === "firing" && about?.resolved !== undefined && about.resolved.at < at;
  if (status !== "acknowledged" && (isNewPost || hasFiredAgain || about?.id === id))
    await receiver.fire({ ...heard, place: services.secrets.maskPlace(place), fingerprint: digest(normalise(text)) });
  else if (about && !isEdit && attachments.length > 0 && at - about.at < FILES_FOLLOW_MS)
    await receiver.passOnFiles(about);
}

class Receiver {
  constructor(
    private readonly services: Services,
    private readonly channel: ChannelData,
    private readonly message: UnaddressedMessage,
  ) {}

  async fire(alert: Alert): Promise<void> {
    const { services, channel, message } = this;
    const first = await recordAlert(channel, alert);
    if (first.id !== alert.id)
      return this.#update(first, `repeat:${alert.id}`, { text: "", repeat: { link: message.link } });
    // An edit is no message of its own, so it has no time to be looked up by, and no history before it.
    const origin = message.isEdit ? { id: alert.id, at: undefined, inThread: false } : {};
    await investigate(services, channel, threadOf(alert), { ...message, ...origin, text: this.#text() });
    await this.#reportEnd(first);
  }

  async resolve(resolution: AlertMessage, about?: Alert): Promise<void> {
    const ended = await recordResolution(this.channel, resolution, about?.place.thread);
    // An alert that went on for days has many threads. People are in the first or the latest.
    const latest = ended.at(-1);
    for (const alert of ended.filter(
      (each, index) => each === latest || (index === 0 && each.place.thread !== latest?.place.thread),
    ))
      await this.#reportEnd(alert);
  }

  passOnFiles(alert: Alert): Promise<void> {
    const { id, attachments } = this.message;
    return this.#update(alert, `files:${id}`, { text: this.#text(), reply: { id, attachments, hasHistory: false } });
  }

  async #reportEnd(alert: Alert): Promise<void> {
    if (!alert.resolved) return;
    const text = `✅ Resolved after ${formatDuration(alert.resolved.at - alert.at)}, says ${this.message.author.name}.`;
    await this.#update(alert, `resolved:${alert.id}`, { text: this.services.secrets.mask(text) });
  }

  async #update(alert: Alert, key: string, news: Pick<AlertUpdatedEvent, "text" | "repeat" | "reply">): Promise<void> {
    const { id, name } = this.message.author;
    const event = { type: "alert_updated", author: { id, name }, place: alert.place, ...news } as const;
    await appendEvent(this.services, threadOf(alert), key, event);
  }

  #text(): string {
    const { secrets, config } = this.services;
    return clip(secrets.mask(this.message.text), config.maxResultChars);
  }
}

const threadOf = ({ id, place }: Alert) => threadId(place.channel, place.thread ?? id);
