// Tells a mention that only addresses the bot from one that is part of a sentence.

const GREETING = /\b(hey|hi|hello|yo|ok|okay|oh|no|wait|just|right now|now|please|pls|plz|thanks)\b/gi;
/** As Discord and Slack write them. */
const EMOJI = /<a?:\w+:\d+>|:[\w+-]+:/g;

const hasWords = (text: string) => /[\p{L}\p{N}]/u.test(text.replace(EMOJI, "").replace(GREETING, ""));

/** Whether a mention has at most a greeting on one of its sides, as in "hey @bot stop". */
export const isAddress = (before: string, after: string) => !hasWords(before) || !hasWords(after);

/** Code is matched too, so that a prompt inside it is passed over. Slack writes ">" as an entity. */
const CODE_OR_QUOTE = /(```[\s\S]*?```)|^>>> [\s\S]*|^(?:> |&gt;).*/gm;

/**
 * The part of a message in which a mention counts. Someone who quotes an order and comments on it is not giving it
 * again. A message that is all one block quote counts whole, since an editor stays in a quote after a new line.
 */
export function withoutBlockQuotes(markup: string): string {
  const own = markup.replace(CODE_OR_QUOTE, "$1");
  return own.trim() ? own : markup;
}
