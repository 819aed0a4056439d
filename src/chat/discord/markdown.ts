// GitHub's Markdown as Discord's, which has no tables, rules, task lists, images or headings past the third level.

import type { MarkedToken, Token, Tokens } from "marked";
import type { Part } from "../../domain/content.js";
import { codeBlock, escapeLineStarts, escapeMarkdown, escapeStyles, inlineCode, RULE } from "../markdown/escape.js";
import { lexMarkdown } from "../markdown/lex.js";
import { withLiteralMarks } from "../markdown/literal.js";
import { partsToMarkdown } from "../markdown/parts.js";
import { splitMarkdown } from "../markdown/split.js";
import { alignTable } from "../markdown/table.js";
import { roomForPings } from "./pings.js";

const ENTITY = /&(?:#(\d{1,6})|#x([\da-f]{1,5})|(\w+));/gi;
const NAMED_ENTITIES = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00A0" }));

function toDiscordMarkdown(markdown: string): string {
  try {
    return blocks(lexMarkdown(markdown)).trimEnd();
  } catch (error) {
    // Thousands of nested marks overflow the stack.
    if (error instanceof RangeError) return escapeMarkdown(markdown);
    throw error;
  }
}

/** Each block keeps the line breaks that followed it. */
function blocks(tokens: Token[]): string {
  const breaksAfter = ({ raw }: Token) => raw.slice(raw.trimEnd().length).replace(/[^\n]/g, "");
  return (tokens as MarkedToken[]).map((token) => block(token) + breaksAfter(token)).join("");
}

function block(token: MarkedToken): string {
  switch (token.type) {
    case "heading":
      return token.depth <= 3
        ? `${"#".repeat(token.depth)} ${inline(token.tokens)}`
        : `**${inline(token.tokens).replace(/^\*\*(.*)\*\*$/, "$1")}**`;
    case "code":
      return codeBlock(token.text, token.lang?.split(/\s/)[0]);
    case "table":
      return codeBlock(alignTable(token));
    case "hr":
      return RULE;
    case "blockquote":
      // Discord's quotes do not nest.
      return blocks(token.tokens)
        .trimEnd()
        .replace(/^/gm, isOnlyAQuote(token) ? "" : "> ");
    case "list":
      return token.items.map((item, index) => listItem(item, markerOf(token, index))).join("\n");
    case "paragraph":
    case "text":
      // Discord starts a list or small print on lines that GitHub reads as part of a paragraph.
      return escapeLineStarts(inline(token.tokens ?? [token]).trimEnd());
    case "def":
      // A footnote is parsed as a link definition, so dropping definitions would lose its text.
      return escapeMarkdown(token.raw.trimEnd());
    case "checkbox":
      return inline([token]);
    default:
      return token.raw.trimEnd();
  }
}

const isOnlyAQuote = ({ tokens }: Tokens.Blockquote) => tokens.every(({ type }) => type === "blockquote");

const markerOf = ({ ordered, start }: Tokens.List, index: number) => (ordered ? `${Number(start) + index}. ` : "- ");

/** Fences stay at the margin, since Discord would take an indent as part of the code. */
function listItem(item: Tokens.ListItem, marker: string): string {
  const [first = "", ...rest] = blocks(item.tokens).trimEnd().split("\n");
  const lines = first.startsWith("```") ? [marker, first, ...rest] : [marker + first, ...rest];
  let isCode = false;
  const indented = lines.map((line, index) => {
    const isFence = line.startsWith("```");
    if (isFence) isCode = !isCode;
    return index === 0 || isFence || isCode || !line ? line : " ".repeat(marker.length) + line;
  });
  return indented.join("\n");
}

const inline = (tokens: Token[]): string => withLiteralMarks(tokens).map(span).join("");

function span(token: MarkedToken): string {
  switch (token.type) {
    case "strong":
      // Two underscores would underline.
      return `**${inline(token.tokens)}**`;
    case "em":
      return `*${inline(token.tokens)}*`;
    case "del":
      return `~~${inline(token.tokens)}~~`;
    case "codespan":
      return inlineCode(token.text);
    case "link":
      // "[T1]: metrics" reads as a link's definition, which must not turn every citation of T1 into a link.
      if (/^\[[TS]\d+\](\[[TS]\d+\])?$/.test(token.raw)) return token.raw;
      return token.raw.startsWith("[") ? link(inline(token.tokens), token.href) : token.raw;
    case "image":
      return link(escapeMarkdown(token.text), token.href);
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "br":
      return "\n";
    case "html":
      return /^<br\s*\/?>$/i.test(token.raw) ? "\n" : token.raw;
    case "text":
      // Discord would pair up marks that GitHub leaves as text.
      return escapeStyles(token.raw).replace(ENTITY, decode);
    default:
      return token.raw;
  }
}

/** Discord allows a label only on a web address, and not a label that itself looks like an address. */
function link(label: string, href: string): string {
  const address = escapeStyles(href);
  if (!label || label === address) return address;
  const canMask = /^https?:\/\//.test(href) && !label.includes("://");
  return canMask ? `[${label}](${href.replace(/ /g, "%20")})` : `${label} (${address})`;
}

function decode(entity: string, decimal?: string, hex?: string, name = ""): string {
  const point = Number(decimal ?? `0x${hex}`);
  const isPrintable = point >= 32 && (point < 0xd800 || point > 0xdfff);
  return escapeMarkdown(isPrintable ? String.fromCodePoint(point) : (NAMED_ENTITIES.get(name) ?? "")) || entity;
}

const MESSAGE_LIMIT = 2000;

export function layout(parts: Part[], pings: string[] = []): string[] {
  return splitMarkdown(parts.map(render).filter(Boolean).join("\n\n"), MESSAGE_LIMIT - roomForPings(pings));
}

function render(part: Part): string {
  if (part.type === "footer") return escapeMarkdown(part.text.trim()).replace(/^[ \t]*(?=\S)/gm, "-# ");
  const markdown = partsToMarkdown([part]);
  return part.type === "markdown" || part.type === "thinking" ? toDiscordMarkdown(markdown) : markdown;
}
