// Tells a mention that only addresses the bot from one that is part of a sentence.

const GREETING = /\b(hey|hi|hello|yo|ok|okay|oh|no|wait|just|right now|now|please|pls|plz|thanks)\b/gi;
/** As Discord and Slack write them. */
const EMOJI = /<a?:\w+:\d+>|:[\w+-]+:/g;

const hasWords = (text: string) => /[\p{L}\p{N}]/u.test(text.replace(EMOJI, "").replace(GREETING, ""));

/** Whether a mention has at most a greeting on one of its sides, as in "hey @bot stop". */
export const isAddress = (before: string, after: string) => !hasWords(before) || !hasWords(after);
