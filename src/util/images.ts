import { imageSize } from "image-size";
import { formatBytes } from "./text.js";

const FORMATS = [
  { mediaType: "image/png", start: /^\x89PNG/ },
  { mediaType: "image/jpeg", start: /^\xFF\xD8\xFF/ },
  { mediaType: "image/gif", start: /^GIF8[79]a/ },
  { mediaType: "image/webp", start: /^RIFF.{4}WEBP/s },
];
/** Claude takes 10 MB as base64. */
const MAX_BYTES = 7.5e6;
const MAX_PIXELS = 8000;

interface Inspection {
  /** By its bytes: names and declared types are often wrong, and Claude refuses a mismatch. */
  mediaType?: string;
  block?: { type: "image"; source: { type: "base64"; media_type: string; data: string } };
  problem?: string;
}

/** An image as a block for the model, or the reason that Claude would refuse it. */
export function inspectImage(data: Uint8Array): Inspection {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  const mediaType = FORMATS.find(({ start }) => start.test(bytes.toString("latin1", 0, 12)))?.mediaType;
  if (!mediaType) return { problem: "it is not a PNG, JPEG, GIF or WebP image" };
  if (bytes.length > MAX_BYTES)
    return { mediaType, problem: `it is over the ${formatBytes(MAX_BYTES)} that a model takes for an image` };
  if (longestSide(bytes) > MAX_PIXELS) return { mediaType, problem: `it is over ${MAX_PIXELS} pixels on a side` };
  return {
    mediaType,
    block: { type: "image", source: { type: "base64", media_type: mediaType, data: bytes.toString("base64") } },
  };
}

function longestSide(bytes: Uint8Array): number {
  try {
    const { width, height } = imageSize(bytes);
    return Math.max(width, height);
  } catch {
    // We send an image whose header we cannot read. If Claude refuses it, the loop goes on without it.
    return 0;
  }
}
