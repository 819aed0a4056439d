// Answers a command that was written as a message, and tells people why a message was turned away.

import { adapterFor } from "../../bot/platform.js";
import type { Services } from "../../bot/services.js";
import { appendEvent } from "../../bot/threads.js";
import type { IncomingMessage, Response } from "../../chat/adapter.js";
import type { Part } from "../../domain/content.js";
import { channelKey } from "../../domain/identity.js";
import { largeMasks } from "../../secrets/large.js";
import { digest } from "../../util/digest.js";
import { messageOf } from "../../util/errors.js";
import { oncePerMinute, personalRate, tryTake } from "./rate.js";

export class Responder {
  constructor(private readonly services: Services) {}

  /** Through the thread's log, so that it arrives once and in order. */
  async respond(
    { id, place, author }: IncomingMessage,
    thread: string,
    response: Response,
    { isUrgent = false } = {},
  ): Promise<void> {
    const { store, now, secrets } = this.services;
    const adapter = adapterFor(this.services, place.channel);
    const { parts, buttons, files = [], isPrivate } = await this.masked(response);
    if (isPrivate && adapter.whisper && !place.channel.isDirect) return adapter.whisper(place, author, parts);
    const stored = files.map(async ({ name, data }, index) => {
      const blob = `response-${id}-${index}`;
      await store.thread(thread, now).putBlob(blob, data);
      return { name, blob };
    });
    await appendEvent(this.services, thread, `response:${id}`, {
      type: "notice",
      message: id,
      place: secrets.maskPlace(place),
      parts,
      buttons,
      files: await Promise.all(stored),
      replyTo: isUrgent ? undefined : author.id,
    });
  }

  /** Stores nothing, and speaks to one person in one channel only so often, so that strangers cannot make the bot spam. */
  async refuse(message: IncomingMessage, text: string): Promise<void> {
    const { id, place, author } = message;
    const { logger, secrets } = this.services;
    const adapter = adapterFor(this.services, place.channel);
    const channel = channelKey(place.channel);
    const parts: Part[] = [{ type: "text", text }];
    try {
      const rates = [oncePerMinute(`turned away ${channel} ${author.id}`), personalRate(this.services, message)];
      if (!(await tryTake(this.services, ...rates))) return;
      logger.info({ channel, user: author.id }, `Turned a message away: ${text}`);
      if (adapter.whisper) await adapter.whisper(place, author, parts);
      else
        await adapter.post(secrets.maskPlace(place), {
          id: digest(`refusal ${id}`),
          text: adapter.layout(parts).join(""),
          buttons: [],
          isLive: false,
        });
    } catch (error) {
      logger.warn({ channel }, `Could not say why a message was turned away: ${messageOf(error)}`);
    }
  }

  async masked<Result extends object>(result: Result & Pick<Response, "files">): Promise<Result> {
    const { secrets } = this.services;
    const files = result.files?.map(async ({ name, data }) => ({ name, data: await largeMasks(secrets).file(data) }));
    return { ...secrets.maskDeep({ ...result, files: undefined }), files: files && (await Promise.all(files)) };
  }
}
