import type { ThreadLog } from "../../agent/log.js";
import type { ButtonPress, ButtonResponse, Command, CommandRequest } from "../../bot/feature.js";
import { contextOfCommand, storedAuthor } from "../../bot/runs.js";
import { appendEvent } from "../../bot/threads.js";
import { callLabelled, labelIn, threadOf } from "../../commands/command.js";
import { splitWord, unquote } from "../../commands/parse.js";
import { isStepLabel, stepLabel } from "../../domain/labels.js";
import { UserError } from "../../util/errors.js";
import { clip } from "../../util/text.js";

const MAX_REASON = 10_000;

export const dispute: Command = {
  name: "dispute",
  args: "T3|S2 <why>",
  summary: "Objects to a call or a step, and sends me back to what rests on it",
  takesText: true,
  matches: (args) => args === "" || labelIn(splitWord(args)[0]) !== undefined,
  async run(text, request) {
    const [target, reason] = splitWord(text);
    return raiseDispute(
      await threadOf(request, "dispute T3 that was staging"),
      target,
      unquote(reason.replace(/^[-–—:]\s+/, "")),
      request,
    );
  },
};

async function raiseDispute(log: ThreadLog, word: string, reason: string, request: CommandRequest): Promise<undefined> {
  const { services, channel, place } = request;
  const target = labelIn(word);
  if (!target || !reason)
    throw new UserError(`Name a call or a step and say why, as in "dispute ${target ?? "T1"} that was staging".`);
  if (reason.length > MAX_REASON)
    throw new UserError(`A reason can run to ${MAX_REASON} characters. Shorten it, and send the rest as a message.`);
  if (isStepLabel(target)) requireStep(log, target);
  else callLabelled(log.state, target);
  const { verbosity } = await channel.settings();
  const by = storedAuthor(request.author, place.channel);
  const where = place.thread ? services.secrets.maskPlace(place) : (log.state.place ?? place);
  await appendEvent(services, log.id, `dispute:${request.id}`, {
    type: "disputed",
    target,
    by,
    reason: services.secrets.mask(reason),
    place: where,
    verbosity,
    context: contextOfCommand(request, where),
  });
}

export function requireStep({ state: { chain } }: ThreadLog, label: string): void {
  if (chain.step(label)) return;
  const known = chain.steps.map(({ current }) => stepLabel(current.step_number)).join(", ");
  throw new UserError(`There is no ${label}. This thread has ${clip(known, 200) || "no recorded steps"}.`);
}

export const board: Command = {
  name: "board",
  args: "",
  summary: "Shows the reasoning at a glance, and keeps it current",
  async run(_args, request) {
    const log = await threadOf(request, "board");
    const place = request.place.thread ? request.services.secrets.maskPlace(request.place) : log.state.place;
    if (!place) throw new UserError("Nothing has been asked here yet, so there is no board.");
    await appendEvent(request.services, log.id, `board:${request.id}`, { type: "board_asked", place });
    return undefined;
  },
};

export async function disputeByForm({ log, subject, click, request }: ButtonPress): Promise<ButtonResponse> {
  if (click.values)
    return raiseDispute(log, click.values.target?.trim() ?? "", click.values.reason?.trim() ?? "", request);
  const fields = [
    { name: "target", label: "Which call or step?", required: true, initial: subject, hint: "Such as T1 or S2" },
    { name: "reason", label: "What is wrong with it?", required: true },
  ];
  return { form: { id: click.button, title: "Dispute", fields } };
}
