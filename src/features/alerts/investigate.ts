import type { RunOrigin } from "../../bot/runs.js";
import { startRun } from "../../bot/runs.js";
import type { Services } from "../../bot/services.js";
import type { ChannelData } from "../../store/channel.js";
import { plural } from "../../util/text.js";
import { HOUR_MS } from "../../util/time.js";

// Starts an alert's run, within the channel's hourly cap.

/** The runs that alerts have started in the last hour. */
const recentRuns = (channel: ChannelData) => channel.collection<{ id: string; at: number }[]>("alert-runs");

/** Safe to repeat. Past the cap, the run waits behind a button. */
export async function investigate(
  services: Services,
  channel: ChannelData,
  thread: string,
  alert: Omit<RunOrigin, "kind" | "heldBecause">,
): Promise<void> {
  const { id } = alert;
  const now = services.now();
  const cap = services.config.alertRunsPerHour;
  const runs = await recentRuns(channel).update("recent", (earlier = []) => {
    const recent = earlier.filter(({ at }) => at > now - HOUR_MS);
    return recent.length >= cap || recent.some((run) => run.id === id) ? recent : [...recent, { id, at: now }];
  });
  const heldBecause = runs.some((run) => run.id === id)
    ? undefined
    : `Alerts may start ${plural(cap, "run")} an hour in this channel (THINKTHREAD_ALERT_RUNS_PER_HOUR), so I have not looked into this one.`;
  await startRun(services, thread, { ...alert, kind: "alert", heldBecause });
}

export const eraseRecentRuns = (channel: ChannelData) => channel.drop("alert-runs");

export async function forgetOldRuns(channel: ChannelData, before: number): Promise<void> {
  const runs = await recentRuns(channel).get("recent");
  if (runs?.every(({ at }) => at < before)) await eraseRecentRuns(channel);
}
