// Discord's messages as plain text and files, with what their author did not write set apart as quotes.

import {
  type APIAttachment,
  type APIEmbed,
  type APIMessage,
  type APIMessageSnapshot,
  type APIPoll,
  type APIUnfurledMediaItem,
  EmbedType,
  MessageType,
  SnowflakeUtil,
} from "discord.js";
import type { AttachmentRef, Quote } from "../../domain/identity.js";
import { plural } from "../../util/text.js";
import type { PastMessage } from "../adapter.js";
import { attachmentOf, fileOf, pictureOf } from "./attachments.js";
import { type NameOf, personOf, readMarkup } from "./markup.js";

/** What a message has in common with a forwarded copy of one. */
type Body = APIMessageSnapshot["message"] & Pick<APIMessage, "poll">;
type PlainContent = Pick<Quote, "text" | "attachments">;

const CHAT_MESSAGE_TYPES = [
  MessageType.Default,
  MessageType.Reply,
  MessageType.ChatInputCommand,
  MessageType.ContextMenuCommand,
];

/** False for notices such as a pin or a renamed thread. */
export const isChatMessage = (message: APIMessage) => CHAT_MESSAGE_TYPES.includes(message.type);

export const isFromBot = (message: APIMessage) => Boolean(message.author.bot || message.webhook_id);

export const repliedToBy = (message: APIMessage) =>
  (message.type === MessageType.Reply && message.referenced_message) || undefined;

export const timeOf = (id: string) => SnowflakeUtil.timestampFrom(id);

export const titleQuote = (text: string): Quote => ({ kind: "title", text, attachments: [] });

export function pastMessageOf(message: APIMessage, nameOf: NameOf): PastMessage {
  const { own, quotes } = readMessage(message, nameOf);
  const repliedTo = repliedToBy(message);
  const replies = message.thread && "message_count" in message.thread ? message.thread.message_count : undefined;
  if (repliedTo) {
    const whole = flatten(readMessage(repliedTo, nameOf));
    quotes.unshift({ kind: "reply", id: repliedTo.id, author: personOf(repliedTo.author), ...whole });
  }
  return {
    id: message.id,
    author: personOf(message.author),
    isBot: isFromBot(message),
    ...own,
    at: timeOf(message.id),
    ...(quotes.length > 0 && { quotes }),
    ...(replies && { replies }),
    ...(message.edited_timestamp && { editedAt: Date.parse(message.edited_timestamp) }),
  };
}

function readMessage(message: APIMessage, nameOf: NameOf) {
  const { own, quotes } = readBody(message, isFromBot(message), nameOf);
  // Discord does not say who wrote a forwarded message.
  const forwards = (message.message_snapshots ?? []).map(
    (snapshot): Quote => ({ kind: "forward", ...flatten(readBody(snapshot.message, true, nameOf)) }),
  );
  return { own, quotes: [...forwards, ...quotes] };
}

/** Only a bot can write an embed. On a person's message, each is the preview of a link. */
function readBody(body: Body, canEmbed: boolean, nameOf: NameOf): { own: PlainContent; quotes: Quote[] } {
  const { content, embeds = [], attachments = [], sticker_items: stickers = [], mentions = [] } = body;
  const read = ({ text, attachments }: PlainContent) => ({
    text: readMarkup(text, mentions, nameOf).text,
    attachments,
  });
  const isWritten = ({ type = EmbedType.Rich }: APIEmbed) => canEmbed && type === EmbedType.Rich;
  const own = join([
    contentOf([content, ...pollLines(body.poll)], attachments.map(attachmentOf)),
    ...embeds.filter(isWritten).map(readEmbed),
    ...readComponents(body.components),
  ]);
  const previews = embeds.filter((embed) => !isWritten(embed)).map(readEmbed);
  const captions = contentOf([...stickers.map(({ name }) => `Sticker: ${name}`), ...attachments.map(captionOf)]);
  const quotes: Quote[] = [
    ...previews.map((preview): Quote => ({ kind: "preview", ...read(preview) })),
    { kind: "attached", ...read(captions) },
  ];
  return { own: read(own), quotes: quotes.filter(({ text, attachments }) => text || attachments.length > 0) };
}

/** Quotes do not nest, so those of a quoted message become part of its text. */
function flatten({ own, quotes }: { own: PlainContent; quotes: Quote[] }): PlainContent {
  const labelled = (quote: Quote) =>
    contentOf([quote.kind === "forward" ? "Forwarded:" : undefined, quote.text], quote.attachments);
  return join([own, ...quotes.map(labelled)]);
}

function contentOf(lines: (string | null | undefined)[], attachments: AttachmentRef[] = []): PlainContent {
  return { text: lines.filter(Boolean).join("\n"), attachments };
}

/** An embed or a component may show a file that is also attached. */
function join(pieces: PlainContent[]): PlainContent {
  const pathOf = ({ url }: AttachmentRef) => url.replace(/^\w+:\/\/[^/]+|\?.*/g, "");
  const files = pieces.flatMap(({ attachments }) => attachments);
  return contentOf(
    pieces.map(({ text }) => text),
    files.filter((file, index) => files.findIndex((other) => pathOf(other) === pathOf(file)) === index),
  );
}

const withAddress = (label?: string, url?: string) => (label && url ? `${label} (${url})` : (label ?? url));

function readEmbed({ type, provider, author, title, url, description, fields = [], footer, ...rest }: APIEmbed) {
  const lines = [provider?.name, withAddress(author?.name, author?.url), title, url, description];
  const details = fields.map(({ name, value }) => `${name}: ${value}`);
  // A thumbnail is a logo or an avatar, unless the link was to a picture.
  const picture = rest.image ?? (type === EmbedType.Image ? rest.thumbnail : undefined);
  return contentOf([...lines, ...details, footer?.text, rest.timestamp], picture?.url ? [pictureOf(picture)] : []);
}

/** The fields that people see, on any kind of component. */
interface Shown extends Partial<Record<"content" | "label" | "url" | "description" | "placeholder" | "name", string>> {
  media?: APIUnfurledMediaItem;
  file?: APIUnfurledMediaItem;
  size?: number;
}

function readComponents(node: unknown): PlainContent[] {
  if (!node || typeof node !== "object") return [];
  const { media, file, ...rest } = node as Shown;
  const { content, label, url, placeholder, description, name, size } = rest;
  const files = [...(media ? [pictureOf(media)] : []), ...(file ? [fileOf(file, name, size)] : [])];
  const shown = contentOf([content, withAddress(label, url), placeholder, description], files);
  return [shown, ...Object.values(rest).flatMap(readComponents)];
}

function pollLines(poll?: APIPoll): string[] {
  if (!poll) return [];
  const answers = poll.answers.map(({ answer_id, poll_media: { text, emoji } }) => {
    const votes = poll.results?.answer_counts.find(({ id }) => id === answer_id)?.count ?? 0;
    return `- ${text ?? emoji?.name}${poll.results ? ` (${plural(votes, "vote")})` : ""}`;
  });
  return [`Poll: ${poll.question.text}`, ...answers];
}

function captionOf({ filename, description, waveform, duration_secs: seconds = 0 }: APIAttachment) {
  if (waveform) return `Voice message of ${Math.round(seconds)} s. Discord gives no transcript.`;
  return description && `${filename}: ${description}`;
}
