// Reports each of a thread's events once, to the log and the monitors, whichever process works on the thread.

import type { ThreadLog } from "../../agent/log.js";
import type { Entry } from "../../domain/events.js";
import type { Logger } from "../../util/logger.js";
import { featureCounter } from "./feature-counts.js";
import type { Monitor, Observation } from "./observations.js";
import { RunTracker } from "./run-tracker.js";

/** Kept with a thread's receipts: how many of its events have been reported. */
export const OBSERVED_KEY = "observed";
export interface Observed {
  observed: number;
}

/** Only a worker logs these, and it has then reported all that came before. So most runs never store `Observed`. */
const BY_A_WORKER = new Set<Entry["type"]>([
  "gathered",
  "briefed",
  "replied",
  "abandoned",
  "searched",
  "fell_back",
  "approval_asked",
  "call_finished",
  "inner_call_finished",
  "challenge_began",
  "challenge_replied",
  "challenge_failed",
]);

/** Create it before the log is read. An approval, a dispute or a stop is often logged while no worker has the thread. */
export class Observer {
  /** What waits for `begin`, each with the log's length at its event. */
  #backlog?: [length: number, Observation][] = [];
  #isUnsaved = false;

  constructor(
    private readonly log: ThreadLog,
    private readonly logger: Logger,
    private readonly monitor?: Monitor,
  ) {
    const runs = new RunTracker(log);
    const countFeatures = monitor && featureCounter(log.state);
    log.onEntry = (entry) => {
      for (const observation of [...runs.follow(entry), ...(countFeatures?.(entry) ?? [])]) {
        if (this.#backlog) this.#backlog.push([log.length, observation]);
        else this.#report(observation);
      }
      if (!BY_A_WORKER.has(entry.type)) return;
      this.#backlog &&= [];
      this.#isUnsaved = false;
    };
  }

  /** Reports nothing more until `begin`. What is read as a worker lets go of the thread is the next one's to report. */
  hold(): void {
    this.#backlog ??= [];
  }

  /** Call once the log has been read, or when the worker keeps the thread after all. */
  begin({ observed }: Observed = { observed: 0 }): void {
    for (const [length, observation] of this.#backlog ?? []) if (length > observed) this.#report(observation);
    this.#backlog = undefined;
  }

  /** What to store before the thread rests, if the next worker could not tell from the log what has been reported. */
  get unsaved(): Observed | undefined {
    return this.#isUnsaved ? { observed: this.log.length } : undefined;
  }

  #report(observation: Observation): void {
    this.#isUnsaved = true;
    this.monitor?.(observation);
    const thread = this.log.id;
    if (observation.kind === "call" && !observation.caller) {
      const { label, status, from, to, approval } = observation;
      this.logger.debug({ thread, call: label, status, ms: to - from - (approval?.ms ?? 0) }, "Call finished.");
    } else if (observation.kind === "run" && !observation.part.isChallenge) {
      const { status, total } = observation;
      const usd = Number(total.usd.toFixed(4));
      this.logger.info({ thread, status, steps: total.turns, ms: total.ms, usd }, "Run ended.");
    }
  }
}
