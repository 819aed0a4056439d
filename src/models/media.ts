import { mediaIn } from "../agent/repair.js";
import type { MediaBlock, Message } from "../domain/model.js";

/** For a refusal that gives no position: media of the kind that it names, preferring any sent for the first time. */
export function suspectMedia(words: string, sent: MediaBlock[], messages: readonly Message[]): MediaBlock[] {
  const ofKind = sent.filter(({ type }) => (type === "image" ? /image/i : /pdf|document|\bfile\b/i).test(words));
  const suspects = ofKind.length > 0 ? ofKind : sent;
  const unseen = mediaIn(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1));
  const newest = suspects.filter((block) => unseen.includes(block));
  return newest.length > 0 ? newest : suspects;
}
