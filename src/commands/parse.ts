// Reads a command line as people type it: any case, formatting, smart quotes, odd spaces, a final full stop.

import { withoutOpeningMarks, withoutWordMarks } from "./formatting.js";

/** These may stand beside "stop". Any other word makes it an order about something else, as in "stop the deploy". */
const BESIDE_STOP = /^(it|that|this|now|right|please|pls|plz|just|no|wait|ok|okay|oh|hey|everything|immediately)$/;
/** "cancel it" may well be about an order or a meeting, so fewer words may stand beside "cancel". */
const BESIDE_CANCEL = /^(now|please|pls|plz)$/;
const LONGEST_STOP = 200;
const DEEPEST_FORMATTING = 4;
/** What can follow a mention before its first word. Inside a Slack thread, people write "@thinkthread /tools". */
const LEAD_IN = /^[\s\p{Cf}:,]*(\/think\s+|\/)?/iu;

export interface CommandLine {
  name: string;
  /** As typed, but for the space around them. */
  text: string;
  /** With plain spaces and quotes, and no final `.` or `!`. */
  args: string;
  isQuestion: boolean;
}

export function parseCommandLine(typed: string): CommandLine {
  let line = trim(typed);
  for (let depth = 0; depth < DEEPEST_FORMATTING; depth++) line = trim(withoutOpeningMarks(line));
  const plain = trimEnd(straighten(line), /[.! ]/);
  const isQuestion = /[?？؟]$/.test(plain);
  if (!isQuestion && isStop(plain)) return { name: "stop", text: "", args: "", isQuestion };
  const [word, rest] = splitWord(plain);
  const name = word.toLowerCase().replace(/:$/, "");
  // In "config tools deny *github*", the stars are not emphasis.
  const args = withoutWordMarks(rest, { hasWildcards: name === "tools" && rest.includes(" ") });
  return { name, text: splitWord(line)[1], args, isQuestion };
}

const trim = (text: string) => trimEnd(text.replace(LEAD_IN, ""), /[\s\u200B\u200E\u200F\u2060]/);

/** People type it in a hurry: in bold or code marks, with emoji, stretched or repeated. */
function isStop(text: string): boolean {
  if (text.length > LONGEST_STOP || /~.*~/.test(text)) return false;
  const words =
    text
      .normalize("NFKC")
      .toLowerCase()
      .replace(/:[a-z\d_+-]+:(\d+>)?/g, " ")
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const hasStop = words.some((word) => /^(s+t+o+p+)+$/.test(word));
  const others = words.filter((word) => !/^((s+t+o+p+)+|cancel)$/.test(word));
  return others.length < words.length && others.every((word) => (hasStop ? BESIDE_STOP : BESIDE_CANCEL).test(word));
}

/** The first word, and what follows it. */
export function splitWord(text: string): [word: string, rest: string] {
  const end = text.search(/\s/);
  return end < 0 ? [text, ""] : [text.slice(0, end), text.slice(end).trimStart()];
}

/** Takes off one pair of quotes or backticks that wraps the whole text. */
export function unquote(text: string): string {
  const inner = text.slice(1, -1);
  const pair = straighten(text.slice(0, 1) + text.slice(-1));
  return text.length > 1 && /^(["'`])\1$/.test(pair) && !straighten(inner).includes(pair.charAt(0)) ? inner : text;
}

export const listOf = (text: string) =>
  text
    .split(/[\s,]+/)
    .map(unquote)
    .filter(Boolean);

/** With plain spaces and quotes. */
export function straighten(text: string): string {
  return text
    .replace(/[\u200B\u200E\u200F\u2060\u202A-\u202E\u2066-\u2069]/g, "")
    .replace(/[“”„«»]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/\s+/g, " ");
}

// By hand, because a pattern anchored at the end takes quadratic time on a long run that is not at the end.
function trimEnd(text: string, unwanted: RegExp): string {
  let end = text.length;
  while (end > 0 && unwanted.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}
