// What to do when a person changes the text of a message that is addressed to the bot.

import { adapterFor, callPlatform } from "../../bot/platform.js";
import type { Services } from "../../bot/services.js";
import { appendEvent, openLog } from "../../bot/threads.js";
import type { EditedMessage } from "../../chat/adapter.js";
import { threadId } from "../../domain/identity.js";
import { erasedAt } from "../../features/retention/erase.js";
import { digest } from "../../util/digest.js";
import { clip } from "../../util/text.js";
import type { SeenMessages } from "./seen.js";
import { isBeyondMarks } from "./seen.js";

/** Whether the bot has yet to handle this message, as when the edit is what added the mention. */
export async function isEditedIn(
  services: Services,
  seen: SeenMessages,
  message: EditedMessage,
  wasAddressed?: boolean,
) {
  if (!isBeyondMarks(message, services.now())) return !(await seen.has(message));
  // An old command or a purged question has left no trace in the store, and must not run again.
  const { place, at } = message;
  if (wasAddressed || at <= (await erasedAt(services, threadId(place.channel, place.thread ?? "")))) return false;
  if (wasAddressed === false) return true;
  const read = async () => (await adapterFor(services, place.channel).repliesTo?.(message)) ?? [];
  return (await callPlatform(services, "read", place, read)).length === 0;
}

/** Logs the new text of a question. An edit to anything else, such as a command, changes nothing. */
export async function logEdit(services: Services, { id, place, text: typed, editedAt }: EditedMessage): Promise<void> {
  const thread = await services.channelData(place.channel).threadAt(place);
  if (!thread) return;
  const { state } = await openLog(services, thread);
  const message = state.messages.find((candidate) => candidate.id === id);
  const text = clip(services.secrets.mask(typed), services.config.maxQuestionChars);
  if (!message || text === message.text) return;
  const key = `edit:${id}:${editedAt}:${digest(text)}`;
  await appendEvent(services, thread, key, { type: "edited", message: id, text, editedAt });
  await services.store.backend.sync();
}
