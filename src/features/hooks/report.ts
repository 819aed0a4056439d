// The one shape that every sender's deliveries are turned into, and what a sender must provide.
import type { IncomingHttpHeaders } from "node:http";

/** What one delivery says of one incident. Its text is masked. */
export interface AlertReport {
  /** Names the incident among those of its hook. It is the same when the incident fires again. */
  incident: string;
  /** An `update` may change the top message, and a `note` does not. Neither opens a thread. */
  kind: "firing" | "resolved" | "update" | "note";
  title: string;
  /** A word for the incident's state, where "firing" or "resolved" is not exact, such as "Acknowledged". */
  state?: string;
  summary?: string;
  url?: string;
  /** What the model is told beside the title and summary, if this report starts a run. */
  details?: string;
  /** When it ended, by the sender's clock. */
  endedAt?: number;
  evidence: SenderEvent | AlertGroup;
}

/** For senders that tell of each change once. */
export interface SenderEvent {
  /** The same if it is delivered again. */
  id: string;
  /** What the thread is told, if the incident already has one. */
  news?: string;
  /** By the sender's clock. An event from before the latest one is late. */
  at?: number;
  /** `at` is only the earliest that it can have happened, so it is never taken to be late. */
  isAtEarliest?: boolean;
}

/** For senders that list all of an incident's alerts each time. */
export interface AlertGroup {
  alerts: GroupedAlert[];
  /** Every alert as a row of JSON, when `details` only sums them up. */
  table?: string;
}

export interface GroupedAlert {
  /** An alert that fires again after ending has a new id. */
  id: string;
  /** What sets it apart from the rest of its group. */
  name: string;
  isFiring: boolean;
  startedAt: number;
}

export interface HookRequest {
  headers: IncomingHttpHeaders;
  /** The URL's query string. */
  query: string;
  body: Uint8Array;
}

export interface AlertSender {
  name: string;
  /** What a request needs in order to be accepted. It ends the message of a 401. */
  proof: string;
  verify(request: HookRequest, secret: string, now: number): boolean;
  /** Gives nothing for an event that is ignored. Throws a ZodError if the payload has another shape. */
  read(payload: unknown, request: HookRequest): AlertReport | undefined;
  /** Lines of Markdown that say what to enter in the sender. */
  setup(url: string, variable: string): string[];
}
