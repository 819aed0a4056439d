// If the API rejects a transcript, we repair it and drop its thinking, because the signatures no longer match.

import type { MediaBlock, Message, ReplyBlock, TextBlock, UserBlock } from "../domain/model.js";
import { head, tail } from "../util/text.js";
import { allMediaRemoved, CONDENSED, mediaRemoved, notice, textBlock } from "./wording.js";

const DIGEST_LENGTH = 160_000;

export const isThinking = ({ type }: ReplyBlock) => ["thinking", "redacted_thinking", "reasoning"].includes(type);

export function withoutThinking(messages: Message[]): Message[] {
  return messages.map((message) =>
    message.role === "assistant" ? { ...message, content: message.content.filter((b) => !isThinking(b)) } : message,
  );
}

export function withoutMedia(messages: Message[]): Message[] {
  const replace = (block: TextBlock | MediaBlock) =>
    block.type === "text" ? block : notice(allMediaRemoved(block.type));
  const clean = (block: UserBlock) =>
    block.type === "tool_result" ? { ...block, content: block.content.map(replace) } : replace(block);
  return withoutThinking(messages).map((message) =>
    message.role === "user" ? { ...message, content: message.content.map(clean) } : message,
  );
}

/** Puts a notice in place of the images and PDFs at these positions, and gives their names. */
export function withoutMediaAt(messages: Message[], positions: ReadonlySet<number>, reason: string) {
  const names: string[] = [];
  let position = 0;
  const replace = (block: TextBlock | MediaBlock, before: UserBlock[]) => {
    if (block.type === "text" || !positions.has(position++)) return block;
    names.push(nameOf(block, before));
    return notice(mediaRemoved(block.type, reason));
  };
  const clean = (block: UserBlock, at: number, blocks: UserBlock[]) =>
    block.type === "tool_result"
      ? { ...block, content: block.content.map((part) => replace(part, block.content)) }
      : replace(block, blocks.slice(0, at));
  const changed = withoutThinking(messages).map((message) =>
    message.role === "user" ? { ...message, content: message.content.map(clean) } : message,
  );
  return { messages: changed, names };
}

/** An attachment follows the frame that names it, and a tool's image follows its call's label. */
function nameOf({ type }: MediaBlock, before: UserBlock[]): string {
  const heading = /^<attached_file name="([^"]+)"|^\[(T\d+)\]/;
  const found = before.flatMap((block) => (block.type === "text" ? [heading.exec(block.text)] : [])).findLast(Boolean);
  if (found?.[1]) return found[1];
  return `${type === "image" ? "an image" : "a PDF"}${found ? ` from ${found[2]}` : ""}`;
}

/** Also drops system messages, and any message that is left empty. */
export function withoutCalls(messages: Message[], ids: ReadonlySet<unknown>): Message[] {
  return withoutThinking(messages).flatMap((message): Message[] => {
    if (message.role === "system") return [];
    const kept =
      message.role === "user"
        ? { ...message, content: message.content.filter((b) => b.type !== "tool_result" || !ids.has(b.tool_use_id)) }
        : { ...message, content: message.content.filter((b) => b.type !== "tool_use" || !ids.has(b.id)) };
    return kept.content.length > 0 ? [kept] : [];
  });
}

/**
 * How format 1 shortened a conversation, which its stored threads still need: one message with the opening, as much
 * of the end as fits, and the images and PDFs of the last message. New events use shorten.ts.
 */
export function condensed(messages: Message[]): Message[] {
  const story = messages.flatMap((message, index) => retell(message, index >= messages.length - 2)).join("\n\n");
  const room = Math.min(DIGEST_LENGTH, Math.max(2000, Math.floor(JSON.stringify(messages).length / 2)));
  const kept =
    story.length <= room ? story : `${head(story, room * 0.15)}${CONDENSED.gap}${tail(story, Math.floor(room * 0.85))}`;
  const newest = messages.length > 1 ? mediaIn(messages.slice(-1)) : [];
  const leftOut = mediaIn(messages).length > newest.length ? CONDENSED.mediaLeftOut : "";
  return [
    { role: "user", content: [notice(CONDENSED.explanation + leftOut), textBlock(kept || CONDENSED.empty), ...newest] },
  ];
}

export const mediaIn = (messages: readonly Message[]): MediaBlock[] =>
  messages
    .flatMap((message) => (message.role === "user" ? message.content : []))
    .flatMap((block) => (block.type === "tool_result" ? block.content : block))
    .filter((block) => block.type !== "text");

function retell(message: Message, isRecent: boolean): string[] {
  if (message.role === "system") return [];
  if (message.role === "assistant") return message.content.flatMap(retellOwn);
  return message.content.flatMap((block) => {
    if (block.type === "text") return block.text;
    if (block.type !== "tool_result") return [];
    return block.content.flatMap((part) => (part.type === "text" ? shorten(part.text, isRecent ? 8000 : 600) : []));
  });
}

function retellOwn(block: ReplyBlock): string[] {
  if (block.type === "text") return [CONDENSED.said(block.text)];
  if (block.type === "compaction") return [CONDENSED.summary(block.content)];
  return block.type === "tool_use" ? [CONDENSED.called(block.name, block.input)] : [];
}

// The end is kept too, since it closes the frame that marks the text as data.
const shorten = (text: string, length: number) =>
  text.length <= length ? text : `${head(text, length - 250)} […] ${tail(text, 250)}`;
