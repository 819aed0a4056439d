// Runs a workflow on a timetable.

import type { Command, CommandRequest, Feature } from "../../bot/feature.js";
import { adapterFor } from "../../bot/platform.js";
import { storedAuthor } from "../../bot/runs.js";
import { inlineCode } from "../../chat/markdown/escape.js";
import { requireRoomForThreads, say, sayMarkdown } from "../../commands/command.js";
import { splitWord, unquote } from "../../commands/parse.js";
import { UserError } from "../../util/errors.js";
import { localTime } from "../../util/time.js";
import { findWorkflow, requireWorkflow, workflowNames } from "../workflows/store.js";
import { allSchedules, scheduleKey } from "../workflows/workflow.js";
import { Scheduler } from "./scheduler.js";

const ONLY_CHANGES =
  /(?:^|,? )(?:(?:--|—)?only[- ](?:(?:if|when|on)[- ])?change[ds]?|(?:--|—)?(?:if|when|on)[- ]change[ds]?)$/i;

const schedule: Command = {
  name: "schedule",
  args: "<name> <when> [if changed]",
  summary: "Repeats a saved run on a timetable",
  adminOnly: true,
  matches: async (args, request) => (await findWorkflow(splitWord(args)[0], request)) !== undefined,
  suggest: async (request) => (await workflowNames(request)).map((name) => `${name} weekdays 9:00`),
  async run(args, request) {
    const { channel, services } = request;
    requireRoomForThreads(request, "schedule");
    const [word, rest] = splitWord(args);
    const { name } = await requireWorkflow(word, request);
    const when = unquote(rest.replace(ONLY_CHANGES, ""));
    const { parseWhen, nextTimes } = await import("./when.js");
    const { cron, timezone } = parseWhen(when, await knownTimezone(request));
    const times = nextTimes({ cron, timezone }, services.now(), 3);
    const [nextAt = 0] = times;
    const onlyChanges = ONLY_CHANGES.test(rest);
    const author = storedAuthor(request.author, channel.channel);
    await allSchedules(services).set(scheduleKey(channel, name), {
      channel: channel.channel,
      workflow: name,
      author,
      when,
      cron,
      timezone,
      onlyChanges,
      nextAt,
    });
    return sayMarkdown(
      `Scheduled ${inlineCode(name)} as ${inlineCode(cron)}${onlyChanges ? ", posting only when its results have changed" : ""}. The next three runs:`,
      ...times.map((at) => `- ${localTime(at, timezone)}`),
    );
  },
};

/** The channel's zone, or else the author's. The built-in default is nobody's choice, so it does not count. */
async function knownTimezone({ channel, services, author }: CommandRequest): Promise<string | undefined> {
  const { timezone } = await channel.storedSettings();
  if (timezone) return timezone;
  return adapterFor(services, channel.channel)
    .timezoneOf?.(channel.channel, author)
    .catch(() => undefined);
}

const unschedule: Command = {
  name: "unschedule",
  args: "<name>",
  summary: "Takes a saved run off its timetable",
  adminOnly: true,
  matches: (args) => !args.includes(" "),
  suggest: workflowNames,
  async run(args, request) {
    const { name } = await requireWorkflow(args, request);
    const key = scheduleKey(request.channel, name);
    if (!(await allSchedules(request.services).get(key))) throw new UserError(`${name} is not scheduled.`);
    await allSchedules(request.services).delete(key);
    return say(`${name} is no longer scheduled. "run ${name}" still works.`);
  },
};

export const schedules: Feature = {
  commands: [schedule, unschedule],
  timers(services, signal) {
    const scheduler = new Scheduler(services, signal);
    return [{ everyMs: 3000, what: "Checking schedules", run: () => scheduler.tick() }];
  },
  async erase(channel, services) {
    const all = allSchedules(services);
    for (const key of await all.keys()) if (key.startsWith(scheduleKey(channel, ""))) await all.delete(key);
  },
};
