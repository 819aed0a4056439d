import { isChosenApprover } from "../bot/access.js";
import type { ButtonPress, Command } from "../bot/feature.js";
import { threadForQuestion } from "../bot/idle-dms.js";
import { checkQuestionLength, startRun } from "../bot/runs.js";
import { appendEvent, startThread } from "../bot/threads.js";
import { UserError } from "../util/errors.js";
import { clip } from "../util/text.js";
import { personOf, say } from "./command.js";

export const ask: Command = {
  name: "ask",
  args: "<question>",
  summary: "Starts a thread from a slash command",
  topic: "ask",
  example: "ask why is checkout slow?",
  takesText: true,
  takesFile: true,
  // A mention that begins with "ask" is already a question.
  matches: () => false,
  async run(text, { id, author, attachments, quotes, channel, place, thread, services }) {
    if (!text && attachments.length === 0)
      throw new UserError('Give the question too, as in "ask why is checkout slow?".');
    checkQuestionLength(services, text);
    if (thread && place.thread) {
      const target = await threadForQuestion(services, thread, { id, place, inThread: true });
      await appendEvent(services, target, `asked:${id}`, {
        type: "notice",
        place,
        parts: [{ type: "text", text: services.secrets.mask(`${author.name} asked: ${text}`) }],
      });
      await startRun(services, target, {
        kind: "command",
        id,
        author,
        text,
        place,
        attachments,
        quotes,
        inThread: true,
      });
      return undefined;
    }
    const opening = `${author.name} asked: ${clip(services.secrets.mask(text), 1500)}`;
    const started = await startThread(services, channel, id, services.secrets.mask(text), [
      { type: "text", text: opening },
    ]);
    await startRun(services, started.id, { kind: "command", id, author, text, place: started.place, attachments });
    return undefined;
  },
};

export const newConversation: Command = {
  name: "new",
  args: "",
  summary: "Starts a fresh conversation in a DM",
  topic: "ask",
  async run(_args, { channel, services }) {
    if (!channel.channel.isDirect)
      return say("In a channel, each thread is its own conversation. Mention me outside a thread to start one.");
    await channel.startConversation(services.now().toString(36));
    return say("Fresh conversation. I no longer see what came before.");
  },
};

export async function pressResume({ log, subject, request }: ButtonPress): Promise<undefined> {
  const { run } = log.state;
  if (run?.status !== "halted" || run.halt?.id !== Number(subject))
    throw new UserError("The thread has moved on since then.");
  const { services, channel, author } = request;
  if (run.halt.cause === "budget" && !(await isChosenApprover(services, channel, author, run)))
    throw new UserError(
      'Only an approver can go past a budget, and being an owner is not enough. "config approvers" shows who they are.',
    );
  await appendEvent(services, log.id, `resume:${subject}`, {
    type: "resumed",
    halt: run.halt.id,
    by: personOf(request),
  });
}
