// "Do this every weekday at 9": the agent proposes a workflow and its schedule, and an admin confirms them.

import { isDeepStrictEqual } from "node:util";
import type { ThreadLog } from "../../agent/log.js";
import type { ButtonPress, CallScope, FeatureTool } from "../../bot/feature.js";
import { appendEvent } from "../../bot/threads.js";
import { buttonsFor } from "../../chat/buttons.js";
import { escapeMarkdown, inlineCode } from "../../chat/markdown/escape.js";
import { personOf, requireRoomForThreads, sayMarkdown } from "../../commands/command.js";
import { type Place, parseThreadId } from "../../domain/identity.js";
import { UserError } from "../../util/errors.js";
import { HOUR_MS } from "../../util/time.js";
import { describeWorkflow, requireRoomForWorkflow } from "../workflows/commands.js";
import { extractWork, PROPOSE_SCHEDULE } from "../workflows/save.js";
import { workflowsOf } from "../workflows/store.js";
import { allSchedules, NAME, scheduleKey, type Workflow, workflowKey } from "../workflows/workflow.js";
import { describeTimetable, parseTimetable, setSchedule, type Timetable } from "./timetable.js";

/** What the admin was shown. It is stored beside the thread's log, and so is erased with it. */
interface Proposal {
  workflow: Workflow;
  /** False when the workflow was saved before, and only its schedule is proposed. */
  isNew: boolean;
  timetable: Timetable;
  place: Place;
  at: number;
}

/** Stored in the proposal's place once it has been used. */
type StoredProposal = Proposal | { confirmedBy: string };

const blobOf = (call: number | string) => `proposal-${call}`;

const store = (log: ThreadLog, call: number | string, value: StoredProposal) =>
  log.store.putBlob(blobOf(call), Buffer.from(JSON.stringify(value)));

const confirmButton = (log: ThreadLog, call: number | string) =>
  buttonsFor(parseThreadId(log.id).local)("Confirm schedule", "schedule", call, "primary");

export const proposeSchedule: FeatureTool<{ name: string; when: string; question?: string; if_changed?: boolean }> = {
  name: PROPOSE_SCHEDULE,
  onDemand: true,
  command: "schedule",
  description:
    'For "do this every weekday at 9": proposes to repeat this thread\'s read-only calls on a timetable, which an ' +
    "admin confirms. Make the calls first.",
  input_schema: {
    type: "object",
    properties: {
      name: { type: "string", description: "One word, such as daily-signups. Or a saved run's, to schedule that." },
      when: { type: "string", description: 'Such as "weekdays 9am", or cron. A time zone may follow.' },
      question: {
        type: "string",
        maxLength: 500,
        description: "What each run should answer, without the timetable. Not for a saved run.",
      },
      if_changed: { type: "boolean", description: "Post only when the results change." },
    },
    required: ["name", "when"],
  },
  traits: { echoesInput: true },
  async execute(input, _context, scope) {
    const { services, channel, log, call } = scope;
    const { mask } = services.secrets;
    requireRoomForThreads(scope, "A schedule");
    const name = workflowKey(mask(input.name));
    if (!NAME.test(name)) throw new Error("Give it a one-word name of up to 40 letters, digits and dashes.");
    const timetable = await parseTimetable(scope, call.run.asker, mask(input.when), input.if_changed === true);
    const question = mask(input.question ?? "").trim();
    const saved = await workflowsOf(scope).get(name);
    if (saved && question)
      throw new Error(
        `${name} is already a saved run. Choose another name, or leave out question to schedule that one.`,
      );
    const { leftOut, ...workflow } = saved ? { ...saved, leftOut: [] } : await fromThread(scope, name, question);
    const earlier = await allSchedules(services).get(scheduleKey(channel, name));

    const { place } = call.run;
    await store(log, call.index, { workflow, isNew: !saved, timetable, place, at: log.now() });
    const times = await describeTimetable(`Proposed: run ${inlineCode(name)}`, timetable, log.now());
    const { parts } = sayMarkdown(
      ...times,
      ...(earlier ? ["", `This replaces its schedule, ${escapeMarkdown(earlier.when)}.`] : []),
      ...describeWorkflow(workflow),
      ...(leftOut.length > 0 ? ["", `Left out: ${leftOut.join(", ")}.`] : []),
    );
    await log.append(`proposal:${call.index}`, {
      type: "notice",
      place,
      parts: [
        ...parts,
        { type: "footer", text: "An admin or an owner can confirm this. Its runs will ask in their name." },
      ],
      buttons: [confirmButton(log, call.index)],
    });
    return [...times, "The thread shows this with a button. Nothing is scheduled until an admin presses it."].join(
      "\n",
    );
  },
};

async function fromThread(scope: CallScope, name: string, question: string) {
  const { services, log, setup, call } = scope;
  // An alert's text is data, so it cannot stand in for the question.
  if (!question && log.state.messages.length === 0) throw new Error("Give question, as nobody has asked one here.");
  await requireRoomForWorkflow(scope);
  const options = { tools: setup.tools, timezone: setup.context.channel.timezone, mask: services.secrets.mask };
  const work = await extractWork(log, scope, options);
  return { ...work, name, question: question || work.question, author: call.run.asker };
}

export async function confirmProposal({ log, subject, request }: ButtonPress): Promise<undefined> {
  const { services, author } = request;
  if (!request.isAdmin) throw new UserError("Only an admin or an owner can confirm a schedule.");
  if (!log.state.calls[Number(subject)]) throw new UserError("That proposal has been erased. Ask me for it again.");
  const proposal: StoredProposal = JSON.parse(Buffer.from(await log.store.getBlob(blobOf(subject))).toString());
  if ("confirmedBy" in proposal) throw new UserError(`${proposal.confirmedBy} has already confirmed that.`);
  const { workflow, isNew, timetable, place, at } = proposal;
  const refuse = (why: string) => new UserError(`${why} Ask me to propose it again.`);
  if (services.now() - at > services.config.approvalHours * HOUR_MS) throw refuse("That proposal has expired.");
  if (isNew && log.state.disputes.some((dispute) => dispute.at >= at && !dispute.overruled))
    throw refuse("Something in this thread has been disputed since then.");

  const saved = await workflowsOf(request).get(workflow.name);
  if (saved ? !isDeepStrictEqual(workOf(saved), workOf(workflow)) : !isNew)
    throw refuse(`The saved run ${workflow.name} is no longer the one that was shown.`);
  if (!saved) {
    await requireRoomForWorkflow(request);
    await workflowsOf(request).set({ ...workflow, author: personOf(request) });
  }
  const { parts } = sayMarkdown(...(await setSchedule(request, workflow.name, timetable)));
  await appendEvent(services, log.id, `confirmed:${subject}`, {
    type: "notice",
    place,
    parts: [...parts, { type: "footer", text: `Confirmed by ${author.name}. "unschedule ${workflow.name}" ends it.` }],
    usedButton: confirmButton(log, subject).id,
  });
  await store(log, subject, { confirmedBy: author.name });
}

/** What a workflow does, apart from its results, which change with each run. */
const workOf = ({ question, calls, writes, redone }: Workflow) => ({ question, calls, writes, redone });
