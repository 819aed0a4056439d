// Makes a safe path in the channel's files out of a name that someone else chose.
import { tail } from "../../util/text.js";

const LONGEST = 200;

/** What macOS and Windows add to a folder, and nobody meant to send. */
export const isSystemFile = (entryName: string) =>
  /(^|[\\/])(__MACOSX[\\/]|\._[^\\/]*$|(\.DS_Store|Thumbs\.db|desktop\.ini)$)/.test(entryName);

export const attachmentPath = (name: string) =>
  tail(name.normalize(), LONGEST)
    .replace(/[\\/:\p{Cc}]|^\.+$/gu, "_")
    .trim() || "file";

/** An entry keeps its folders, but for any that lead out of the archive. */
export const entryPath = (name: string) =>
  tail(name.normalize(), LONGEST)
    .split(/[\\/]/)
    .filter((segment) => !/^(\.*|~|[a-z]:)$/i.test(segment.trim()))
    .map(attachmentPath)
    .join("/") || "file";
