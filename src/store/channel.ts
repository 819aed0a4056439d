// All that one channel owns. Every collection's name ends in the channel's key, which is what keeps channels apart.

import { type Channel, channelKey, type Place, parentOf, parseThreadId, threadId } from "../domain/identity.js";
import type { LayeredSettings, Policy, SettingRules, StoredSettings } from "../domain/policy.js";
import { inheritedValues, layerSettings } from "../domain/policy.js";
import type { Settings } from "../domain/settings.js";
import type { ChannelStore } from "../domain/tool.js";
import type { LargeMasks } from "../secrets/large.js";
import { channelFiles, type StoredFiles, type TextOf } from "./files.js";
import type { Collection, Store } from "./store.js";

interface ChannelOptions {
  store: Store;
  rules: SettingRules;
  policy(): Policy;
  quotaBytes: number;
  mask: LargeMasks["file"];
  textOf?: TextOf;
  now(): number;
}

/** Is given the settings in force with and without what chat has set for this one. */
export type KeepsSetting = (name: string, before: Settings, after: Settings) => boolean;

const CORE_KINDS = ["files", "file-index", "tool-data", "routes"];
const CURRENT = "current";
const FIRST = "first";

/** What `config` has set in every channel, by the channel's key. */
export async function allStoredSettings(store: Store): Promise<[string, Partial<Settings>][]> {
  const read = async (name: string): Promise<[string, Partial<Settings>]> => [
    name.slice("settings/".length),
    (await store.collection<Partial<Settings>>(name).get(CURRENT)) ?? {},
  ];
  return Promise.all((await store.backend.collections("settings/")).map(read));
}

export class ChannelData {
  readonly key: string;

  constructor(
    readonly channel: Channel,
    private readonly options: ChannelOptions,
  ) {
    this.key = channelKey(channel);
  }

  now(): number {
    return this.options.now();
  }

  /** The settings in force. */
  async settings(): Promise<Settings> {
    return (await this.layeredSettings()).settings;
  }

  /** The settings in force, and where each comes from. */
  async layeredSettings(): Promise<LayeredSettings> {
    const [layer, stored] = await Promise.all([this.#layering(), this.storedSettings()]);
    return layer(stored);
  }

  /** Only what has been set in chat. */
  async storedSettings(): Promise<Partial<Settings>> {
    return (await this.collection<Partial<Settings>>("settings").get(CURRENT)) ?? {};
  }

  /**
   * Atomic. `own` holds nothing from the policy file, so that a later change of the file still reaches this channel. A
   * field that `change` sets to undefined goes back to what it inherits. `check` is given the settings in force before
   * and after, and throws to refuse the change.
   */
  async changeSettings(
    change: (own: Settings, inherited: Settings, stored: StoredSettings) => StoredSettings,
    check?: (before: Settings, after: Settings) => void,
  ): Promise<void> {
    const layer = await this.#layering();
    await this.collection<Partial<Settings>>("settings").update(CURRENT, (stored = {}) => {
      const { settings, inherited } = layer(stored);
      const changed = { ...stored, ...change({ ...this.options.rules.builtIn, ...stored }, inherited, stored) };
      check?.(settings, layer(changed).settings);
      return changed;
    });
  }

  /** Gives a function that lays stored settings over what this channel inherits. */
  async #layering(): Promise<(stored: Partial<Settings>) => LayeredSettings> {
    const { rules, policy } = this.options;
    const parent = parentOf(this.channel);
    const ofParent = parent && (await new ChannelData(parent, this.options).storedSettings());
    return (stored) => layerSettings(rules, inheritedValues(rules, policy(), this.channel, ofParent), stored);
  }

  get files(): StoredFiles {
    return this.filesFor(undefined);
  }

  /** What is written through these is recorded as that thread's, and is erased with it. */
  filesFor(thread: string | undefined, signal?: AbortSignal): StoredFiles {
    return channelFiles({
      ...this.options,
      signal,
      thread: thread && parseThreadId(thread).local,
      contents: this.collection("files"),
      index: this.collection("file-index"),
    });
  }

  get toolStore(): ChannelStore {
    const { get, set, delete: remove, keys } = this.collection<unknown>("tool-data");
    return { get: <Value>(key: string) => get(key) as Promise<Value | undefined>, set, delete: remove, keys };
  }

  /**
   * The thread that a place belongs to. A DM is one conversation until someone says `new`. Some platforms nest replies
   * under each question in a DM, and a message there belongs to the conversation that the question was part of.
   */
  async threadAt({ thread }: Place): Promise<string | undefined> {
    if (!this.channel.isDirect) return thread && threadId(this.channel, thread);
    const routes = this.collection<string>("routes");
    const isNested = thread !== undefined && thread !== this.channel.id;
    const known = isNested ? await routes.get(thread) : undefined;
    const local = known ?? (await routes.get(CURRENT)) ?? FIRST;
    if (isNested && !known) await routes.set(thread, local);
    return threadId(this.channel, local);
  }

  /** In a DM, the ids of the latest platform threads in which replies are nested. */
  async recentNestedThreads(): Promise<string[]> {
    const threads = await this.collection<string>("routes").keys();
    return threads
      .filter((thread) => thread !== CURRENT)
      .sort()
      .slice(-5);
  }

  /** In a DM, sends all later messages to the conversation with this id. */
  startConversation(local: string): Promise<void> {
    return this.collection<string>("routes").set(CURRENT, local);
  }

  /** As `startConversation`, unless another than `old` has started meanwhile. Replies at `place` go to the new one. */
  async replaceConversation(old: string, local: string, { thread }: Place): Promise<void> {
    const routes = this.collection<string>("routes");
    await routes.update(CURRENT, (current = FIRST) => (current === old ? local : current));
    if (thread !== undefined && thread !== this.channel.id) await routes.set(thread, local);
  }

  /** A feature that keeps a collection here drops it in its `erase`. */
  collection<Value>(kind: string): Collection<Value> {
    return this.options.store.collection(`${kind}/${this.key}`);
  }

  drop(kind: string): Promise<void> {
    return this.options.store.backend.drop(`${kind}/${this.key}`);
  }

  /** Erases all but the threads, the features' collections, and the settings that `keeps` picks. */
  async erase(keeps: KeepsSetting = () => false): Promise<void> {
    const layer = await this.#layering();
    await this.collection<StoredSettings>("settings").update(CURRENT, (stored = {}) => {
      const { settings } = layer(stored);
      const without = (name: string) => layer({ ...stored, [name]: undefined }).settings;
      const kept = Object.entries(stored).filter(([name]) => keeps(name, settings, without(name)));
      const byOwner = stored.byOwner?.filter((name) => kept.some(([key]) => key === name));
      return kept.length > 0 ? { ...Object.fromEntries(kept), byOwner } : undefined;
    });
    await Promise.all(CORE_KINDS.map((kind) => this.drop(kind)));
  }
}
