// Finds out which optional features an endpoint supports, by retrying without those that it refuses.
import type { ModelRequest } from "../../domain/model.js";
import type { Logger } from "../../util/logger.js";
import type { Capabilities } from "./capabilities.js";
import type { Endpoint } from "./client.js";
import { type ApiFeature, FeatureChoice, refusedFeature, suspectFeatures } from "./features.js";

const THREADS_REMEMBERED = 2000;

type NegotiationKey = Pick<ModelRequest, "model" | "thread" | "messages">;

/**
 * A refusal may be caused by one thread's history, so at first it is remembered only for that thread. It applies to the
 * whole model once two threads have been refused on their first request, when they had no history.
 */
export class Negotiator {
  readonly #byModel = new Map<string, ApiFeature[]>();
  readonly #byThread = new Map<string, ApiFeature[]>();
  /** For each model and feature, the first thread whose first request had that feature refused. */
  readonly #firstRefusedIn = new Map<string, string | undefined>();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly logger: Logger,
  ) {}

  /** A feature counts as refused only once leaving it out has helped, so one bad request cannot switch it off. */
  async send<Result>(
    subject: NegotiationKey,
    capabilities: Capabilities,
    send: (features: FeatureChoice) => Promise<Result>,
  ): Promise<Result> {
    const { model } = subject;
    const known = [...(this.#byModel.get(model) ?? []), ...(this.#byThread.get(threadKey(subject)) ?? [])];
    known.push(...(this.endpoint.lacks ?? []));
    if (!capabilities.compaction) known.push("compaction");
    const dropped: ApiFeature[] = [];
    for (;;) {
      const features = new FeatureChoice(new Set([...known, ...dropped]));
      try {
        const result = await send(features);
        this.#remember(subject, dropped);
        return result;
      } catch (error) {
        const { fault, refusal, code } = this.endpoint.describe(error, model);
        if (refusal === undefined) throw error;
        const named = refusedFeature(refusal, code, features.used);
        if (fault === "stale_thinking" && named !== "unsignedThinking") {
          // The thinking is stale because we merged changes into the prompt. The repaired request must merge them too.
          this.#remember(subject, dropped);
          throw error;
        }
        // Anthropic names what it refuses. Another server may not.
        const toDrop = named ? [named] : capabilities.guessed ? suspectFeatures(features.used) : [];
        if (toDrop.length === 0) throw error;
        dropped.push(...toDrop);
      }
    }
  }

  #remember(subject: NegotiationKey, features: ApiFeature[]): void {
    if (features.length === 0) return;
    const { model, thread, messages } = subject;
    const key = threadKey(subject);
    this.#byThread.set(key, [...(this.#byThread.get(key) ?? []), ...features]);
    const [oldest] = this.#byThread.keys();
    if (oldest && this.#byThread.size > THREADS_REMEMBERED) this.#byThread.delete(oldest);
    this.logger.info({ model, thread, features }, "The endpoint refuses some optional features, so they are left out");

    if (messages.length > 1) return;
    for (const feature of features) {
      const pair = `${model} ${feature}`;
      if (!this.#firstRefusedIn.has(pair)) this.#firstRefusedIn.set(pair, thread);
      if (this.#firstRefusedIn.get(pair) !== thread)
        this.#byModel.set(model, [...(this.#byModel.get(model) ?? []), feature]);
    }
  }
}

const threadKey = ({ model, thread }: NegotiationKey) => `${model} ${thread}`;
