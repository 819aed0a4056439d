// Finds the questions and alerts that were sent while the bot was not listening, in the channels and threads that it knows.

import pLimit from "p-limit";
import { type Cursor, cursorsOf } from "../../bot/channels.js";
import { callPlatform } from "../../bot/platform.js";
import type { Services } from "../../bot/services.js";
import { openLog } from "../../bot/threads.js";
import { type Adapter, ChatError, type IncomingMessage, isUnaddressed } from "../../chat/adapter.js";
import { stopIn } from "../../commands/stop.js";
import { channelKey, type Place, parseThreadId, threadId } from "../../domain/identity.js";
import type { Collection } from "../../store/store.js";
import { messageOf } from "../../util/errors.js";
import { DAY_MS } from "../../util/time.js";
import { type Deletions, openQuestionOf } from "../deletions.js";
import { type Intake, saysNotStored } from "./index.js";

/** Covers the time that a dead socket goes unnoticed, and the difference between two clocks. */
const MARGIN_MS = 3 * 60_000;
/** Each thread costs a request, and Slack allows 50 a minute. */
const RECENT_THREADS = { days: 14, most: 300 };
const AT_ONCE = 4;

export class CatchUp {
  /** By platform, the time up to which nothing can have been missed. */
  readonly #heardUntil: Collection<number>;
  /** The places that this pass has read. */
  readonly #visited = new Set<string>();
  #pass = Promise.resolve();
  #pendingPasses = 0;
  #hasFailed = false;

  constructor(
    private readonly services: Services,
    private readonly adapter: Adapter,
    private readonly intake: Intake,
    private readonly deletions: Deletions,
    private readonly signal: AbortSignal,
  ) {
    this.#heardUntil = services.store.collection("heard");
  }

  /** `onUrgentDone` is called once the threads with work under way have been read, where a stop may be waiting. */
  run(onUrgentDone = () => {}): Promise<void> {
    this.deletions.connected(this.adapter.platform);
    this.#pendingPasses++;
    this.#pass = this.#pass.then(async () => {
      const { platform } = this.adapter;
      this.#hasFailed = false;
      this.#visited.clear();
      await this.#readAll(onUrgentDone).catch((error) => this.#fail({ platform }, error));
      onUrgentDone();
      this.#pendingPasses--;
    });
    return this.#pass;
  }

  /** Call regularly. The stored time advances only when no catch-up is pending, so a crash during one repeats it. */
  async tick(): Promise<void> {
    if (this.#pendingPasses > 0 || !this.adapter.isListening()) return;
    if (this.#hasFailed) await this.run();
    else await this.#heardUntil.set(this.adapter.platform, this.services.now());
  }

  async #readAll(onUrgentDone: () => void): Promise<void> {
    const { services, adapter } = this;
    if (!adapter.missed) return;
    const { backend } = services.store;
    const now = services.now();
    const cursors = new Map(await cursorsOf(services, adapter.platform).entries());
    const heard = (await this.#heardUntil.get(adapter.platform)) ?? 0;
    // Messages from before the bot was first used in a channel are never read.
    const since = ({ first, latest }: Cursor) => Math.max(now - DAY_MS, first, Math.min(heard - MARGIN_MS, latest));
    const read = (cursor: Cursor, thread?: string) => () =>
      this.#read({ channel: cursor.channel, thread }, since(cursor));
    const inThreads = (ids: string[]) =>
      ids.map(parseThreadId).flatMap(({ channel, local }) => {
        const cursor = cursors.get(channel);
        return cursor && !cursor.channel.isDirect ? read(cursor, local) : [];
      });

    // Those that are about to work go ahead of those that wait, as many may for a reminder.
    const busy = [...new Set([...(await backend.due(now)), ...(await backend.due(Number.MAX_SAFE_INTEGER))])];
    const byRecency = [...cursors.values()].sort((one, other) => other.latest - one.latest);
    const isBusyDm = ({ channel }: Cursor) =>
      channel.isDirect && busy.some((id) => id.startsWith(`${channelKey(channel)}/`));
    await inTurns([...inThreads(busy), ...byRecency.filter(isBusyDm).map((cursor) => read(cursor))]);
    onUrgentDone();
    // A worker checks before it acts. This is for runs that wait, and for workers that know of no lost connection.
    const ours = busy.filter((id) => parseThreadId(id).platform === adapter.platform);
    await inTurns(ours.map((id) => () => this.#checkForDeletion(id)));
    const recent = await backend.threads({ since: now - RECENT_THREADS.days * DAY_MS, limit: RECENT_THREADS.most });
    await inTurns(byRecency.map((cursor) => () => this.intake.unaddressed.noteListening(cursor.channel)));
    await inTurns([
      ...byRecency.filter((cursor) => !isBusyDm(cursor)).map((cursor) => read(cursor)),
      ...inThreads(recent.filter((id) => !busy.includes(id))),
    ]);
    for (const cursor of byRecency.filter(({ channel }) => channel.isDirect)) {
      const nested = await services.channelData(cursor.channel).recentNestedThreads();
      await inTurns(nested.map((thread) => read(cursor, thread)));
    }
  }

  async #checkForDeletion(thread: string): Promise<void> {
    if (this.signal.aborted) return;
    await this.deletions.isDeleted(openQuestionOf((await openLog(this.services, thread)).state));
  }

  async #read(place: Place, since: number): Promise<void> {
    try {
      const missed = await this.#missed(place, since);
      for (const message of missed) {
        // Replies under a missed mention are read before its run can start, because one of them may be "stop".
        const hasThread = !place.thread && message.place.thread === message.id;
        // A storm of alerts would otherwise cost a request for each.
        const mayHaveReplies = !message.isBot || Boolean(message.replies);
        const inThread = hasThread && mayHaveReplies ? await this.#missed(message.place, message.at) : [];
        const under = inThread.filter(({ id }) => id !== message.id);
        const unanswered: IncomingMessage[] = [];
        for (const each of [message, ...under])
          if (isUnaddressed(each) || (await this.#isUnanswered(each))) unanswered.push(each);
        for (const each of unanswered) {
          this.signal.throwIfAborted();
          this.deletions.seen(each);
          await this.#handOver(each, place.thread ? missed : under);
        }
      }
    } catch (error) {
      this.#fail({ channel: channelKey(place.channel) }, error);
    }
  }

  #handOver(message: IncomingMessage, inItsThread: IncomingMessage[]): Promise<void> {
    if (!isUnaddressed(message)) return this.intake.message(message);
    const later = inItsThread.slice(inItsThread.indexOf(message) + 1);
    const followedBy = later.flatMap(({ author, isBot }) => (isBot ? [] : author));
    return this.intake.unaddressed.missed({ ...message, followedBy }, () => this.#isUnanswered(message));
  }

  /** A store that was restored from a backup has forgotten what it handled since, so the chat is asked too. */
  async #isUnanswered(message: IncomingMessage): Promise<boolean> {
    const { services, adapter, intake, signal } = this;
    if (await intake.seen.has(message)) return false;
    // A stop does no harm twice, and the restored run that it was said to may still be going.
    if (!adapter.repliesTo || stopIn(message, services.now())) return true;
    const read = async () => (await adapter.repliesTo?.(message)) ?? [];
    const replies = await callPlatform(services, "read", message.place, read, { signal, priority: "progress" }).catch(
      (error) => (isUnreadable(error) ? [] : Promise.reject(error)),
    );
    if (replies.every(saysNotStored)) return true;
    await intake.seen.once(message, async () => {});
    return false;
  }

  async #missed(place: Place, since: number): Promise<IncomingMessage[]> {
    const { services, adapter, signal } = this;
    const id = threadId(place.channel, place.thread ?? "");
    if (signal.aborted || this.#visited.has(id)) return [];
    this.#visited.add(id);
    const missed = async () => (await adapter.missed?.(place, since, this.intake.unaddressed.wants)) ?? [];
    return callPlatform(services, "read", place, missed, { signal, priority: "progress" }).catch((error) => {
      // A channel that the bot has been removed from will never be readable, so it does not count as a failure.
      if (!isUnreadable(error)) throw error;
      services.logger.debug({ channel: channelKey(place.channel) }, `Catching up failed: ${error.message}`);
      return [];
    });
  }

  #fail(fields: Record<string, string>, error: unknown): void {
    this.#hasFailed = true;
    if (!this.signal.aborted) this.services.logger.warn(fields, `Catching up failed: ${messageOf(error)}`);
  }
}

const isUnreadable = (error: unknown): error is ChatError =>
  error instanceof ChatError && (error.fault === "refused" || error.fault === "gone");

const inTurns = (jobs: (() => Promise<unknown>)[]) => pLimit(AT_ONCE).map(jobs, (job) => job());
