// Works out which images and PDFs a refusal is about, so that the others can stay.
import { mediaIn } from "../../agent/repair.js";
import type { MediaBlock, Message } from "../../domain/model.js";
import type { MediaRefusal } from "../faults.js";
import { suspectMedia } from "../media.js";

type SentMedia = { content?: ArrayLike<unknown> }[];

/** In a request with more images than this, the API applies a lower size limit to each. */
const FULL_SIZE_IMAGES = 20;
const FULL_SIZE_PIXELS = 8000;
const POSITION = /messages[.[](\d+)\]?\.content[.[](\d+)\]?(?:\.(?:tool_result\.)?content[.[](\d+))?/g;
const TOO_MANY =
  /too (many|much) (images|media)|(maximum|at most|up to|more than|limit)\D{0,20}\d+ images?|number of images/i;
const IMAGE_LIMIT = /> ?(\d+)|(?:maximum|max|at most|up to|more than|limit)\D{0,20}(\d+)/i;

/** `messages` are the request's, and `sent` is the body's, to which the endpoint's positions refer. */
export function refusedMedia(refusal: MediaRefusal, messages: readonly Message[], sent: SentMedia): MediaBlock[] {
  const sources = sourcesIn(sent);
  const media = mediaIn(messages).filter(({ source }) => sources.includes(source));
  const images = media.filter(({ type }) => type === "image");
  const room = roomForImages(refusal, images.length);
  if (room < images.length) return images.slice(0, images.length - room);

  const { words, details } = refusal;
  const named = sourcesIn(
    [...`${Object(details).paths} ${words}`.matchAll(POSITION)].map((path) => blockAt(path, sent)),
  );
  if (named.length > 0) return media.filter(({ source }) => named.includes(source));
  return suspectMedia(words, media, messages);
}

/** How many images may stay. It is all of them unless the refusal is about their number. */
function roomForImages({ words, details }: MediaRefusal, count: number): number {
  const isSizeForMany =
    Object(details).max_side_length_pixels < FULL_SIZE_PIXELS || /many.image requests?/i.test(words);
  if (isSizeForMany) return Math.min(count, FULL_SIZE_IMAGES);
  if (!TOO_MANY.test(words)) return count;
  const [, over, stated] = IMAGE_LIMIT.exec(words) ?? [];
  // A PDF's pages count toward the same limit.
  const pages = Number(/(\d+) document pages/.exec(words)?.[1] ?? 0);
  const room = Number(over ?? stated) - pages;
  if (room < 0) return count;
  return room < count ? room : Math.floor(count / 2);
}

function blockAt([, message, block, inner]: RegExpMatchArray, sent: SentMedia): unknown {
  const outer = sent[Number(message)]?.content?.[Number(block)];
  return inner === undefined ? outer : Object(outer).content?.[Number(inner)];
}

/** Blocks are told apart by their `source`, because a block that carries a cache breakpoint is a copy. */
function sourcesIn(blocks: unknown[]): unknown[] {
  return blocks.flatMap((block) => {
    const { source, content } = Object(block);
    return source ?? (Array.isArray(content) ? sourcesIn(content) : []);
  });
}
