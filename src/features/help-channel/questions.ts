// Which of a help channel's messages are questions, though they do not mention the bot.

import type { HelpState } from "../../agent/state.js";
import { isHelper } from "../../bot/access.js";
import type { UnaddressedListener } from "../../bot/feature.js";
import type { Services } from "../../bot/services.js";
import { appendEvent, openLog } from "../../bot/threads.js";
import type { UnaddressedMessage } from "../../chat/adapter.js";
import { stopIn } from "../../commands/stop.js";
import { threadId } from "../../domain/identity.js";
import type { ChannelData } from "../../store/channel.js";

export const questions: UnaddressedListener = {
  takes: ({ isBot }) => !isBot,
  isOn: ({ listen }) => listen,
  receive: noteHelper,
  isQuestion,
};

const logOf = (services: Services, { place }: UnaddressedMessage) =>
  openLog(services, threadId(place.channel, place.thread ?? ""));

async function noteHelper(message: UnaddressedMessage, channel: ChannelData, services: Services): Promise<void> {
  const { author, inThread, isEdit } = message;
  if (!inThread || isEdit || !(await isHelper(services, channel, author))) return;
  const { id, state } = await logOf(services, message);
  if (!state.help || state.help.question.author.id === author.id) return;
  const by = { id: author.id, name: author.name };
  await appendEvent(services, id, `helper:${by.id}`, { type: "helper_spoke", by });
}

async function isQuestion(message: UnaddressedMessage, channel: ChannelData, services: Services): Promise<boolean> {
  const { id, author, inThread, isEdit, followedBy = [] } = message;
  if (isEdit) return (await logOf(services, message)).state.messages.some((logged) => logged.id === id);
  if (inThread) {
    const { help } = (await logOf(services, message)).state;
    if (!help?.isOwnThread || help.question.author.id !== author.id) return false;
    // The run may still be going after a person has taken over.
    if (stopIn(message, services.now())) return true;
    if (isWithPerson(help)) return false;
  }
  // A helper's own post is an announcement, and one that a helper answered while the bot was down needs no more.
  const others = followedBy.filter((person) => person.id !== author.id);
  const speakers = inThread ? others : [author, ...others];
  const areHelpers = await Promise.all(speakers.map((person) => isHelper(services, channel, person)));
  return hasContent(message) && !areHelpers.includes(true);
}

const isWithPerson = (help: HelpState) => help.handOff !== undefined || help.hasHelperSpoken;

/** A sticker alone asks nothing. */
const hasContent = ({ text, attachments, quotes = [] }: UnaddressedMessage) =>
  text.trim() !== "" || attachments.length > 0 || quotes.some(({ kind }) => kind === "forward");
