// Splits Markdown into pages that each fit a chat message. Where a page ends depends only on the text up to the point
// of overflow, so the earlier pages of a growing message need no edit.
import { head } from "../../util/text.js";

interface Line {
  text: string;
  /** The fence that a page starting here must reopen. */
  before: CodeFence | undefined;
  /** The fence that a page ending here must close. */
  after: CodeFence | undefined;
  /** The header rows that a page starting here must repeat. */
  header: string;
}

interface Position {
  line: number;
  offset: number;
}

interface Break {
  page: string;
  next: Position;
}

export const TABLE_RULE = /^(?=.*\|)(?=.*-)[-|: \t]+$/;
/** A space, unless the next word would turn into markup at the start of a page. */
const LAST_WORD_BREAK = /^.*[ \t](?=[^\s`~#>*+=|-])/s;
const graphemes = new Intl.Segmenter();

/** Splits Markdown into pages of at most `limit` UTF-16 units, each of which renders properly by itself. */
export function splitMarkdown(markdown: string, limit: number): string[] {
  if (!(limit >= 2)) throw new RangeError(`A page must hold at least 2 UTF-16 units, not ${limit}.`);
  const lines = readLines(markdown, limit);
  const pages: string[] = [];
  for (let start = { line: 0, offset: 0 }; start.line < lines.length; ) {
    const { page, next } = fillPage(lines, start, limit);
    if (page.trim()) pages.push(page.trimEnd());
    start = next;
  }
  return pages;
}

function readLines(markdown: string, limit: number): Line[] {
  // What is repeated on each page must leave room for something new.
  const fits = (repeated: string) => repeated.length + 2 <= limit * 0.75;
  const carried = (fence?: CodeFence) =>
    fence && fits(reopening(fence) + closing(fence) + fence.quote) ? fence : undefined;
  const lines: Line[] = [];
  let open: CodeFence | undefined;
  let header = "";
  for (const text of markdown.trimEnd().split(/\r\n?|\n/)) {
    const around = fenceAround(text, open);
    open = fenceAfter(text, open);
    if (around || open || !text.includes("|")) header = "";
    const before = carried(around);
    // A closing fence is shortened to the length that each page reserves for it, so it always fits.
    const shown = before && !open ? closerOf(before) : text;
    const previous = lines.at(-1)?.text ?? "";
    lines.push({ text: shown, before, after: carried(open), header });
    const rows = `${previous}\n${text}\n`;
    if (!header && !open && previous.includes("|") && TABLE_RULE.test(text) && fits(rows)) header = rows;
  }
  return lines;
}

function fillPage(lines: Line[], start: Position, limit: number): Break {
  const first = lines[start.line];
  if (!first || (!first.before && !first.text.trim())) return { page: "", next: { line: start.line + 1, offset: 0 } };

  // If the fence was indented by a list on an earlier page, that indent alone would stop it from being a fence.
  const reopened = first.before;
  const close = (fence?: CodeFence) => (fence ? closing(fence === reopened ? { ...fence, indent: 0 } : fence) : "");
  let page = reopened ? reopening(reopened) : start.offset === 0 ? first.header : "";
  let atParagraph: Break | undefined;
  let atLine: Break | undefined;

  for (let index = start.line, line: Line | undefined = first; line; line = lines[++index]) {
    let offset = index === start.line ? start.offset : 0;
    if (reopened && line.before === reopened) {
      const [margin = ""] = (reopened.quote ? /^[ >]*/ : /^[ \t]*/).exec(head(line.text, limit)) ?? [];
      offset ||= Math.min(margin.length, reopened.quote.length + reopened.indent);
      page += reopened.quote;
    }
    const text = line.text.slice(offset);
    const room = limit - page.length - close(line.after).length;

    if (text.length > room) {
      if (atParagraph && atParagraph.page.length >= limit / 2) return atParagraph;
      if (atLine && (atLine.page.length >= limit / 4 || room < 2 || line.after !== line.before)) return atLine;
      const piece = longestPiece(text, room);
      if (!piece && atLine) return atLine;
      const ending = close(piece ? line.after : lines[index - 1]?.after);
      return {
        page: (piece ? page + piece : page.trimEnd()) + ending,
        next: { line: index, offset: offset + piece.length },
      };
    }

    page += text;
    const here = { page: page + close(line.after), next: { line: index + 1, offset: 0 } };
    if (index === lines.length - 1) return here;
    if (canBreakAfter(lines, index)) atLine = here;
    if (!line.after && !line.text.trim()) atParagraph = here;
    page += "\n";
  }
  return { page, next: { line: lines.length, offset: 0 } };
}

/** A break must not leave a page with an empty code block, or with a table that has no rows. */
function canBreakAfter(lines: Line[], index: number): boolean {
  const [line, next, afterNext] = lines.slice(index, index + 3);
  const isFenceEdge = line?.after && (line.after !== line.before || (next?.before && !next.after));
  const isTableHead = !line?.header && (next?.header || afterNext?.header);
  return !isFenceEdge && !isTableHead;
}

/** As much of a line as fits: whole words if that fills half the room, or else whole graphemes, or code points. */
function longestPiece(text: string, room: number): string {
  if (room < 1) return "";
  const words = LAST_WORD_BREAK.exec(text.slice(0, room + 1))?.[0] ?? "";
  const end = words.length >= room / 2 ? words.length : room;
  const boundary = graphemes.segment(text.slice(0, end + 2)).containing(end)?.index;
  const piece = head(text, boundary || room);
  // A backslash stays with the character that it escapes.
  return /[^\\]\\$/.test(piece.slice(-2)) ? piece.slice(0, -1) : piece;
}

const reopening = ({ quote, marker, language }: CodeFence) => `${quote}${marker}${language}\n`;
const closing = (fence: CodeFence) => `\n${closerOf(fence)}`;

/** Fences are tracked line by line, because a full parser cannot say where in the source a nested one lies. */
export interface CodeFence {
  /** The marks of the quotes that it sits in, such as "> ". */
  quote: string;
  /** Its columns of indent past those marks, as in a list. */
  indent: number;
  /** Three or more backticks or tildes. */
  marker: string;
  language: string;
}

const QUOTE = /^(?: {0,3}> ?){0,20}/;
const OPENER = /^([ \t]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}(?=[^`]*$)|~{3,})[ \t]*(\S*)/;
const CLOSER = /^([ \t]*)(`{3,}|~{3,})[ \t]*$/;

const quoteOf = (line: string) => QUOTE.exec(line)?.[0] ?? "";

const closerOf = ({ quote, indent, marker }: CodeFence) => quote + " ".repeat(indent) + marker;

/** The fence that holds a line: the one open before it, unless the quote around that has ended. */
export function fenceAround(line: string, open: CodeFence | undefined): CodeFence | undefined {
  return open?.quote && !quoteOf(line) ? undefined : open;
}

/** The fence that is open after a line, given the one open before it. */
export function fenceAfter(line: string, open: CodeFence | undefined): CodeFence | undefined {
  const around = fenceAround(line, open);
  const quote = around && !around.quote ? "" : quoteOf(line);
  const content = line.slice(quote.length);
  if (around) {
    const [, indent = "", marker = ""] = CLOSER.exec(content) ?? [];
    return marker.startsWith(around.marker) && indent.length < around.indent + 4 ? undefined : around;
  }
  const [, indent = "", marker, language = ""] = OPENER.exec(content) ?? [];
  return marker ? { quote, indent: indent.length, marker, language } : undefined;
}

/** Ends a fence that was left open, so that it cannot swallow what follows. */
export function closeFence(markdown: string): string {
  const open = markdown
    .split(/\r\n?|\n/)
    .reduce<CodeFence | undefined>((fence, line) => fenceAfter(line, fence), undefined);
  return open ? `${markdown}\n${closerOf(open)}` : markdown;
}
