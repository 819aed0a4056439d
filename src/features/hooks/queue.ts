// Works through each incident's deliveries, in order and in one process at a time.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Services } from "../../bot/services.js";
import { messageOf } from "../../util/errors.js";
import { oneLine } from "../../util/text.js";
import { HOUR_MS } from "../../util/time.js";
import { changeBy, NEW_INCIDENT } from "./incident.js";
import { showChange } from "./show.js";
import {
  allHooks,
  allQueues,
  type DeliveryQueue,
  dequeue,
  type Hook,
  hookKey,
  incidentsOf,
  isHookOf,
  type QueuedDelivery,
  reportsOf,
} from "./store.js";

const RENEW_EVERY_MS = 3000;
/** If a claim has not been renewed for this long, its process has died, and another may take the queue. */
const RETAKE_AFTER_MS = 15_000;
const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 10 * 60_000;

/** The tokens of the claims that this process is working under. */
const ownClaims = new Set<string>();

function isFree({ coordinator, adapters, now }: Services, { hook, claim, failure }: DeliveryQueue): boolean {
  if (!adapters.has(hook.channel.platform) || (failure && failure.retryAt > now())) return false;
  if (!claim) return true;
  // An embedded store has one process, so any other claim there was left by a crash.
  return !ownClaims.has(claim.token) && (!coordinator.isShared || now() - claim.renewedAt >= RETAKE_AFTER_MS);
}

/** Takes up the queues that a crash or a failure has left. */
export async function resumeQueues(services: Services, signal: AbortSignal): Promise<void> {
  for (const [key, queue] of await allQueues(services).entries())
    if (isFree(services, queue)) void workOnQueue(services, key, signal);
}

/** Does nothing if the queue is claimed, since its holder goes on until it is empty. Never rejects. */
export async function workOnQueue(services: Services, key: string, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return;
  const claim = new QueueClaim(services, key, signal);
  try {
    let queue = await claim.take();
    while (queue?.waiting[0] && claim.isOn(queue)) {
      signal.throwIfAborted();
      const [hook, delivery] = [queue.hook, queue.waiting[0]];
      await handle(services, hook, delivery, claim);
      queue = await dequeue(services, services.channelData(hook.channel), key, delivery);
    }
  } catch (error) {
    // If the store cannot take this either, the claim lapses and the queue is tried again all the same.
    await claim.giveUp(error).catch(() => {});
  } finally {
    claim.end();
  }
}

/** Safe to repeat: the thread and its events are keyed by the delivery, and the incident is stored last. */
async function handle(services: Services, hook: Hook, delivery: QueuedDelivery, claim: QueueClaim): Promise<void> {
  const channel = services.channelData(hook.channel);
  const [report, before = NEW_INCIDENT, current] = await Promise.all([
    reportsOf(channel).get(delivery.id),
    incidentsOf(channel).get(claim.key),
    allHooks(services).get(hookKey(hook.name)),
  ]);
  // The hook may have been removed, or its channel purged, while this delivery was being received.
  if (!report || !isHookOf(channel, current)) return;
  const incident = await showChange({ services, channel, hook, delivery, report, claim }, changeBy(report, before));
  // A storm of repeats need not be written down each time.
  if (isDeepStrictEqual(incident, before) && delivery.receivedAt - before.heardAt < HOUR_MS) return;
  await claim.check();
  await incidentsOf(channel).set(claim.key, { ...incident, heardAt: delivery.receivedAt });
}

class QueueClaim {
  readonly #token = randomUUID();
  #renewal?: NodeJS.Timeout;

  constructor(
    private readonly services: Services,
    readonly key: string,
    readonly signal: AbortSignal,
  ) {}

  /** Gives the queue, whoever holds it. */
  async take(): Promise<DeliveryQueue | undefined> {
    const { services, key } = this;
    const queues = allQueues(services);
    const found = await queues.get(key);
    if (!found || !isFree(services, found)) return found;
    ownClaims.add(this.#token);
    this.#renewal = setInterval(() => this.#change(() => this.#renewed()).catch(() => {}), RENEW_EVERY_MS).unref();
    return queues.update(key, (queue) => (queue && isFree(services, queue) ? { ...queue, ...this.#renewed() } : queue));
  }

  isOn(queue: DeliveryQueue | undefined): boolean {
    return queue?.claim?.token === this.#token;
  }

  /** Throws if the bot is stopping, or if the queue has been erased or taken over. */
  async check(): Promise<void> {
    this.signal.throwIfAborted();
    if (!this.isOn(await allQueues(this.services).get(this.key))) throw new Error("The claim has been lost.");
  }

  /** Frees the queue, to be tried again after a wait that doubles with each failure. */
  async giveUp(error: unknown): Promise<void> {
    const { logger, secrets, now } = this.services;
    if (this.signal.aborted) return this.#change(() => ({ claim: undefined }));
    const reason = oneLine(secrets.mask(messageOf(error)), 300);
    logger.warn({ incident: this.key }, `An alert could not be shown, and will be tried again: ${reason}`);
    await this.#change(({ failure: { tries = 0 } = {} }) => {
      const retryAt = now() + Math.min(FIRST_RETRY_MS * 2 ** tries, LONGEST_RETRY_MS);
      return { claim: undefined, failure: { reason, tries: tries + 1, retryAt } };
    });
  }

  end(): void {
    clearInterval(this.#renewal);
    ownClaims.delete(this.#token);
  }

  #renewed(): Pick<DeliveryQueue, "claim"> {
    return { claim: { token: this.#token, renewedAt: this.services.now() } };
  }

  async #change(change: (queue: DeliveryQueue) => Partial<DeliveryQueue>): Promise<void> {
    await allQueues(this.services).update(this.key, (queue) =>
      queue && this.isOn(queue) ? { ...queue, ...change(queue) } : queue,
    );
  }
}
