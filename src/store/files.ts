// A channel's files. They are values in the store, so no path can reach the host's disk or another channel.
import { randomUUID } from "node:crypto";
import type { ChannelFiles } from "../domain/tool.js";
import { decodeLarge, type LargeMasks } from "../secrets/large.js";
import { UserError } from "../util/errors.js";
import { clip } from "../util/text.js";
import { deletePieces, digestBytes, PIECE_BYTES, readBytes, type StoredBytes, writePieces } from "./bytes.js";
import {
  addVersions,
  erase,
  type FileEntry,
  isCurrent,
  keyOf,
  retire,
  undo,
  versionOf,
  versionsOf,
  withReplacements,
} from "./file-index.js";
import type { Collection } from "./store.js";

const MAX_PATH_LENGTH = 255;
const EXTENSION = /((\.[^./]*)?(\.gz)?)$/i;
const INDEX = "index";
const LONGEST_WRITE_MS = 60 * 60_000;

type GivenFile = { name: string; bytes: Uint8Array };

export type TextOf = (file: GivenFile, signal?: AbortSignal) => Promise<string | undefined>;

interface FileStoreOptions {
  contents: Collection<StoredBytes>;
  /** One record for the whole channel, so that the quota is checked and taken in one atomic step. */
  index: Collection<FileEntry[]>;
  quotaBytes: number;
  mask: LargeMasks["file"];
  /** Gives the text of a document or a gzipped file too. Without it, only plain text is read. */
  textOf?: TextOf;
  /** Ends the work of `textOf`. */
  signal?: AbortSignal;
  now(): number;
  /** The thread on whose behalf files are written, by its id within the channel. */
  thread?: string;
}

export interface StoredFiles extends ChannelFiles {
  /** Never replaces another file: a second report.csv becomes report-2.csv, unless it is the same. Returns the path. */
  add(name: string, data: Uint8Array): Promise<string>;
  /** As `add`, in one write that keeps all of them or none. */
  addAll(files: GivenFile[]): Promise<string[]>;
  /** Erases the versions that were replaced or deleted before that time, and these files if they are as old. */
  eraseOld(before: number, paths: string[]): Promise<void>;
  /** The paths of the files that came with or from the thread. `isOwn` judges those that have no record of that. */
  listOwn(isOwn: (path: string) => boolean): Promise<string[]>;
  /** Erases every version of those files, but for any from before the thread wrote over them. */
  eraseOwn(isOwn: (path: string) => boolean): Promise<void>;
}

/** Another write took a path after it was chosen. */
class PathTaken extends Error {}

export function channelFiles(options: FileStoreOptions): StoredFiles {
  const {
    contents,
    index,
    quotaBytes,
    mask,
    textOf = ({ bytes }) => decodeLarge(bytes),
    signal,
    now,
    thread,
  } = options;
  const entries = async () => (await index.get(INDEX)) ?? [];
  const list = async () =>
    (await entries()).filter(isCurrent).map(({ path, size, modified }) => ({ path, size, modified }));
  const threads = thread === undefined ? [] : [thread];
  const ownIn = (files: FileEntry[], isOwn: (path: string) => boolean) =>
    withReplacements(files, (file) => file.threads?.some((id) => id === thread) || (!file.key && isOwn(file.path)));

  /** Bytes and the index change in one write, so whatever fails, the list shows exactly what can be read. */
  async function change(edit: (files: FileEntry[]) => FileEntry[], added = new Map<string, Uint8Array>()) {
    const collection = contents.name;
    // A trial run, so that no pieces are written for a file that would be refused.
    if ([...added.values()].some(({ length }) => length > PIECE_BYTES)) edit(await entries());
    const also = [];
    for (const [key, bytes] of added)
      also.push({ collection, key, value: JSON.stringify(await writePieces(contents, key, bytes)) });
    const changed = await index.update(INDEX, (files = []) => edit(files), also);
    for (const key of changed.filter(({ isErased }) => isErased).map(keyOf)) {
      await deletePieces(contents, key, await contents.get(key));
      await index.update(INDEX, (files) => files?.filter((file) => keyOf(file) !== key), [{ collection, key }]);
    }
    return changed;
  }

  /** Erases the pieces that a failed write left behind. Recent ones stay, since their write may be under way. */
  async function eraseStrayPieces(): Promise<void> {
    const stored = await contents.keys();
    const listed = new Set((await entries()).map(keyOf));
    for (const piece of stored) {
      const [, key, began] = piece.match(/^(\/(\d+) [^/]+)\/\d+$/) ?? [];
      if (key && !listed.has(key) && Number(began) < now() - LONGEST_WRITE_MS) await contents.delete(piece);
    }
  }

  const describe = (path: string, size: number, fingerprint: string) => ({
    path: normalisePath(path),
    size,
    modified: now(),
    digest: fingerprint,
    // No path starts with a slash, so this is never the key of a file that is stored under its path.
    key: `/${Math.round(now())} ${randomUUID()}`,
    threads,
  });

  /** Gives each file the first of its name's paths that is free, or that holds the same bytes already. */
  async function choosePaths(files: (GivenFile & { digest: string })[]) {
    const holders = new Map((await entries()).filter(isCurrent).map((file) => [file.path, file]));
    const added = new Map<string, Uint8Array>();
    const chosen: FileEntry[] = [];
    for (const { name, bytes, digest } of files) {
      const isSame = async (file: FileEntry) =>
        file.size === bytes.length &&
        (file.digest ?? digest) === digest &&
        (added.has(keyOf(file)) || (await readBytes(contents, keyOf(file)))?.equals(bytes));
      for (let copy = 1; ; copy++) {
        const file = describe(copy === 1 ? name : name.replace(EXTENSION, `-${copy}$1`), bytes.length, digest);
        const holder = holders.get(file.path);
        if (holder && !(await isSame(holder))) continue;
        if (!holder) {
          holders.set(file.path, file);
          added.set(file.key, bytes);
        }
        chosen.push(holder ?? file);
        break;
      }
    }
    return { chosen, added };
  }

  async function addAll(given: GivenFile[]): Promise<string[]> {
    const masked = [];
    for (const { name, bytes: raw } of given) {
      const bytes = await mask(raw);
      masked.push({ name, bytes, digest: await digestBytes(bytes) });
    }
    for (;;) {
      const { chosen, added } = await choosePaths(masked);
      const paths = chosen.map(({ path }) => path);
      const fresh = [...new Set(chosen)].filter((file) => added.has(keyOf(file)));
      // A file that was here already has now come with this thread too.
      const shared = new Set(chosen.filter((file) => thread && !file.threads?.includes(thread)).map(keyOf));
      if (fresh.length + shared.size === 0) return paths;
      const withThread = (file: FileEntry) =>
        shared.has(keyOf(file)) ? { ...file, threads: [...(file.threads ?? []), ...threads] } : file;
      const edit = (files: FileEntry[]) => {
        const taken = new Set(files.filter(isCurrent).map(({ path }) => path));
        if (fresh.some(({ path }) => taken.has(path))) throw new PathTaken();
        return addVersions(files.map(withThread), fresh, quotaBytes);
      };
      try {
        await change(edit, added);
        return paths;
      } catch (error) {
        if (!(error instanceof PathTaken)) throw error;
      }
    }
  }

  async function read(given: string, { version }: { version?: number } = {}): Promise<Uint8Array> {
    const path = normalisePath(given);
    const files = await entries();
    const versions = versionsOf(files, path);
    const wanted = versions.find((file) => (version === undefined ? isCurrent(file) : versionOf(file) === version));
    const bytes = wanted && (await readBytes(contents, keyOf(wanted)));
    if (bytes) return bytes;
    const kept = versions.length > 0 ? ` These versions of it are kept: ${versions.map(versionOf).join(", ")}.` : "";
    if (version !== undefined && kept) throw new UserError(`${path} has no version ${version}.${kept}`);
    const paths = files
      .filter(isCurrent)
      .map((file) => file.path)
      .join(", ");
    throw new UserError(
      `This channel has no file ${path}.${kept} ${paths ? `It has: ${clip(paths, 500)}` : "It has no files yet."}`,
    );
  }

  return {
    list,
    read,
    async readText(path, which) {
      const text = await textOf({ name: path, bytes: await read(path, which) }, signal).catch((error) => {
        throw error instanceof UserError ? new UserError(`${path} cannot be read. ${error.message}`) : error;
      });
      if (text === undefined) throw new UserError(`${path} is not a text file.`);
      return text;
    },
    async write(given, data) {
      const bytes = await mask(data);
      const file = describe(given, bytes.length, await digestBytes(bytes));
      const { path, size, modified, key } = file;
      const changed = await change((files) => addVersions(files, [file], quotaBytes), new Map([[key, bytes]]));
      const [earlier, added] = versionsOf(changed, path).slice(-2);
      const isKept = earlier && added?.isReplacement && versionOf(earlier) === versionOf(added) - 1;
      return { path, size, modified, ...(isKept && { earlierVersion: versionOf(earlier) }) };
    },
    add: async (name, bytes) => (await addAll([{ name, bytes }]))[0] as string,
    addAll,
    async delete(given) {
      const path = normalisePath(given);
      let deleted: FileEntry | undefined;
      await change((files) => {
        deleted = versionsOf(files, path).find(isCurrent);
        return retire(files, path, now());
      });
      return deleted && versionOf(deleted);
    },
    async eraseOld(before, paths) {
      const isOld = ({ path, modified, retiredAt }: FileEntry) =>
        retiredAt === undefined ? modified < before && paths.includes(path) : retiredAt < before;
      if ((await entries()).some((file) => file.isErased || isOld(file))) await change((files) => erase(files, isOld));
      await eraseStrayPieces();
    },
    listOwn: async (isOwn) => [...new Set(ownIn(await entries(), isOwn).map(({ path }) => path))],
    async eraseOwn(isOwn) {
      await change((files) => undo(files, ownIn(files, isOwn)));
      await eraseStrayPieces();
    },
  };
}

export function normalisePath(given: string): string {
  const spelled = String(given).toWellFormed().normalize().trim().replaceAll("\\", "/");
  const segments = spelled.split("/").filter((segment) => segment && segment !== ".");
  const path = segments.join("/");
  const leaves = /^(\/|~\/|[a-z]:\/|\w+:\/\/)/i.test(spelled) || segments.includes("..");
  if (path && !leaves && path.length <= MAX_PATH_LENGTH && !/\p{Cc}/u.test(path)) return path;
  throw new UserError(
    `${JSON.stringify(clip(spelled, 80))} is not a path in this channel's files. Use a relative one of up to ${MAX_PATH_LENGTH} characters with no "..", such as notes/plan.md.`,
  );
}
