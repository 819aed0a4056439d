// Fires each slot (a time at which a schedule is due) once. A process claims the slot with one atomic update, and
// everything it does afterwards is safe to repeat.

import { withoutResult } from "../../agent/fold/replay.js";
import type { Call } from "../../agent/run.js";
import { isBlocked, servesChannel } from "../../bot/access.js";
import { toolsIn } from "../../bot/channels.js";
import { openingMessage, type RunOrigin, startRun } from "../../bot/runs.js";
import type { Services } from "../../bot/services.js";
import { openLog, startThread } from "../../bot/threads.js";
import { ChatError } from "../../chat/adapter.js";
import type { ChannelData } from "../../store/channel.js";
import { messageOf, UserError } from "../../util/errors.js";
import { oneLine } from "../../util/text.js";
import { localTime } from "../../util/time.js";
import { digestOfResults, planReplay, runSavedCalls } from "../workflows/replay.js";
import { workflowsOf } from "../workflows/store.js";
import { allSchedules, type Schedule, scheduleKey } from "../workflows/workflow.js";

/** If a claim has not been renewed for this long, its process has died or failed, and the slot can be claimed again. */
const RETAKE_AFTER_MS = 60_000;
const RENEW_AFTER_MS = 15_000;

/** After the platform refuses a post, slots are skipped for this long, doubled for each refusal in a row. */
const REFUSAL_PAUSE = { firstMs: 4 * 60_000, longestMs: 55 * 60_000 };

type Firing = NonNullable<Schedule["firing"]>;

export class Scheduler {
  readonly #firing = new Set<string>();

  constructor(
    private readonly services: Services,
    private readonly signal: AbortSignal,
  ) {}

  async tick(): Promise<void> {
    const { adapters, logger, now } = this.services;
    for (const [key, schedule] of await allSchedules(this.services).entries()) {
      if (this.#firing.has(key)) {
        if (schedule.firing && now() - schedule.firing.since >= RENEW_AFTER_MS)
          await this.#whileFiring(key, schedule.firing.slot, (firing) => ({ firing: { ...firing, since: now() } }));
        continue;
      }
      if (!isDue(schedule, now()) || !adapters.has(schedule.channel.platform)) continue;
      this.#firing.add(key);
      // Not awaited, so that one slow tool does not make every other schedule late.
      this.#takeAndFire(key)
        .catch((error) =>
          logger.warn(
            { schedule: key },
            `A scheduled run failed to start, and will be tried again: ${messageOf(error)}`,
          ),
        )
        .finally(() => this.#firing.delete(key));
    }
  }

  async #takeAndFire(key: string): Promise<void> {
    const { nextTimes } = await import("./when.js");
    const schedules = allSchedules(this.services);
    const now = this.services.now();
    let isOurs = false;
    const taken = await schedules.update(key, (schedule) => {
      isOurs = schedule !== undefined && isDue(schedule, now);
      if (!schedule || !isOurs) return schedule;
      return { ...schedule, firing: { slot: schedule.firing?.slot ?? schedule.nextAt, since: now } };
    });
    if (!isOurs || !taken?.firing) return;
    const { slot } = taken.firing;
    const ending = await this.#fire(taken, slot).catch((error) => this.#recordUnposted(key, taken, slot, error));
    if (ending === "interrupted") return;
    const pause = Math.min(REFUSAL_PAUSE.firstMs * 2 ** (taken.unposted?.refusals ?? 0), REFUSAL_PAUSE.longestMs);
    // Counting from now means that all the slots missed during downtime cause one run. If this slot had already fired
    // before the downtime, we count from the slot, so that the catch-up run still happens.
    const after = { done: Math.max(now, slot), repeat: slot, refused: now + pause }[ending];
    const [nextAt = Number.MAX_SAFE_INTEGER] = nextTimes(taken, after, 1);
    await this.#whileFiring(key, slot, () => ({ nextAt, firing: undefined }));
  }

  /** Gives the slot up if the platform has refused it. Any other error is thrown again, and so the slot is retried. */
  async #recordUnposted(key: string, { unposted }: Schedule, slot: number, error: unknown): Promise<"refused"> {
    const { logger, secrets } = this.services;
    const cause = error instanceof UserError ? error.cause : undefined;
    if (!cause) throw error;
    const isRefused = cause instanceof ChatError && (cause.fault === "refused" || cause.fault === "gone");
    const reason = oneLine(secrets.mask(messageOf(cause)), 300);
    const refusals = (unposted?.refusals ?? 0) + (isRefused ? 1 : 0);
    await this.#whileFiring(key, slot, () => ({ unposted: { slot, reason, refusals } }));
    if (!isRefused) throw error;
    logger.warn({ schedule: key }, `A scheduled report could not be posted, and is skipped: ${reason}`);
    return "refused";
  }

  /** Updates the schedule only if it is still firing this slot, since it may have been replaced or removed. */
  async #whileFiring(
    key: string,
    slot: number,
    change: (firing: Firing, schedule: Schedule) => Partial<Schedule>,
  ): Promise<void> {
    await allSchedules(this.services).update(key, (schedule) =>
      schedule?.firing?.slot === slot ? { ...schedule, ...change(schedule.firing, schedule) } : schedule,
    );
  }

  async #fire(
    { channel, workflow: name, author, timezone, onlyChanges, reportThread }: Schedule,
    slot: number,
  ): Promise<"done" | "repeat" | "interrupted"> {
    const { services, signal } = this;
    const data = services.channelData(channel);
    const [workflow, { tools }] = await Promise.all([
      workflowsOf({ services, channel: data }).get(name),
      toolsIn(services, data),
    ]);
    if (!workflow || !servesChannel(services, data.channel)) return "done";
    // Roles that were stored with the schedule may have changed since, so they count only if the lookup fails.
    const isAuthorBlocked =
      (await isBlocked(services, data.channel, { ...author, roles: undefined })) ??
      (author.roles && (await isBlocked(services, data.channel, author)));
    if (isAuthorBlocked === undefined) throw new Error(`The roles or groups of ${author.name} could not be looked up.`);
    if (isAuthorBlocked) return "done";

    const key = scheduleKey(data, name);
    const replay = planReplay(workflow, { tools, now: services.now(), timezone });
    const origin: RunOrigin = {
      kind: "schedule",
      id: `schedule-${name}-${slot}`,
      author,
      text: workflow.question,
      place: { channel },
      at: slot,
      replay,
    };
    const message = await openingMessage(services, origin);
    // The saved calls are made first, to find out whether anything has changed.
    const preview =
      onlyChanges && workflow.calls.length > 0 ? await runSavedCalls(services, data, message, signal) : undefined;
    const calls = preview?.run.calls ?? [];
    if (signal.aborted) return "interrupted";
    if (preview && digestOfCalls(calls) === (await this.#reported(data, name, reportThread))) {
      // All is as last reported. If that was a success, any failure since has passed with nothing new to post.
      if (withoutResult(calls).length === 0)
        await this.#whileFiring(key, slot, (_, { lastReport }) => ({
          lastReport: lastReport && { ...lastReport, failingSince: undefined },
        }));
      return "done";
    }
    // Those calls can take minutes, in which the schedule may have been removed or its channel purged.
    if (!(await allSchedules(services).get(key))) return "done";

    const due = localTime(slot, timezone);
    const isLate = message.lateSince !== undefined;
    const heading = `⏰ ${name}, scheduled for ${due}${isLate ? " (late)" : ""}: ${oneLine(workflow.question, 300)}`;
    const { id, place } = await startThread(services, data, origin.id, `${name} ${due}`, [
      { type: "text", text: heading },
    ]);
    for (const [blob, bytes] of preview?.blobs ?? [])
      await services.store.thread(id, services.now).putBlob(blob, bytes);
    // A call that was denied for lack of an approver is made again, now that it has a thread to ask in.
    const finished = calls.filter(({ outcome }) => outcome?.status !== "denied");
    const started = { ...origin, place, replay: { ...replay, scheduled: { slot, heading } } };
    // The slot's time is passed only if the run was already late before the calls, so slow calls do not mark it late.
    const isNew = await startRun(services, id, { ...started, at: message.lateSince }, finished);
    await this.#whileFiring(key, slot, () => ({ unposted: undefined, reportThread: preview && id }));
    return isNew ? "done" : "repeat";
  }

  /** The digest of the results last reported. A report counts while it is being written, but not once it has failed. */
  async #reported(data: ChannelData, name: string, thread: string | undefined): Promise<string | undefined> {
    const run = thread ? (await openLog(this.services, thread)).state.activeRun : undefined;
    if (run?.replay?.name === name) return digestOfCalls(run.calls.filter(({ isSaved }) => isSaved));
    return (await workflowsOf({ services: this.services, channel: data }).get(name))?.seen;
  }
}

const digestOfCalls = (calls: Call[]) => digestOfResults(calls.map(({ outcome }) => outcome));

const isDue = ({ nextAt, firing }: Schedule, now: number) =>
  firing ? now - firing.since >= RETAKE_AFTER_MS : nextAt <= now;
