// Helpers for writing commands.

import type { ThreadLog } from "../agent/log.js";
import type { ThreadState } from "../agent/state.js";
import type { CommandRequest } from "../bot/feature.js";
import { openLog } from "../bot/threads.js";
import type { Response } from "../chat/adapter.js";
import type { Person } from "../domain/identity.js";
import { UserError } from "../util/errors.js";
import { splitWord, unquote } from "./parse.js";

export const say = (text: string): Response => ({ parts: [{ type: "text", text }] });

export const sayMarkdown = (...lines: string[]): Response => ({
  parts: [{ type: "markdown", text: lines.join("\n") }],
});

/** The thread that a command was given in. Outside one, says how to give it inside. */
export function requireThread({ thread }: CommandRequest, example: string): string {
  if (thread) return thread;
  throw new UserError(`That acts on a thread. Open the thread, and mention me in it: "@thinkthread ${example}".`);
}

export const threadOf = async (request: CommandRequest, example: string) =>
  openLog(request.services, requireThread(request, example));

export const personOf = ({ author: { id, name } }: CommandRequest): Person => ({ id, name });

/** Discord has no threads within a private thread, and one beside it would not be private. */
export function requireRoomForThreads({ channel }: Pick<CommandRequest, "channel">, name: string): void {
  if (channel.channel.parentId)
    throw new UserError(`${name} needs a new thread, which I cannot open from a private one. Use it in a channel.`);
}

/** "T3" from "t3", "[T3]" or "T3:". */
export function labelIn(word: string): string | undefined {
  const [, kind, number] = word.match(/^[["'`(*_“‘]{0,4}([TS])(\d{1,6})[\]"'`)*_”’:,.!]{0,5}$/i) ?? [];
  return kind && `${kind.toUpperCase()}${Number(number)}`;
}

export function callLabelled({ labelled }: ThreadState, label: string) {
  const call = labelled.get(label);
  if (call) return call;
  const has = labelled.size > 1 ? `T1 to T${labelled.size}` : labelled.size === 1 ? "only T1" : "no calls";
  throw new UserError(`There is no ${label}. This thread has ${has}.`);
}

/** "7", "7d" or "7 days". */
const DAYS = /^(\d{1,5}) ?(?:d|days?)?$/i;
const USUAL_DAYS = 30;

/** The `matches` of a command whose arguments are "[days]". */
export const givesDays = (args: string) => args === "" || DAYS.test(args);

export function daysIn(args: string, command: string): number {
  const days = args ? Number(DAYS.exec(args)?.[1]) : USUAL_DAYS;
  if (days > 0) return days;
  throw new UserError(`Give a number of days from 1 to 99999, as in "${command} 7".`);
}

/** The change that a setting makes when its current value does not matter. */
export const setTo =
  <Value>(value: Value) =>
  () =>
    value;

/** The two halves of "T3: that was staging". */
export function labelAndReason(text: string): { label?: string; reason: string } {
  const [word, rest] = splitWord(text);
  return { label: labelIn(word), reason: unquote(rest.replace(/^[-–—:]\s+/, "")) };
}

/** Where a thread shows what this request does to it. A click may not say which thread it was in. */
export const placeFor = ({ place, services }: CommandRequest, { state }: ThreadLog) =>
  place.thread ? services.secrets.maskPlace(place) : (state.place ?? place);
