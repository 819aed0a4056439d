// Picks out the messages that are meant for the bot, and hands them over.
import type { APIMessage, GatewayMessageCreateDispatchData, GatewayMessageDeleteBulkDispatchData } from "discord.js";
import pRetry from "p-retry";
import { messageOf } from "../../util/errors.js";
import type { Logger } from "../../util/logger.js";
import type { Inbox, IncomingMessage } from "../adapter.js";
import { createOrder } from "../order.js";
import { isRefusal } from "./api.js";
import type { Directory } from "./directory.js";
import { EditDetector } from "./edits.js";
import { mentionsAny, readMarkup, withoutAddress } from "./markup.js";
import { discordChannelOf, intendedThreadOf, placeOf, threadUnder } from "./places.js";
import { isChatMessage, isFromBot, pastMessageOf, repliedToBy, titleQuote } from "./plain-text.js";

/** A message read from history has no `member`, and we add its `guild_id` ourselves. */
type ReceivedMessage = APIMessage & Pick<GatewayMessageCreateDispatchData, "guild_id" | "member">;

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 15_000;

export function isForBot(message: ReceivedMessage, directory: Directory): boolean {
  if (isFromBot(message) || !isChatMessage(message)) return false;
  return (
    !message.guild_id ||
    repliedToBy(message)?.author.id === directory.botId ||
    mentionsAny(message.content, directory.ownIdsIn(message.guild_id))
  );
}

export async function incomingOf(message: ReceivedMessage, directory: Directory): Promise<IncomingMessage> {
  const { guild_id: guildId } = message;
  const names = directory.namesIn(guildId);
  const ownIds = directory.ownIdsIn(guildId);
  const { title, ...where } = await directory.lookUpPlace(message.channel_id, guildId);
  const here = placeOf(where);
  const content = withoutAddress(message.content, ownIds);
  const said = {
    ...pastMessageOf({ ...message, content }, names),
    author: await directory.sender(message.author, guildId, message.member?.roles),
    mentions: readMarkup(content, message.mentions, names).mentions.filter(({ id }) => !ownIds.includes(id)),
  };
  if (title) said.quotes = [titleQuote(title), ...(said.quotes ?? [])];
  if (here.thread) return { ...said, place: here, inThread: !here.channel.isDirect };

  // If the bot could not use a thread and answered in the channel, a reply to it continues that conversation.
  const repliedTo = repliedToBy(message);
  const continued = repliedTo?.author.id === directory.botId ? intendedThreadOf(repliedTo) : undefined;
  const place = threadUnder(here.channel, continued ?? message.id, said.text || (said.attachments[0]?.name ?? ""));
  return { ...said, place, inThread: Boolean(continued) };
}

/** Discord never sends a message twice, so each is tried until it is stored or `closed` aborts. */
export function messageHandlers(directory: Directory, inbox: Inbox, logger: Logger, closed: AbortSignal) {
  const edits = new EditDetector();
  const inOrder = createOrder();

  const withRetries = <Result>(id: string, attempt: () => Promise<Result>) =>
    pRetry(attempt, {
      retries: Infinity,
      minTimeout: FIRST_PAUSE_MS,
      maxTimeout: LONGEST_PAUSE_MS,
      shouldRetry({ error }) {
        if (isRefusal(error) || closed.aborted) return false;
        logger.warn({ id, cause: messageOf(error) }, "Could not take in a Discord message; trying again");
        return true;
      },
    });

  // A look-up for one message must not let the next in its channel overtake it.
  const read = (message: ReceivedMessage) =>
    inOrder(`read ${message.channel_id}`, () => withRetries(message.id, () => incomingOf(message, directory)));
  // Storing is ordered too, so that a "stop" cannot overtake a question that is waiting to be retried.
  const store = ({ id, place }: IncomingMessage, attempt: () => Promise<void>) =>
    inOrder(`store ${discordChannelOf(place)}`, () => withRetries(id, attempt));

  return {
    async created(message: ReceivedMessage): Promise<void> {
      if (!isForBot(message, directory)) return;
      edits.remember(message);
      const incoming = await read(message);
      inbox.preview(incoming);
      await store(incoming, () => inbox.message(incoming));
    },

    async updated(message: ReceivedMessage): Promise<void> {
      // An update that only adds a link's preview may come without its author.
      if (!message.author) return;
      // An edit that takes the mention out, as in "never mind", still steers its run.
      if (!edits.knows(message) && !isForBot(message, directory)) return;
      const editedAt = edits.timeOfEdit(message);
      if (editedAt === undefined) return;
      const incoming = await read(message);
      await store(incoming, async () => inbox.edited?.({ ...incoming, editedAt }, {}));
    },
  };
}

/** Discord says only which ids have gone, and not whose messages they were. */
export async function reportDeletions(directory: Directory, inbox: Inbox, data: GatewayMessageDeleteBulkDispatchData) {
  const here = placeOf(await directory.lookUpPlace(data.channel_id, data.guild_id));
  for (const id of data.ids) inbox.deleted({ id, place: here.thread ? here : threadUnder(here.channel, id, "") });
}
