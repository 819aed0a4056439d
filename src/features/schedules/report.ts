// Makes a scheduled report seen from the channel, and its failure by the schedule's author.

import { replayStatus } from "../../agent/fold/replay.js";
import { awaitsApproval, type Run } from "../../agent/run.js";
import type { ThreadState } from "../../agent/state.js";
import type { Projection } from "../../bot/feature.js";
import { rewriteTopPost } from "../../bot/threads.js";
import { cleanAndMask } from "../../chat/view/context.js";
import { replayHeading } from "../../chat/view/index.js";
import type { Part } from "../../domain/content.js";
import { withoutCitations } from "../../domain/labels.js";
import { withoutTerminalCodes } from "../../util/terminal-codes.js";
import { clip, oneLine } from "../../util/text.js";
import { allSchedules, scheduleKey } from "../workflows/workflow.js";

const PREVIEW = { lines: 3, length: 400 };
/** A part of a table or of a block of code would not render. */
const TABLE_OR_CODE = /^\s*(?:\||```|~~~)/;

/** The thread's first run, if a schedule started it. A fork's copy of one does not count. */
function reportIn({ runs: [run] }: ThreadState) {
  const { name = "", scheduled, isAsSaved } = run?.replay ?? {};
  return run && scheduled && isAsSaved ? { run, name, ...scheduled } : undefined;
}

/** Changes whenever the report's status does. */
function version(state: ThreadState): string | undefined {
  const run = reportIn(state)?.run;
  return run && `${run.status} ${run.halt?.id} ${run.calls.some(awaitsApproval)}`;
}

export const topMessage: Projection = {
  version,
  async update({ services, channel, log }) {
    const report = reportIn(log.state);
    // A terminal shows the report itself, right under its heading.
    if (!report || channel.channel.platform === "terminal") return;
    const { run, name, heading } = report;
    const mask = (text: string) => cleanAndMask(text, withoutTerminalCodes, services.secrets.mask).toWellFormed();
    const answer = log.state.timeline.items.find((item) => item.kind === "answer" && item.run === run);
    const preview = answer?.kind === "answer" ? firstLines(mask(answer.text)) : "";
    const status = statusOf(run, name);
    // A run that works shows only the heading, so it needs an edit only if it has paused before.
    const hasPaused = run.halt !== undefined || run.calls.some(({ approval }) => approval);
    if (run.status === "active" && !hasPaused) return;
    await rewriteTopPost(services, log.id, { ...run.place, channel: channel.channel }, [
      { type: "text", text: heading },
      ...status,
      ...(preview ? [{ type: "markdown", text: preview } as const] : []),
    ]);
  },
};

function statusOf(run: Run, name: string): Part[] {
  const line = (text: string): Part[] => [{ type: "text", text }];
  switch (run.status) {
    case "answered":
      return replayHeading(run);
    case "halted":
      return line(`${run.halt?.cause === "budget" ? `⏸ ${name}: paused` : `❌ ${name}: failed`}. ${whyFailed(run)}`);
    case "stopped":
      return line(`⏹ ${name}: stopped by ${run.stoppedBy?.name}.`);
    case "active":
      return run.calls.some(awaitsApproval) ? line(`⏸ ${name}: waiting for approval.`) : [];
  }
}

function firstLines(markdown: string): string {
  const lines = markdown.split("\n").filter((line) => line.trim());
  const end = lines.findIndex((line) => TABLE_OR_CODE.test(line));
  const shown = lines.slice(0, end < 0 ? PREVIEW.lines : Math.min(end, PREVIEW.lines));
  const text = withoutCitations(shown.join("\n").replace(/^#+ /gm, ""));
  return clip(shown.length < lines.length && text ? `${text} …` : text, PREVIEW.length);
}

/** Nothing for a report that is complete. */
function whyFailed(run: Run): string | undefined {
  if (run.status === "halted") return oneLine(run.halt?.text ?? "", 300);
  const [first] = replayStatus(run).missing;
  if (first?.outcome?.status === "ok") return `${first.label} ${first.name} read a call that failed.`;
  return first && `${first.label} ${first.name}: ${oneLine(first.outcome?.text ?? "", 300)}`;
}

/** Records how the report ended, and pings the schedule's author if this is the first failure in a row. */
export const failureNotice: Projection = {
  version,
  async update({ services, channel, log }) {
    const report = reportIn(log.state);
    if (report?.run.status !== "answered" && report?.run.status !== "halted") return;
    const { run, name, slot } = report;
    const reason = whyFailed(run);
    const schedule = await allSchedules(services).update(scheduleKey(channel, name), (stored) => {
      // This runs again whenever someone writes in an old report's thread.
      if (!stored || slot < (stored.lastReport?.slot ?? 0)) return stored;
      const failingSince = reason === undefined ? undefined : (stored.lastReport?.failingSince ?? slot);
      return { ...stored, lastReport: { slot, thread: log.id, failingSince } };
    });
    if (schedule?.lastReport?.failingSince !== slot) return;
    await log.append("report failed", {
      type: "notice",
      place: run.place,
      parts: [
        { type: "text", text: `⚠️ Your schedule ${name} did not give a full report. ${reason}` },
        { type: "footer", text: "You will not be notified again until it has worked once." },
      ],
      pings: [schedule.author.id],
    });
  },
};
