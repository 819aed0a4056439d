// A DM that has been idle starts afresh, so that each question does not carry all the unrelated ones before it.

import type { IncomingMessage } from "../chat/adapter.js";
import { parseThreadId, threadId } from "../domain/identity.js";
import { digest } from "../util/digest.js";
import { HOUR_MS } from "../util/time.js";
import type { Services } from "./services.js";
import { appendEvent, openLog } from "./threads.js";

const IDLE_HOURS = 4;
const FRESH = `Fresh conversation, as this DM was idle for over ${IDLE_HOURS} hours. I no longer see what came before.`;

/** Gives the thread that a question goes to: `thread`, or the one that follows it if it is an idle DM's. */
export async function threadForQuestion(
  services: Services,
  thread: string,
  { id, place, inThread }: Pick<IncomingMessage, "id" | "place" | "inThread">,
): Promise<string> {
  const { store, secrets, now } = services;
  const { channel } = place;
  // In the terminal the conversation is still on the screen.
  if (!channel.isDirect || channel.platform === "terminal") return thread;
  const recent = await store.backend.threads({ prefix: thread, since: now() - IDLE_HOURS * HOUR_MS });
  if (recent.includes(thread)) return thread;

  const { state } = await openLog(services, thread);
  const isNested = inThread && place.thread !== channel.id;
  const isReply = isNested && state.timeline.items.some((item) => item.place.thread === place.thread);
  const isOpen = state.activeRun !== undefined || state.activeChallenge !== undefined;
  if (state.runs.length === 0 || isOpen || isReply || state.heard.has(id)) return thread;

  // The new id follows from the old, so two processes, or a repeat after a crash, start one conversation and say so once.
  const next = digest(`after ${thread}`);
  await appendEvent(services, threadId(channel, next), "fresh", {
    type: "notice",
    place: secrets.maskPlace(place),
    parts: [{ type: "text", text: FRESH }],
  });
  await services.channelData(channel).replaceConversation(parseThreadId(thread).local, next, place);
  return threadId(channel, next);
}
