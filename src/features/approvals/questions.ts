// What the buttons under a tool's question do.

import { awaitsAnswer } from "../../agent/run.js";
import { requireApprover } from "../../bot/access.js";
import type { ButtonPress, ButtonResponse } from "../../bot/feature.js";
import { appendEvent } from "../../bot/threads.js";
import { personOf } from "../../commands/command.js";
import { holdsMask, MASK } from "../../secrets/mask.js";
import { UserError } from "../../util/errors.js";

export async function answer(
  { log, subject, click, request }: ButtonPress,
  action: "accept" | "decline",
): Promise<ButtonResponse> {
  const pending = log.state.questions[Number(subject)];
  if (!pending || !awaitsAnswer(pending)) throw new UserError("That question is no longer waiting.");
  const { call, question } = pending;
  if (request.author.id !== call.run.asker.id)
    await requireApprover(request, call.run, `answer for ${call.run.asker.name}`);
  if (action === "accept" && question.fields.length > 0 && !click.values)
    return { form: { id: click.button, title: call.name, fields: question.fields } };
  const values = click.values ?? {};
  // An answer is stored, so it may hold no secret, and a masked one would reach the tool as if it were the real value.
  if (action === "accept" && holdsMask(request.services.secrets.maskDeep(values))) {
    throw new UserError(
      `That answer was not sent, because it holds a secret or ${MASK}. Answer without it, or put the secret in the tool's own settings.`,
    );
  }
  const given = action === "accept" ? { action, values } : { action };
  await appendEvent(request.services, log.id, `answer:${pending.id}`, {
    type: "question_answered",
    question: pending.id,
    answer: given,
    by: personOf(request),
  });
  return undefined;
}
