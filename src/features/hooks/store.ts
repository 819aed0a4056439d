// What hooks keep in the store: the hooks, each incident's queue of deliveries, and the incidents.
import type { Services } from "../../bot/services.js";
import { type Channel, channelKey } from "../../domain/identity.js";
import type { ChannelData } from "../../store/channel.js";
import { digest } from "../../util/digest.js";
import { DAY_MS } from "../../util/time.js";
import type { Incident } from "./incident.js";
import type { AlertReport } from "./report.js";
import type { SenderKind } from "./senders/index.js";

const REMEMBER_INCIDENTS_MS = 90 * DAY_MS;

export interface Hook {
  name: string;
  kind: SenderKind;
  channel: Channel;
}

export interface QueuedDelivery {
  id: string;
  receivedAt: number;
}

/** The deliveries of one incident that have been accepted and not yet shown. It is deleted once it is empty. */
export interface DeliveryQueue {
  hook: Hook;
  /** Oldest first. */
  waiting: QueuedDelivery[];
  /** Set while a process works on it. */
  claim?: { token: string; renewedAt: number };
  failure?: { reason: string; tries: number; retryAt: number };
}

/** `my-app` and `my_app` would share a variable, so they are one hook. */
export const hookKey = (name: string) => name.toUpperCase().replaceAll("-", "_");

export const secretVariable = (name: string) => `THINKTHREAD_HOOK_${hookKey(name)}_SECRET`;

export const secretOf = ({ config }: Services, name: string) => config.env[secretVariable(name)]?.trim();

/** Those of all channels are together, because a URL names no channel. */
export const allHooks = ({ store }: Services) => store.collection<Hook>("hooks");

/** Those of all channels are together, so that one read finds all unfinished work. */
export const allQueues = ({ store }: Services) => store.collection<DeliveryQueue>("hook-queues");

/** By a delivery's id. */
export const reportsOf = (channel: ChannelData) => channel.collection<AlertReport>("hook-reports");

/** By the key of the incident's queue. */
export const incidentsOf = (channel: ChannelData) => channel.collection<Incident>("hook-incidents");

export const isHookOf = (channel: ChannelData, hook: Hook | undefined): hook is Hook =>
  hook !== undefined && channelKey(hook.channel) === channel.key;

export async function hooksOf(services: Services, channel: ChannelData): Promise<Hook[]> {
  const hooks = (await allHooks(services).entries()).map(([, hook]) => hook);
  return hooks.filter((hook) => isHookOf(channel, hook)).sort((one, other) => one.name.localeCompare(other.name));
}

export const queuesOf = async (services: Services, channel: ChannelData) =>
  (await allQueues(services).entries()).filter(([, { hook }]) => isHookOf(channel, hook));

/** Resolves, with the key of its queue, once the report would survive a power cut. */
export async function enqueue(services: Services, hook: Hook, report: AlertReport): Promise<string> {
  const channel = services.channelData(hook.channel);
  const key = digest(JSON.stringify([channel.key, hook.name, hook.kind, report.incident]));
  const json = JSON.stringify(report);
  const delivery = { id: digest(key + json), receivedAt: services.now() };
  await allQueues(services).update(
    key,
    (queue = { hook, waiting: [] }) =>
      queue.waiting.some(({ id }) => id === delivery.id) ? queue : { ...queue, waiting: [...queue.waiting, delivery] },
    [{ collection: reportsOf(channel).name, key: delivery.id, value: json }],
  );
  await services.store.backend.sync();
  return key;
}

/** Erases a delivery with its report, and gives what is left of its queue. */
export const dequeue = (services: Services, channel: ChannelData, key: string, { id }: QueuedDelivery) =>
  allQueues(services).update(
    key,
    (queue) => {
      const waiting = queue?.waiting.filter((delivery) => delivery.id !== id) ?? [];
      return queue && waiting.length > 0 ? { ...queue, waiting, failure: undefined } : undefined;
    },
    [{ collection: reportsOf(channel).name, key: id }],
  );

/** Erases the waiting deliveries that match, and gives their number. */
export async function eraseDeliveries(
  services: Services,
  channel: ChannelData,
  matches: (delivery: QueuedDelivery, hook: Hook) => boolean,
): Promise<number> {
  let count = 0;
  for (const [key, { hook, waiting }] of await queuesOf(services, channel)) {
    for (const delivery of waiting.filter((each) => matches(each, hook))) {
      await dequeue(services, channel, key, delivery);
      count++;
    }
  }
  return count;
}

export async function eraseHooks(channel: ChannelData, services: Services): Promise<void> {
  for (const { name } of await hooksOf(services, channel)) await allHooks(services).delete(hookKey(name));
  await eraseDeliveries(services, channel, () => true);
  await channel.drop("hook-incidents");
}

export async function forgetOldIncidents({ store, now }: Services): Promise<void> {
  const isOld = (incident?: Incident) => incident !== undefined && incident.heardAt < now() - REMEMBER_INCIDENTS_MS;
  for (const name of await store.backend.collections("hook-incidents/")) {
    const incidents = store.collection<Incident>(name);
    for (const [key, incident] of await incidents.entries())
      if (isOld(incident)) await incidents.update(key, (current) => (isOld(current) ? undefined : current));
  }
}
