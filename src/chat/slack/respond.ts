// Gets the response to a command or a click to its reader, even in a channel that the bot is not in.

import type { OutgoingFile } from "../../domain/content.js";
import type { Place } from "../../domain/identity.js";
import type { Network } from "../../util/network.js";
import type { Response } from "../adapter.js";
import { type SlackApi, TIMEOUT_MS } from "./api.js";
import { toChatError } from "./errors.js";
import { type Outgoing, sendDraft } from "./outgoing.js";
import { type Format, idMetadata, layout, messageBody, NO_UNFURLS, RESPONSE_ID, type SlackDraft } from "./render.js";

/** Where a command or a click came from. */
export interface Origin {
  place: Place;
  user: string;
  responseUrl?: string;
}

const AS_RESPONSE = { ...NO_UNFURLS, metadata: idMetadata(RESPONSE_ID) };

export class SlackResponder {
  constructor(
    private readonly api: SlackApi,
    private readonly outgoing: Outgoing,
    private readonly network: Network,
  ) {}

  async respond(origin: Origin, { parts, buttons = [], files = [], isPrivate = false }: Response) {
    // A file cannot be ephemeral, so a private one goes to the person's DM with the bot.
    const isFileElsewhere = isPrivate && files.length > 0 && !origin.place.channel.isDirect;
    const pages = layout(isFileElsewhere ? [...parts, { type: "footer", text: "Files follow in a DM." }] : parts);
    const url = origin.responseUrl ? new ResponseUrl(origin.responseUrl, origin.place, this.network) : undefined;
    for (const [index, text] of pages.entries()) {
      const draft = { text, buttons: index === pages.length - 1 ? buttons : [] };
      const isSent = await url?.send(draft, isPrivate);
      if (!isSent) await this.#byApi(origin, draft, isPrivate);
    }
    for (const file of files) {
      if (isFileElsewhere) await this.#fileByDm(origin, file);
      else await this.#fileInPlace(origin, file);
    }
  }

  async #byApi(origin: Origin, draft: SlackDraft, isPrivate: boolean) {
    const { place, user } = origin;
    try {
      await sendDraft(draft, place, (body) =>
        this.api.call<unknown>(({ chat }) =>
          isPrivate
            ? chat.postEphemeral({ ...this.api.addressOf(place), ...body, user })
            : chat.postMessage({ ...this.api.addressOf(place), ...body, ...AS_RESPONSE }),
        ),
      );
    } catch {
      await this.#byDm(origin, draft);
    }
  }

  /** Posting to a user id opens the DM, and the reply names its channel. */
  async #byDm({ place, user }: Origin, draft: SlackDraft): Promise<Place> {
    const { channel: id = user } = await sendDraft(draft, { channel: place.channel }, (body) =>
      this.api.call(({ chat }) => chat.postMessage({ channel: user, ...body, ...AS_RESPONSE })),
    );
    return { channel: { platform: "slack", workspace: place.channel.workspace, id, isDirect: true } };
  }

  async #fileInPlace(origin: Origin, file: OutgoingFile) {
    try {
      await this.outgoing.upload(origin.place, file, RESPONSE_ID);
    } catch (error) {
      if (toChatError(error).fault !== "refused") throw error;
      await this.#fileByDm(origin, file);
    }
  }

  async #fileByDm(origin: Origin, file: OutgoingFile) {
    const dm = await this.#byDm(origin, { text: "Here is the file that you asked for.", buttons: [] });
    await this.outgoing.upload(dm, file, RESPONSE_ID);
  }
}

/** The URL that comes with a command or a click. It accepts a response even in a channel that the bot is not in. */
class ResponseUrl {
  #usesLeft = 5;
  /** Slack's webhooks may refuse a `markdown` block that the Web API takes. A refused format is not tried again. */
  readonly #formats = new Set<Format>(["markdown", "mrkdwn"]);

  constructor(
    private readonly url: string,
    private readonly place: Place,
    private readonly network: Network,
  ) {}

  /** Returns false if the draft was not sent, so that the caller can use the Web API. */
  async send(draft: SlackDraft, isPrivate: boolean): Promise<boolean> {
    try {
      for (const format of this.#formats) {
        if (this.#usesLeft-- <= 0) break;
        if (await this.#post(draft, format, isPrivate)) return true;
        this.#formats.delete(format);
      }
      return false;
    } catch {
      return false;
    }
  }

  async #post(draft: SlackDraft, format: Format, isPrivate: boolean): Promise<boolean> {
    const { thread } = this.place;
    const reply = await this.network.fetch(this.url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({
        ...messageBody(draft, thread, format),
        ...(isPrivate ? NO_UNFURLS : AS_RESPONSE),
        response_type: isPrivate ? "ephemeral" : "in_channel",
        replace_original: false,
        thread_ts: thread,
      }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await reply.arrayBuffer();
    return reply.ok;
  }
}
