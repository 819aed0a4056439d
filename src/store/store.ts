import { Keyv, type KeyvStoreAdapter } from "keyv";
import type { Channel } from "../domain/identity.js";
import type { Backend, RecordWrite } from "./backend.js";
import { deletePieces, readBytes, type StoredBytes, writePieces } from "./bytes.js";
import { ChannelIds } from "./channel-ids.js";
import { readWhole, splitShared } from "./shared.js";

/** One thread's log and blobs. */
export interface ThreadStore {
  /** Atomic. Returns the log's new length, or undefined when it has seen this key before. */
  append(key: string, line: string): Promise<number | undefined>;
  read(from: number): Promise<string[]>;
  /** Call before doing what cannot be undone, so that its record survives even a power cut. */
  sync(): Promise<void>;
  putBlob(id: string, data: Uint8Array): Promise<void>;
  getBlob(id: string): Promise<Uint8Array>;
  deleteBlob(id: string): Promise<void>;
}

/** Named JSON values that can be listed and dropped together. */
export interface Collection<Value> {
  readonly name: string;
  get(key: string): Promise<Value | undefined>;
  getMany(keys: string[]): Promise<(Value | undefined)[]>;
  set(key: string, value: Value): Promise<void>;
  delete(key: string): Promise<void>;
  /** Sets the key only if it has no value. Of many callers at once, one gets true. */
  claim(key: string, value: Value): Promise<boolean>;
  /** Atomic. `change` may run more than once, and deletes by returning nothing. `also` is part of the same write. */
  update<Next extends Value | undefined>(
    key: string,
    change: (value: Value | undefined) => Next,
    also?: RecordWrite[],
  ): Promise<Next>;
  keys(): Promise<string[]>;
  entries(): Promise<[string, Value][]>;
}

/** Plain reads and writes go through Keyv. It has no listing and no compare-and-set, so those go to the backend. */
export class Store {
  readonly channelIds: ChannelIds;
  readonly #keyv: Keyv;

  constructor(readonly backend: Backend) {
    this.#keyv = new Keyv({
      store: keyvAdapter(backend),
      // Without this, a failing database reads as an empty one.
      throwOnErrors: true,
      useKeyPrefix: false,
      serialize: ({ value }) => JSON.stringify(value),
      deserialize: (json) => ({ value: JSON.parse(json) }),
    });
    this.channelIds = new ChannelIds(this.collection<Channel>("channel-ids"));
  }

  collection<Value>(name: string): Collection<Value> {
    const { backend } = this;
    const pathOf = (key: string) => JSON.stringify([name, key]);
    return {
      name,
      get: (key) => this.#keyv.get<Value>(pathOf(key)),
      getMany: async (keys) => (await backend.getMany(name, keys)).map((json) => json && JSON.parse(json)),
      set: async (key, value) => void (await this.#keyv.set(pathOf(key), value)),
      delete: async (key) => void (await this.#keyv.delete(pathOf(key))),
      claim: (key, value) => backend.swap(name, key, undefined, JSON.stringify(value)),
      async update(key, change, also) {
        for (;;) {
          const before = await backend.get(name, key);
          const value = change(before === undefined ? undefined : JSON.parse(before));
          if (await backend.swap(name, key, before, JSON.stringify(value), also)) return value;
        }
      },
      keys: () => backend.keys(name),
      entries: async () => (await backend.entries(name)).map(([key, json]) => [key, JSON.parse(json)]),
    };
  }

  /** With a lease's token, appends fail once another worker has taken the thread. */
  thread(id: string, now: () => number, token?: string): ThreadStore {
    const blobs = this.collection<StoredBytes>(`blobs/${id}`);
    return {
      append: (key, whole) => {
        const { line, shared } = splitShared(whole);
        return this.backend.append(id, key, line, { now: now(), token, shared });
      },
      read: (from) => this.readLog(id, from),
      sync: () => this.backend.sync(),
      putBlob: async (blob, data) => blobs.set(blob, await writePieces(blobs, blob, data)),
      async deleteBlob(blob) {
        await deletePieces(blobs, blob, await blobs.get(blob));
        await blobs.delete(blob);
      },
      async getBlob(blob) {
        const bytes = await readBytes(blobs, blob);
        if (!bytes) throw new Error(`The stored file ${blob} has been erased.`);
        return bytes;
      },
    };
  }

  readLog(id: string, from = 0): Promise<string[]> {
    return readWhole(this.backend, id, from);
  }

  async eraseThread(id: string): Promise<void> {
    await this.backend.erase(id);
    await Promise.all([this.backend.drop(`blobs/${id}`), this.backend.drop(`receipts/${id}`)]);
  }
}

function keyvAdapter(backend: Backend): KeyvStoreAdapter {
  const split = (path: string): [collection: string, key: string] => JSON.parse(path);
  const adapter: KeyvStoreAdapter = {
    opts: {},
    on: () => adapter,
    get: async <Value>(path: string) => (await backend.get(...split(path))) as Value | undefined,
    set: (path, json) => backend.put(...split(path), json),
    delete: (path) => backend.put(...split(path), undefined).then(() => true),
    clear: () => Promise.reject(new Error("The store is only cleared one collection at a time.")),
  };
  return adapter;
}
