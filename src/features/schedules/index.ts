// Runs a workflow on a timetable.

import type { Command, Feature } from "../../bot/feature.js";
import { escapeMarkdown, inlineCode } from "../../chat/markdown/escape.js";
import { requireRoomForThreads, say, sayMarkdown } from "../../commands/command.js";
import { splitWord, unquote } from "../../commands/parse.js";
import { UserError } from "../../util/errors.js";
import { findWorkflow, requireWorkflow, workflowNames } from "../workflows/store.js";
import { allSchedules, scheduleKey, scheduleProblem } from "../workflows/workflow.js";
import { listSchedules } from "./list.js";
import { confirmProposal, proposeSchedule } from "./proposal.js";
import { failureNotice, topMessage } from "./report.js";
import { Scheduler } from "./scheduler.js";
import { parseTimetable, setSchedule } from "./timetable.js";

const ONLY_CHANGES =
  /(?:^|,? )(?:(?:--|—)?only[- ](?:(?:if|when|on)[- ])?change[ds]?|(?:--|—)?(?:if|when|on)[- ]change[ds]?)$/i;

const schedule: Command = {
  name: "schedule",
  args: "<name> <when> [if changed]",
  summary: "Repeats a saved run on a timetable",
  topic: "repeat",
  example: "schedule signups weekdays 9am Europe/Berlin",
  adminOnly: true,
  matches: async (args, request) => (await findWorkflow(splitWord(args)[0], request)) !== undefined,
  suggest: async (request) => (await workflowNames(request)).map((name) => `${name} weekdays 9:00`),
  async run(args, request) {
    requireRoomForThreads(request, "schedule");
    const [word, rest] = splitWord(args);
    const { name } = await requireWorkflow(word, request);
    const when = unquote(rest.replace(ONLY_CHANGES, ""));
    const timetable = await parseTimetable(request, request.author, when, ONLY_CHANGES.test(rest));
    return sayMarkdown(...(await setSchedule(request, name, timetable)));
  },
};

const unschedule: Command = {
  name: "unschedule",
  args: "<name>",
  summary: "Takes a saved run off its timetable",
  topic: "repeat",
  example: "unschedule signups",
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
  commands: [schedule, unschedule, listSchedules],
  tools: [proposeSchedule],
  buttons: { schedule: confirmProposal },
  projections: [topMessage, failureNotice],
  async status({ services, channel }) {
    const ours = (await allSchedules(services).entries()).filter(([key]) => key.startsWith(scheduleKey(channel, "")));
    const lines = ours.map(async ([, schedule]) => {
      const problem = await scheduleProblem(services, schedule);
      return problem ? `- **Schedule** ${inlineCode(schedule.workflow)}: ${escapeMarkdown(problem)}` : [];
    });
    return (await Promise.all(lines)).flat();
  },
  timers(services, signal) {
    const scheduler = new Scheduler(services, signal);
    return [{ everyMs: 3000, what: "Checking schedules", run: () => scheduler.tick() }];
  },
  async erase(channel, services) {
    const all = allSchedules(services);
    for (const key of await all.keys()) if (key.startsWith(scheduleKey(channel, ""))) await all.delete(key);
  },
};
