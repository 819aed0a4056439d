// Local models often send their reasoning as text in think tags. Some chat templates supply the opening tag
// themselves, so that only the closing one arrives.
const OPENING = /^\s*<(think|thinking)>/;
const CLOSING_ALONE = new RegExp(
  [
    // A tag after a space or a quotation mark is being talked about, as in "it ends with </think>".
    /(?<![ \t"'`(])<\/think>/u,
    // It is a real tag after all if the quotation mark is a closing one, or if a blank line follows.
    /(?<=[\p{L}\p{N}.!?]["'`])<\/think>(?!["'`])/u,
    /<\/think>(?=\r?\n\r?\n)/u,
  ]
    .map(({ source }) => source)
    .join("|"),
  "u",
);

interface Split {
  thinking: string;
  text: string;
}

/** Returns undefined if the text does not start with reasoning. Reasoning with no closing tag runs to the end. */
export function splitThinkTags(text: string): Split | undefined {
  const [opening, tag] = OPENING.exec(text) ?? [];
  if (opening) {
    const [thinking = "", ...rest] = text.slice(opening.length).split(`</${tag}>`);
    return { thinking: thinking.trim(), text: rest.join(`</${tag}>`).trimStart() };
  }
  const closing = CLOSING_ALONE.exec(text);
  if (!closing) return undefined;
  const before = text.slice(0, closing.index);
  const isInCodeBlock = before.split("```").length % 2 === 0;
  if (isInCodeBlock || before.includes("<think>")) return undefined;
  return { thinking: before.trim(), text: text.slice(closing.index + closing[0].length).trimStart() };
}
