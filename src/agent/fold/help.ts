// A question in a help channel: who asked it, and whether it has been solved or has passed to a person.

import type { EntryOf, HandOff } from "../../domain/events.js";
import type { ThreadState } from "../state.js";

export function noteHelpMessage(state: ThreadState, message: EntryOf<"message">): void {
  const { id, place, author, hasHistory, helpRole } = message;
  if (!helpRole) return;
  const isOwnThread = !hasHistory || id === place.thread;
  // The message that the thread hangs under is its question, even if a reply was logged first.
  if (!state.help || (isOwnThread && !state.help.isOwnThread))
    state.help = { ...state.help, question: message, isOwnThread };
  else if (helpRole === "helper") onHelperSpoke(state, { by: author });
}

export function onHelperSpoke({ help }: ThreadState, { by }: Pick<EntryOf<"helper_spoke">, "by">): void {
  if (help && by.id !== help.question.author.id) help.hasHelperSpoken = true;
}

export function onHandedOff(state: ThreadState, handOff: HandOff): void {
  const { help, timeline, clock } = state;
  if (!help || help.handOff) return;
  timeline.show(`handoff:${clock}`, help.question.place, { kind: "handOff", handOff });
  // With nobody to call, the bot goes on answering, and a person can be asked for again once there is one.
  if (handOff.pings.length === 0) return;
  help.handOff = handOff;
  redrawButtons(state);
}

export function onSolved(state: ThreadState, { by }: EntryOf<"solved">): void {
  const { help, run, timeline, clock } = state;
  if (!help || !run || help.solved?.run === run.id) return;
  help.solved = { by, run: run.id };
  const text = `✅ Marked solved by ${by.name}.`;
  timeline.show(`solved:${clock}`, help.question.place, { kind: "notice", parts: [{ type: "text", text }] });
  redrawButtons(state);
}

function redrawButtons({ timeline }: ThreadState): void {
  for (const { kind, id } of timeline.items) if (kind === "answer" || kind === "halt") timeline.touch(id);
}
