import type { Projection, ThreadScope, ThreadTimer } from "../../bot/feature.js";
import { FEATURES } from "../features.js";

// The work that features do for one thread, beside its loop and its delivery.

const PROJECTIONS = FEATURES.flatMap(({ projections = [] }) => projections);
const TIMERS = FEATURES.flatMap(({ threadTimers = [] }) => threadTimers);

export class FeatureJobs {
  readonly #applied = new Map<Projection, string>();
  readonly #dueAt = new Map<ThreadTimer, number | undefined>();

  constructor(
    private readonly scope: ThreadScope,
    private readonly signal: AbortSignal,
    private readonly retry: <Result>(use: () => Promise<Result>) => Promise<Result>,
  ) {}

  /** By name. Each is a job of its own, so that one which waits for a tool or a platform holds up no other. */
  get jobs(): Record<string, () => Promise<void>> {
    const jobs = [
      ...PROJECTIONS.map((projection) => () => this.#project(projection)),
      ...TIMERS.map((timer) => () => this.#runTimer(timer)),
    ];
    return Object.fromEntries(jobs.map((job, index) => [`feature ${index}`, job]));
  }

  /** When the next timer is due. Infinity if none is. */
  get dueAt(): number {
    return Math.min(...[...this.#dueAt.values()].flatMap((at) => at ?? []));
  }

  async #project(projection: Projection): Promise<void> {
    const version = projection.version(this.scope.log.state);
    if (version === undefined || version === this.#applied.get(projection)) return;
    await this.retry(() => projection.update(this.scope));
    this.#applied.set(projection, version);
  }

  async #runTimer(timer: ThreadTimer): Promise<void> {
    this.#dueAt.delete(timer);
    this.#dueAt.set(timer, await this.retry(() => timer(this.scope, this.signal)));
  }
}
