import type { ToolContext } from "thinkthread";
export const pathSchema = {
  type: "string",
  minLength: 1,
  description: "A relative path in this channel's files, such as notes/plan.md.",
};

export const fileName = (path: string) => path.trim().split(/[\\/]/).findLast(Boolean) ?? path;

/** Whether it starts as a PNG, JPEG, GIF or WebP does. Names are often wrong. */
export const isImage = (data: Uint8Array) => /^(\x89PNG|\xFF\xD8\xFF|GIF8[79]a|RIFF.{4}WEBP)/s.test(opening(data));

export const isPdf = (data: Uint8Array) => opening(data).startsWith("%PDF-");

/** Whether it is a zip, as Office documents are, or gzipped. */
export const isPacked = (data: Uint8Array) =>
  ["PK\x03\x04", "\x1F\x8B"].some((start) => opening(data).startsWith(start));

const opening = (data: Uint8Array) => String.fromCharCode(...data.subarray(0, 12));

/** A channel's files hold no secrets. The model must know when a file therefore differs from what it wrote. */
export async function noteOnMasking(files: ToolContext["files"], path: string, written: string): Promise<string> {
  if (Buffer.from(written).equals(await files.read(path))) return "";
  return " What looked like a secret was saved as [masked]. Say so, or use a placeholder in its place.";
}

/** Says what became of the text that a write replaced or a deletion removed. */
export const noteOnEarlier = (version: number | undefined) =>
  version === undefined
    ? " There was no room to keep what it held before."
    : ` What it held before is kept as version ${version}, which read_file can read.`;
