// Writes a report as a Markdown file.

import type { MarkedToken, Token, Tokens } from "marked";
import { escapeMarkdown } from "../../chat/markdown/escape.js";
import { type Block, byDay, type Card, type Report, type Section, utcClock } from "./document.js";
import { asMarkedTokens, renderTokens } from "./lex.js";

export function toMarkdown({ title, summary, lead, details }: Report): string {
  const parts = [`# ${literalLine(title)}`, literalLine(summary), ...[...lead, ...details].flatMap(section)];
  return `${parts.join("\n\n")}\n`;
}

function section(content: Section): string[] {
  const heading = `## ${content.title}`;
  if ("cards" in content) return [heading, ...content.cards.flatMap(card)];
  const days = byDay(content.moments).flatMap(({ day, moments }) => [
    `**${day}** (UTC)`,
    moments.map(({ at, isToMinute, text }) => `- ${utcClock(at, isToMinute)} ${literalLine(text)}`).join("\n"),
  ]);
  return [heading, ...days];
}

function card({ label, heading, status, blocks }: Card): string[] {
  const title = [label, heading, status?.word].filter(Boolean).join(" · ");
  return [`### ${literalLine(title)}`, ...blocks.flatMap(block)];
}

function block(content: Block): string[] {
  switch (content.type) {
    case "text":
      return [quoted(literalLines(content.text))];
    case "markdown":
      return [quoted(sanitizeMarkdown(content.text))];
    case "warning":
      return [`⚠️ ${literalLine(content.text)}`];
    case "fact":
      return [`**${literalLine(content.name)}:** ${literalLine(content.text)}`];
    case "code":
      return [`${content.name}:`, fenced(content.text)];
    case "image":
      return ["*An image, which the HTML export shows.*"];
  }
}

// The rest of this file escapes untrusted text, so that it cannot add HTML, an image, a hidden link or a section.
const EMPHASIS = { strong: "**", em: "*", del: "~~" };
/** Code that would be harmless even if a bare URL before it swallowed its opening backtick. */
const HARMLESS_CODE = /^(?:[^`<|\]\n\\]|\](?![(:]))+$/;

const linesOf = (text: string) => text.split(/\r\n?|\n/);

/** "<" becomes an entity. A backslash would not do: a bare URL before it would absorb it, leaving the tag active. */
const literal = (text: string) =>
  escapeMarkdown(linesOf(text).join("\n")).replace(/\\.|</g, (match) => (match.endsWith("<") ? "&lt;" : match));

const literalLine = (text: string) => literal(text.replace(/\s+/g, " ").trim());

const literalLines = (text: string) => literal(text.trim()).replace(/(?<=\S)\n(?=.)/g, "  \n");

const quoted = (markdown: string) =>
  linesOf(markdown)
    .map((line) => (line ? `> ${line}` : ">"))
    .join("\n");

function fenced(code: string, language = ""): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return [fence + (/^[\w+#-]+$/.test(language) ? language : ""), ...linesOf(code), fence].join("\n");
}

/** The model's Markdown, written out again with only its harmless markup. */
const sanitizeMarkdown = (markdown: string) => renderTokens(markdown, blocks) ?? literalLines(markdown);

const blocks = (tokens: Token[]) => asMarkedTokens(tokens).map(blockToken).filter(Boolean).join("\n\n");

function blockToken(token: MarkedToken): string {
  switch (token.type) {
    case "space":
    case "checkbox":
      return "";
    case "hr":
      return "***";
    case "code":
      return fenced(token.text, token.lang);
    case "heading":
      return `**${inline(token.tokens)}**`;
    case "blockquote":
      return quoted(blocks(token.tokens));
    case "list":
      return list(token);
    case "table":
      return table(token);
    default:
      return "tokens" in token ? inline(token.tokens) : literal(token.raw);
  }
}

function list({ items, ordered, start }: Tokens.List): string {
  const written = items.map(({ tokens, task, checked, loose }, index) => {
    const marker = ordered ? `${Number(start) + index}. ` : "- ";
    const box = task && !loose ? `[${checked ? "x" : " "}] ` : "";
    return marker + box + blocks(tokens).replace(/\n(?=.)/g, `\n${" ".repeat(marker.length)}`);
  });
  return written.join("\n");
}

function table({ header, rows }: Tokens.Table): string {
  const cells = (row: Tokens.TableCell[]) => row.map(({ tokens }) => inline(tokens).replace(/\\?\|/g, "&#124;"));
  const lines = [cells(header), header.map(() => "---"), ...rows.map(cells)];
  return lines.map((line) => `| ${line.join(" | ")} |`).join("\n");
}

function inline(tokens?: Token[]): string {
  let written = "";
  // Adjacent pieces of text are escaped together, because two harmless pieces could combine into markup.
  let text = "";
  for (const token of asMarkedTokens(tokens)) {
    const markup = markupOf(token);
    if (markup) written += literal(text) + markup;
    text = markup ? "" : text + textOf(token);
  }
  return written + literal(text);
}

function markupOf(token: MarkedToken): string | undefined {
  if (token.type === "br") return "  \n";
  if (token.type === "codespan") return HARMLESS_CODE.test(token.text) ? `\`${token.text}\`` : undefined;
  if (token.type !== "strong" && token.type !== "em" && token.type !== "del") return undefined;
  return EMPHASIS[token.type] + inline(token.tokens) + EMPHASIS[token.type];
}

function textOf(token: MarkedToken): string {
  if (token.type !== "link" && token.type !== "image") return "text" in token ? token.text : token.raw;
  return token.href.endsWith(token.text) ? token.href : `${token.text} (${token.href})`;
}
