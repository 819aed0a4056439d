// Finds the marks that Markdown reads as emphasis, but that are part of a product, a name or a pattern.
import type { MarkedToken, Token } from "marked";

/** Turns such marks back into text, since without them `20*30*40` would be one number and `__init__.py` another file. */
export function withLiteralMarks(tokens: Token[]): MarkedToken[] {
  return (tokens as MarkedToken[]).flatMap((token, index) => {
    if (token.type !== "em" && token.type !== "strong" && token.type !== "del") return token;
    const mark = token.raw.slice(0, (token.raw.length - token.text.length) / 2);
    const [before, after] = [tokens[index - 1]?.raw.slice(-1) ?? "", tokens[index + 1]?.raw.slice(0, 2) ?? ""];
    if (!isLiteral(mark, before, token.text, after)) return token;
    const text = { type: "text", raw: mark, text: mark } as const;
    return [text, ...withLiteralMarks(token.tokens), text];
  });
}

function isLiteral(mark: string, before: string, inside: string, after: string): boolean {
  // As in "~5 ms~10 ms". Discord strikes out only with two.
  if (mark === "~") return true;
  // As in "__init__" and "_draft_.md".
  if (mark.startsWith("_")) return /^\w+$/.test(inside) && (mark === "__" || /^[./]\w/.test(after));
  // As in "20*30*40" and "2**8 or 2**16". Only ASCII counts, since Chinese and Japanese put no space around emphasis.
  if (/[A-Za-z\d)]/.test(before) && /^[A-Za-z\d(]/.test(after)) return true;
  // As in "count(*), sum(*)" and "logs/*/*.gz".
  return mark === "*" && /^[)./]/.test(inside) && /^(\)|[./]\S)/.test(after);
}
