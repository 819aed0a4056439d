// Finds the models that `doctor` checks: the default, and each one that the policy file or a channel's settings name.
import pTimeout from "p-timeout";
import type { Config } from "../../config/index.js";
import type { Policy } from "../../domain/policy.js";
import { closeStorage, embeddedStorage, openStorage, type Storage } from "../../runtime/storage.js";
import { hasEmbeddedStore } from "../../runtime/store-checks.js";
import { allStoredSettings } from "../../store/channel.js";
import { terminalStoreDir } from "../chat.js";

const READ_WITHIN_MS = 30_000;
const SETTINGS_WITH_MODELS = ["model", "models", "fallback", "challenger"];

/** Gives each model with the places that name it, such as "config fallback in slack:T1:C1". The default has none. */
export async function modelsInUse(config: Config, policy: Policy, readsStore: boolean): Promise<Map<string, string[]>> {
  const places = new Map<string, string[]>();
  const add = (name: string, value: () => unknown, place: string) => {
    if (!SETTINGS_WITH_MODELS.includes(name)) return;
    for (const model of [value()].flat())
      if (typeof model === "string" && model !== config.model) places.set(model, [...(places.get(model) ?? []), place]);
  };
  for (const { name, change, source } of [policy.defaults, policy.dms, ...policy.channels.values()].flat())
    add(name, () => change(undefined), source);

  const terminal = terminalStoreDir(config);
  const stored = [
    ...(readsStore ? await settingsIn(() => openStorage(config, { exclusive: false })) : []),
    ...(hasEmbeddedStore(terminal) ? await settingsIn(async () => embeddedStorage(terminal, false)) : []),
  ];
  for (const [channel, settings] of stored)
    for (const [name, value] of Object.entries(settings)) add(name, () => value, `config ${name} in ${channel}`);
  return new Map([[config.model, []], ...places]);
}

/** Gives nothing for a store that cannot be read, because the store's own check reports that. */
async function settingsIn(open: () => Promise<Storage>) {
  const reading = open().then((storage) => allStoredSettings(storage.store).finally(() => closeStorage(storage)));
  return pTimeout(reading, { milliseconds: READ_WITHIN_MS }).catch(() => []);
}
